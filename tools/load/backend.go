package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

const (
	chatPath = "/v1/chat/completions"
	model    = "load-model"
	idMark   = "load-id-" // travels in the user's message, which every proxy keeps
)

var (
	epoch  = time.Now()
	plans  sync.Map // by id
	lastID atomic.Int64
	sent   atomic.Int64 // tokens written by the backend

	prose = strings.Split(" Sure|,| I| can| help| with| that|.| The| kitchen| is| down| the| hall|,| past| the| second|"+
		" door| on| your| left|,| and| it|'s| about| twelve| metres| from| here|.| I|'ll| wait| by| the| café| table|.", "|")
	oneCall = fake.Pieces(`<tool_call>{"name": "move_0", "arguments": {"amount": 1.25, "speed": "slow"}}</tool_call>`, 4)

	ordinary = conversation(6, 0)
)

func now() time.Duration { return time.Since(epoch) }

// conversation returns the end of a request: earlier turns that bring it to about size bytes, and the tools.
func conversation(tools, size int) string {
	var list []string
	for i := range tools {
		list = append(list, fmt.Sprintf(`{"type":"function","function":{"name":"move_%d","description":"Make the robot do `+
			`this and report when it has finished. Use it only when the person asks for it.","parameters":{"type":"object",`+
			`"properties":{"amount":{"type":"number","description":"How far, in metres or degrees"},"speed":{"type":"string",`+
			`"enum":["slow","normal","fast"]},"announce":{"type":"boolean"}},"required":["amount"]}}}`, i))
	}
	offered := `],"tools":[` + strings.Join(list, ",") + "]}"
	answer := strings.Repeat(strings.Join(prose, ""), 4)
	turn := `,{"role":"assistant","content":"` + answer + `"},{"role":"user","content":"And then?"}`
	return strings.Repeat(turn, max(0, size-len(offered))/len(turn)) + offered
}

// A plan tells the backend how to answer one request, and records what it did.
type plan struct {
	script     []string // repeated; prose if nil
	request    string   // from conversation; ordinary if empty
	gap        time.Duration
	mute       bool // send nothing, not even headers
	unstreamed bool
	hold       <-chan struct{} // if set, stay silent after the last token until it closes
	received   chan int        // if set, wait after each token until its number comes

	id      string
	asked   time.Duration  // when the client had the request ready to send
	sentAt  []atomic.Int64 // one for each token
	held    atomic.Int64   // tokens that were not received in time
	arrived chan struct{}
	closed  chan struct{} // the backend saw the connection go
}

func newPlan(tokens int, p *plan) *plan {
	if p.script == nil {
		p.script = prose
	}
	if p.request == "" {
		p.request = ordinary
	}
	p.id, p.sentAt = strconv.FormatInt(lastID.Add(1), 10), make([]atomic.Int64, tokens)
	p.arrived, p.closed = make(chan struct{}), make(chan struct{})
	plans.Store(p.id, p)
	return p
}

func (p *plan) token(i int) string { return p.script[i%len(p.script)] }

func (p *plan) body() string {
	return fmt.Sprintf(`{"model":%q,"stream":%t,"messages":[{"role":"system","content":"You are the voice of a small `+
		`household robot."},{"role":"user","content":"Where is the kitchen? %s%s."}%s`,
		model, !p.unstreamed, idMark, p.id, p.request)
}

func (p *plan) event(b []byte, delta, finish string) []byte {
	const format = `data: {"choices":[{"finish_reason":%s,"index":0,"delta":%s}],"created":1767225600,` +
		`"id":"chatcmpl-%032s","model":%q,"system_fingerprint":"b7000-0a1b2c3d","object":"chat.completion.chunk"}` + "\n\n"
	return fmt.Appendf(b, format, finish, delta, p.id, model)
}

func planID(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	if r.URL.Path != chatPath { // or the backend would pass for a provider that has every protocol
		return ""
	}
	_, rest, _ := bytes.Cut(body, []byte(idMark))
	id, _, _ := bytes.Cut(rest, []byte("."))
	return string(id)
}

// backend writes each token on its own, as llama-server does. A request that comes twice finds no plan.
func backend(w http.ResponseWriter, r *http.Request) {
	found, ok := plans.LoadAndDelete(planID(r))
	if !ok {
		http.NotFound(w, r)
		return
	}
	p, gone := found.(*plan), r.Context().Done()
	close(p.arrived)
	if p.mute {
		<-gone
	}
	if p.mute || !p.play(w, gone) {
		close(p.closed)
	}
}

func (p *plan) play(w http.ResponseWriter, gone <-chan struct{}) (finished bool) {
	w.Header().Set("Content-Type", "text/event-stream")
	write := func(b []byte) {
		_, _ = w.Write(b) // a failure closes gone
		w.(http.Flusher).Flush()
	}
	buf := p.event(nil, `{"role":"assistant","content":""}`, "null")
	write(buf)
	var tick <-chan time.Time
	if p.gap > 0 {
		tick = time.Tick(p.gap)
	}
	for i := range p.sentAt {
		if tick != nil {
			select {
			case <-tick:
			case <-gone:
				return false
			}
		}
		buf = p.event(buf[:0], `{"content":`+strconv.Quote(p.token(i))+`}`, "null")
		p.sentAt[i].Store(int64(now()))
		write(buf)
		sent.Add(1)
		if p.received != nil {
			p.awaitReceipt(i)
		}
	}
	if p.hold != nil {
		select {
		case <-p.hold:
		case <-gone:
			return false
		}
	}
	write(append(p.event(buf[:0], "{}", `"stop"`), "data: [DONE]\n\n"...))
	return true
}
