package proxy

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// withSpare serves the model m, whose fallback is spare.
func withSpare(t *testing.T, first http.Handler, settings Backend, spare http.Handler) *running {
	t.Helper()
	settings.URL, settings.Fallback = serveBackend(t, first), "spare"
	return serve(t, Config{Models: map[string]Backend{"m": settings, "spare": {URL: serveBackend(t, spare)}}})
}

func TestFallbackAnswers(t *testing.T) {
	role := chunk(`{"role":"assistant"}`, "null")
	for name, c := range map[string]struct {
		backend  http.Handler
		patience time.Duration
		reason   string
	}{
		"cut before a token":    {dying(role), 0, "down"},
		"cut after white space": {dying(text("\n")), 0, "down"},
		"cut inside a call":     {dying(text(`<tool_call>{"name": "get_wea`)), 0, "down"},
		"429":                   {replying(refusal(http.StatusTooManyRequests, "later")), 0, "rate_limited"},
		"503":                   {replying(refusal(http.StatusServiceUnavailable, "loading")), 0, "error"},
		"an error event":        {pushing(role, `data: {"error":{"code":500,"message":"oom"}}`+"\n\n"), 0, "error"},
		"no headers":            {stalling(), 200 * time.Millisecond, "silent"},
		"no token":              {stalling(role, ": ping\n\n"), 200 * time.Millisecond, "silent"},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, question, func(t *testing.T, body string) {
				got := withSpare(t, c.backend, Backend{FirstTokenTimeout: c.patience}, member(leakedCall)).ask(body)
				got.is(t, calls("", weatherCall))
				equal(t, "report", got.report.Get("failover").Raw, `[{"from":"m","to":"spare","reason":"`+c.reason+`"}]`)
				equal(t, "model", got.events[0].Get("model").Str, "m")
				equal(t, "roles", strings.Count(got.raw, `"role"`), 1)
			})
		})
	}
}

func TestFallbackStaysOut(t *testing.T) {
	slowCall := chatOnly(func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) {
		push(w, text(leakedCall[:20]))
		time.Sleep(1200 * time.Millisecond)
		push(w, text(leakedCall[20:]), ending)
	})
	for name, c := range map[string]struct {
		backend http.Handler
		want    outcome
	}{
		"after prose":       {dying(text("Hel")), outcome{Content: "Hel", Error: "backend_unreachable"}},
		"after reasoning":   {dying(text("<think>Hm, so")), outcome{Error: "backend_unreachable"}},
		"a bad request":     {replying(refusal(http.StatusBadRequest, "too long")), outcome{Error: "too long"}},
		"an empty reply":    {member(""), says("")},
		"a call being made": {slowCall, calls("", weatherCall)},
	} {
		t.Run(name, func(t *testing.T) {
			spare := replying(fake.Reply{Content: "Spare."})
			withSpare(t, c.backend, Backend{FirstTokenTimeout: time.Second}, spare).ask(streamed).is(t, c.want)
			equal(t, "requests to the fallback", len(spare.seen()), 0)
		})
	}
}

func TestSilenceWithoutAFallbackIsATimeout(t *testing.T) {
	got := proxyFor(t, stalling(), Backend{FirstTokenTimeout: 50 * time.Millisecond}).ask(streamed)
	equal(t, "status", got.status, http.StatusGatewayTimeout)
}

// switchable answers, or fails with the status if that is set. For 1 it drops the connection.
func switchable(status *atomic.Int32) http.Handler {
	return chatOnly(func(w http.ResponseWriter, _ *http.Request, request gjson.Result) {
		if status.Load() == 1 {
			panic(http.ErrAbortHandler)
		}
		fake.Reply{Status: int(status.Load()), Content: "First."}.Send(w, request)
	})
}

func setCooldown(t *testing.T, to time.Duration) {
	before := cooldown
	cooldown = to
	t.Cleanup(func() { cooldown = before })
}

func (p *running) failover(body string) string {
	return p.ask(body).report.Get("failover.0.reason").Str
}

func TestDeadBackendIsSkipped(t *testing.T) {
	setCooldown(t, time.Hour)
	for failure, want := range map[int32]string{1: "down", 500: "error"} {
		var status, spareStatus atomic.Int32
		status.Store(failure)
		p := withSpare(t, switchable(&status), Backend{}, switchable(&spareStatus))
		equal(t, "reason", p.failover(question), want)
		p.eventually("the probe to fail too", func() bool { return p.failover(question) == "skipped" })

		status.Store(0)
		spareStatus.Store(1)
		p.ask(question).is(t, says("First.")) // it is all that is left
	}
}

