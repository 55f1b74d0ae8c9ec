package proxy

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

func withImage(body string, size int) string {
	return with(body, "messages.0.content", `[{"type":"text","text":"What is this?"},`+
		`{"type":"image_url","image_url":{"url":"data:image/png;base64,`+strings.Repeat("A", size)+`"}}]`)
}

func TestStalledUploadsLeaveRoom(t *testing.T) {
	const head = "POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
	p := proxyFor(t, member("Hi."), Backend{})
	for range 16 {
		fmt.Fprintf(p.dial(""), head, completions.MaxBody, `{"model":`)
	}
	p.eventually("the uploads to be admitted", func() bool { return p.memory.used.Load() > 0 && p.requests.used.Load() == 16 })
	p.ask(withImage(question, 1<<20)).is(t, says("Hi."))
	if used := p.memory.used.Load(); used > 16*firstBuffer {
		t.Errorf("they hold %d bytes", used)
	}

	p = proxyFor(t, member("Hi."), Backend{}, func(p *running) { p.uploadPause = 50 * time.Millisecond })
	conn := p.dial("")
	fmt.Fprintf(conn, head, completions.MaxBody, strings.Repeat(" ", 1<<20))
	contains(t, readUntil(t, conn, "request_timeout"), "HTTP/1.1 408")
	conn.Close()
}

func TestBudgetCoversEditedCopies(t *testing.T) {
	body := withImage(streamed, 1<<20)
	for mode, copies := range map[string]int64{"native": 1, "prompt": 2} {
		p := serve(t, Config{Backend: Backend{URL: serveBackend(t, stalling(text("Hi"))), Tools: mode}, MaxRequestBytes: 7 << 19})
		readUntil(t, p.dial(body), "Hi")
		equal(t, mode+": MiB in use", p.memory.used.Load()>>20, copies)
		second := p.open(http.MethodPost, "/v1/chat/completions", body)
		equal(t, mode+": a second is refused", second.status == http.StatusServiceUnavailable, copies == 2)
	}
}

func TestAStoredHistoryIsChargedBeforeItIsBuilt(t *testing.T) {
	const size = 4 << 20
	p := proxyFor(t, member("Hi."), Backend{})
	long := with(responsesQuestion, "input", `"`+strings.Repeat("a", size)+`"`, "stream", "false")
	id := gjson.Get(p.do(http.MethodPost, "/v1/responses", long).raw, "id").Raw
	p.eventually("the budget to be free", func() bool { return p.memory.used.Load() == 0 })
	p.memory.take(p.memory.limit - size/2)
	defer p.memory.give(p.memory.limit - size/2)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := p.do(http.MethodPost, "/v1/responses", with(responsesQuestion, "previous_response_id", id))
	runtime.ReadMemStats(&after)
	equal(t, "status", got.status, http.StatusServiceUnavailable)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/2 {
		t.Errorf("the refused request allocated %d bytes", allocated)
	}
}

func TestBudgetCoversReplies(t *testing.T) {
	const limit = 1 << 20
	replies := map[string]fake.Reply{
		"prose": {Content: strings.Repeat("word ", 2*limit/5), Piece: 1000},
		"call":  {Content: strings.Replace(leakedCall, "Tokyo", strings.Repeat("x", limit/4), 1), Piece: 1000},
		"event": {Content: strings.Repeat("word ", 2*limit/5), Piece: 2 * limit},
	}
	backend := chatOnly(func(w http.ResponseWriter, r *http.Request, request gjson.Result) {
		if reply, ok := replies[request.Get("want").Str]; ok {
			reply.Send(w, request)
			return
		}
		push(w, text("Hi"))
		<-r.Context().Done()
	})
	spare := replying(fake.Reply{})
	p := serve(t, Config{MaxRequestBytes: limit, Models: map[string]Backend{
		"m": {URL: serveBackend(t, backend), Fallback: "spare"}, "spare": {URL: serveBackend(t, spare)},
	}})
	equal(t, "calls, when alone", len(p.ask(with(streamed, "want", `"call"`)).Calls), 1)

	readUntil(t, p.dial(streamed), "Hi")
	for want, failure := range map[string]string{"prose": "", "call": "overloaded", "event": "overloaded"} {
		equal(t, "streamed "+want, p.ask(with(streamed, "want", `"`+want+`"`)).Error, failure)
		equal(t, "unstreamed "+want, p.ask(with(question, "want", `"`+want+`"`)).Error, "overloaded")
	}
	equal(t, "requests to the fallback", len(spare.seen()), 0)
}

func TestToolsGoInThePromptWithOneCopy(t *testing.T) {
	body := withImage(question, 8<<20)
	r, err := completions.ParseRequest([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r, _ = prompt.Apply(r, prompt.ForToolless)
	r = prompt.WithTools(r)
	runtime.ReadMemStats(&after)
	equal(t, "copies", int(after.TotalAlloc-before.TotalAlloc)/len(body), 1)
	equal(t, "messages", r.Messages == r.Get("messages").Raw, true)
}

func TestBudgetCoversTextThatIsHeldBack(t *testing.T) {
	const size = 1 << 20
	long, step := strings.Repeat("word ", size/5), `<tool_call>{"name":"get_weather","arguments":{"location":"`
	repeated := step + strings.Repeat("x", size/64) + `"}}</tool_call>`
	for name, c := range map[string]struct {
		settings Backend
		written  string
		atLeast  int64
	}{
		"prose that the gate will read": {Backend{MinConfidence: 0.5}, long, size},
		"calls between pieces of prose": {Backend{}, strings.Repeat(repeated+" Wait. ", 16), 3 * size},
	} {
		var events []string
		for piece := range slices.Chunk([]byte(c.written+" That is it. "), 1000) {
			events = append(events, text(string(piece)))
		}
		p := proxyFor(t, stalling(append(events, text("The end. "))...), c.settings)
		conn := p.dial(streamed)
		readUntil(t, conn, "The end.")
		equal(t, name+" is counted", p.memory.used.Load() > c.atLeast, true)
		conn.Close()
	}
}
