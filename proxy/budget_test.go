package proxy

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// erratic is a pair of models, m and spare, whose every reply is drawn at random. It keeps account of one turn.
type erratic struct {
	mu      sync.Mutex
	random  *rand.Rand
	refuses []string        // fields
	runs    map[string]int  // by model: the requests that were not refused
	refused map[string]int  // by model and field
	decided map[string]bool // by model: it has had its follow-up, which is outside the count
	stalled bool            // a further request has outlived the deadline
	late    int             // further requests that came even so
}

func (e *erratic) reply(forced bool) fake.Reply {
	call := map[bool]string{true: osloForced, false: osloAsText}[forced]
	replies := []fake.Reply{
		{}, {Content: "It is sunny."}, {Content: "<think>Hm.</think>"}, {Content: brokenWeather}, {Content: "Okay." + junk},
		{Content: misfit}, {Content: declined}, {Content: "<tool_response>Rain.</tool_response>"},
		likely(call, nil), likely(call, map[string]float64{"Oslo": 0.1}), likely(call, map[string]float64{"Oslo": 0.2}),
		refusal(500, "Failed to parse input"), refusal(500, "XML syntax error"), refusal(429, "later"),
	}
	return replies[e.random.IntN(len(replies))]
}

func (e *erratic) serve(w http.ResponseWriter, r *http.Request, request gjson.Result) {
	e.mu.Lock()
	model, isProbe := request.Get("model").Str, !request.Get("seed").Exists()
	reply, stalls := fake.Reply{Content: "Hello."}, false
	refused := ""
	for _, field := range e.refuses {
		if request.Get(field).Exists() {
			refused = field
		}
	}
	switch {
	case refused != "":
		reply = refusal(400, refused+" is not supported")
		if !isProbe { // what a server refuses beside tools it may take without
			e.refused[fmt.Sprint(model, " ", refused, " ", request.Get("tools").Exists())]++
		}
	case !isProbe && !e.decided[model] && strings.Contains(request.Raw, "JSON list of calls"):
		e.decided[model], reply = true, e.reply(true)
	case !isProbe:
		e.runs[model]++
		isFurther := e.runs[model] > 1
		if isFurther && e.stalled {
			e.late++
		}
		reply, stalls = e.reply(request.Get("response_format").Exists()), isFurther && e.random.IntN(12) == 0
		e.stalled = e.stalled || stalls
	}
	e.mu.Unlock()
	if stalls {
		<-r.Context().Done() // only the deadline ends it
		return
	}
	reply.Send(w, request)
}

func TestEveryMixStaysWithinTheCountAndTheDeadline(t *testing.T) {
	e := &erratic{}
	url := serveBackend(t, chatOnly(e.serve))
	usedUp, stalled := 0, 0
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 23))
		often := func() bool { return random.IntN(2) == 0 }
		settings := Backend{URL: url, Retries: random.IntN(4), RetryTimeout: 50 * time.Millisecond, Thinking: "off"}
		limit := settings.Retries
		if often() {
			settings.MinConfidence = 0.7
			if often() {
				settings.FollowUp = "all"
			}
		}
		own := settings
		if often() {
			own.Fallback = "spare"
		}
		body := with(askWeather, "seed", "1", "stream", fmt.Sprint(often()))
		if random.IntN(5) == 0 {
			body = with(body, "tool_choice", `"required"`)
		}
		e.mu.Lock()
		e.random, e.refuses, e.runs, e.refused, e.stalled, e.late = random, nil, map[string]int{}, map[string]int{}, false, 0
		e.decided = map[string]bool{}
		for _, field := range []string{"logprobs", "response_format", "chat_template_kwargs"} {
			if random.IntN(5) == 0 {
				e.refuses = append(e.refuses, field)
			}
		}
		e.mu.Unlock()

		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			got := serve(t, Config{Models: map[string]Backend{"m": own, "spare": settings}}).ask(body)
			e.mu.Lock()
			defer e.mu.Unlock()
			further := max(e.runs["m"]-1, 0) + max(e.runs["spare"]-1, 0)
			if further > limit || e.late > 0 {
				t.Errorf("%d further requests of %d, and %d past the deadline, under %+v", further, limit, e.late, own)
			}
			for field, times := range e.refused {
				if times > 2 { // the second time, a refusal that names no field was first blamed on another
					t.Errorf("%s was refused %d times", field, times)
				}
			}
			isWhole := got.Error != "" || got.Finish != "" && len(got.Calls) <= 1
			if !isWhole || strings.Count(got.Content, "sunny") > 1 || strings.Count(got.raw, `"role"`) > 1 {
				t.Errorf("the reply is %s", got.raw)
			}
			if further == limit && limit > 1 {
				usedUp++
			}
			if e.stalled {
				stalled++
			}
		})
	}
	if usedUp == 0 || stalled == 0 {
		t.Errorf("%d turns used up their count and %d their time, which shows nothing", usedUp, stalled)
	}
}