func TestDeadBackendIsTriedAgain(t *testing.T) {
	setCooldown(t, 20*time.Millisecond)
	var status atomic.Int32
	status.Store(1)
	p := withSpare(t, switchable(&status), Backend{}, member("Spare."))
	p.eventually("the backend to be skipped", func() bool { return p.failover(question) == "skipped" })
	status.Store(0)
	p.eventually("the backend to be asked again", func() bool { return p.ask(question).Content == "First." })
	p.ask(question).is(t, says("First."))
}

func TestOneCallersFailuresSendNoOtherToTheFallback(t *testing.T) {
	setCooldown(t, time.Hour)
	for reason, fail := range map[string]func(http.ResponseWriter, *http.Request){
		"error":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"down":   func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"silent": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		t.Run(reason, func(t *testing.T) {
			var probed atomic.Bool
			backend := chatOnly(func(w http.ResponseWriter, r *http.Request, request gjson.Result) {
				if request.Get("user").Exists() {
					fail(w, r)
					return
				}
				probed.Store(true)
				fake.Reply{Content: "First."}.Send(w, request)
			})
			p := withSpare(t, backend, Backend{FirstTokenTimeout: 400 * time.Millisecond}, member("Spare."))
			for range 3 {
				equal(t, "that caller's reason", p.failover(with(question, "user", `"clumsy"`)), reason)
			}
			p.eventually("the proxy's own request", probed.Load)
			p.ask(question).is(t, says("First."))
		})
	}
}

func TestAnUnsureModelHandsOverAfterItsReasoning(t *testing.T) {
	backend := replying(likely("<think>Hm.</think>|"+osloAsText, map[string]float64{"Oslo": 0.1}))
	got := withSpare(t, backend, Backend{MinConfidence: 0.7}, member("Sure.")).ask(with(askWeather, "stream", "true"))
	got.is(t, says("Sure."))
	equal(t, "reasoning", got.reasoning, "Hm.")
	equal(t, "roles", strings.Count(got.raw, `"role"`), 1)
}

func TestReadyWhileAFallbackCanAnswer(t *testing.T) {
	up := serveBackend(t, fake.Demo())
	down := serveBackend(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	both := []string{"a", "b"}
	for name, c := range map[string]struct {
		a, b, c string
		quorum  *Quorum
		want    string
	}{
		"the first is down":    {down, down, up, nil, `{"status":"ok","down":["a","b"]}`},
		"a spare is down":      {up, down, down, nil, `{"status":"ok","down":["b","c"]}`},
		"all are down":         {down, down, down, nil, `{"status":"backend_down","down":["a","b","c"]}`},
		"enough members":       {up, down, down, &Quorum{Members: both, Need: 1}, `{"status":"ok","down":["b","c"]}`},
		"too few members":      {up, down, down, &Quorum{Members: both}, `{"status":"backend_down","down":["b","c"]}`},
		"the quorum's is down": {up, up, down, &Quorum{Members: both, Fallback: "c"}, `{"status":"backend_down","down":["c"]}`},
	} {
		config := Config{Models: map[string]Backend{
			"a": {URL: c.a, Fallback: "b"}, "b": {URL: c.b, Fallback: "c"}, "c": {URL: c.c},
		}}
		if c.quorum != nil {
			config.Quorums = map[string]Quorum{"voice": *c.quorum}
		}
		got := serve(t, config).do(http.MethodGet, "/readyz", "")
		equal(t, name, strings.TrimSpace(got.raw), c.want)
		equal(t, name, got.status == http.StatusOK, strings.Contains(c.want, `"ok"`))
	}
}

func TestQuorumWhoseMembersAllFail(t *testing.T) {
	bothWays(t, vote, func(t *testing.T, body string) {
		equal(t, "all down", quorumOf(t, Quorum{}, dying(), dying(), dying()).ask(body).status, http.StatusBadGateway)
		late := quorumOf(t, Quorum{Timeout: 50 * time.Millisecond}, dying(), stalling(), stalling())
		equal(t, "out of time", late.ask(body).status, http.StatusGatewayTimeout)
		slow := responding(func(gjson.Result) fake.Reply {
			time.Sleep(50 * time.Millisecond)
			return fake.Reply{Content: "Hi."}
		})
		quorumOf(t, Quorum{}, dying(), dying(), slow).ask(body).is(t, says("Hi."))
	})
}

// A backend that is down cannot say which routes it has.
func TestEveryProtocolFailsOver(t *testing.T) {
	down := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for _, stop := range fake.Tour() {
		body := with(stop.Body, "model", `"m"`, "stream", "false")
		got := withSpare(t, down, Backend{}, member("Spare")).do(http.MethodPost, stop.Path, body)
		contains(t, got.raw, "Spare")
	}
}
