package record

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/secret"
	"github.com/toolhoist/toolhoist/parsers"
)

// Trace follows one request through its attempts to what was delivered. The recording and the inspector are both made from
// it. Of several choices it keeps the first. It is safe for concurrent use, and does not change once it has ended.
type Trace struct {
	mu      sync.Mutex
	history History
	limit   int      // on each text; none if zero
	keys    []string // that an error's message might echo
}

// History is a trace at one moment. Its texts are only ever appended to, so a copy stays valid.
type History struct {
	RequestID, Protocol, Path string
	Key                       string   // the name of the caller's key, if it has one
	KeyHeaders                []string // the names of those that held a key for the backend
	Began                     time.Time
	Body                      []byte // as the client sent it
	OnSocket                  bool

	Model    string
	Stream   bool
	Messages string // in the form of Chat Completions; empty if the request was not read

	Attempts    []Attempt
	Delivered   Reply
	FirstOutput time.Duration // until the first prose or call went out; zero if none did

	Status  int // zero until the end
	Failure *Failure
	Report  json.RawMessage
	Took    time.Duration
}

// Attempt is one request to a backend, with the reply as it was before any parsing. Times count from History.Began.
type Attempt struct {
	Reply
	Route       string
	Body        []byte
	Flags       []string // of serve, that bear on how the reply is read
	Constrained bool     // the proxy had put the reply under a schema of calls
	Reading     parsers.Options
	Dropped     []DroppedCall
	Whole       *bool // nil until the reply starts
	Failure     *Failure

	Start, FirstToken, End time.Duration
}

// Reply is what a backend or the proxy said.
type Reply struct {
	Reasoning, Content []byte
	Fragments          []chat.CallFragment
	Calls              []Call
	Finish             string
	Shortened          bool // the trace's limit left something out

	callBytes int
}

// NewTrace starts a trace that keeps up to limit bytes of each text, or all if that is zero.
func NewTrace(start History, limit int) *Trace { return &Trace{history: start, limit: limit} }

// History returns what has happened so far. It copies no text, so it does not hold up the request.
func (t *Trace) History() *History {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.history
	h.Attempts = slices.Clone(h.Attempts)
	return &h
}

// update runs change, with the time since the request began, unless the trace has ended.
func (t *Trace) update(change func(h *History, now time.Duration)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.history.Status == 0 {
		change(&t.history, max(time.Since(t.history.Began), 1))
	}
}

// Decoded notes the request in the form of Chat Completions.
func (t *Trace) Decoded(r *chat.Request) {
	t.update(func(h *History, _ time.Duration) {
		h.Model, h.Stream, h.Messages = r.ShortModel(), r.Stream, r.Messages
	})
}

// Begin notes a request to a backend, and returns the attempt's index.
func (t *Trace) Begin(begun Attempt, r *chat.Request) (attempt int) {
	_, clientsKey, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	t.update(func(h *History, now time.Duration) {
		attempt, t.keys = len(h.Attempts), append(t.keys, clientsKey)
		begun.Body, begun.Start = r.Body, now
		h.Attempts = append(h.Attempts, begun)
	})
	return attempt
}

// Hear notes an event of an attempt.
func (t *Trace) Hear(attempt int, e *chat.Event) {
	t.update(func(h *History, now time.Duration) {
		a := &h.Attempts[attempt]
		if e.Kind == chat.Start {
			a.Whole = new(e.Head.Whole)
		}
		if a.FirstToken == 0 && (len(e.Text) > 0 || e.Kind == chat.Fragment) {
			a.FirstToken = now
		}
		a.add(e, now, t.limit)
	})
}

// ReadAs notes how an attempt's text is parsed.
func (t *Trace) ReadAs(attempt int, options parsers.Options) {
	options.History = nil // it belongs to the scanner that is running
	t.update(func(h *History, _ time.Duration) { h.Attempts[attempt].Reading = options })
}

// Drop notes a call that an attempt's reader has dropped.
func (t *Trace) Drop(attempt int, call *chat.ToolCall, reason parsers.Reason) {
	t.update(func(h *History, _ time.Duration) {
		a := &h.Attempts[attempt]
		size := entryBytes + len(call.Name) + len(call.Arguments)
		if t.limit > 0 && a.callBytes+size > t.limit {
			a.Shortened = true
			return
		}
		a.callBytes += size
		a.Dropped = append(a.Dropped, DroppedCall{strings.Clone(call.Name), strings.Clone(call.Arguments), reason})
	})
}

// Leave ends an attempt, with the error that cut it short, if any. Only the first call counts.
func (t *Trace) Leave(attempt int, err error) {
	t.update(func(h *History, now time.Duration) { t.leave(&h.Attempts[attempt], now, err) })
}

func (t *Trace) leave(a *Attempt, now time.Duration, err error) {
	if a.End != 0 {
		return
	}
	a.End = now
	if err == nil || a.Finish != "" || errors.Is(err, chat.ErrEnough) {
		return
	}
	a.Failure = &Failure{Code: CodeCancelled}
	if failure, ok := errors.AsType[*chat.Error](err); ok {
		a.Failure = Describe(failure, t.keys...)
	}
}

// Deliver notes an event that is going to the client.
func (t *Trace) Deliver(e *chat.Event) {
	t.update(func(h *History, now time.Duration) {
		if h.FirstOutput == 0 && (e.Kind == chat.Text || e.Kind == chat.Call) {
			h.FirstOutput = now
		}
		h.Delivered.add(e, now, t.limit)
	})
}

// End closes the trace, and reports whether it was open. failure and report may be nil.
func (t *Trace) End(status int, failure *chat.Error, report *chat.Report) (wasOpen bool) {
	t.update(func(h *History, now time.Duration) {
		for i := range h.Attempts {
			t.leave(&h.Attempts[i], now, context.Canceled)
		}
		if failure != nil {
			h.Failure = Describe(failure, t.keys...)
		}
		if report != nil && !report.Empty() {
			h.Report, _ = json.Marshal(report) // holds only strings and finite numbers
		}
		h.Status, h.Took, t.keys, wasOpen = status, now, nil, true
	})
	return wasOpen
}

const maxMessage = 2 << 10

// Describe returns a failure without the keys. Servers quote a key that they refuse, whole or in part.
func Describe(failure *chat.Error, keys ...string) *Failure {
	described := &Failure{Status: failure.Status, Code: failure.Code}
	refusesKey := failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden
	if refusesKey && failure.Code == chat.CodeBackend {
		return described
	}
	message := secret.New(keys...).Hide(failure.Message)
	described.Message = strings.Clone(message[:min(len(message), maxMessage)])
	return described
}

// entryBytes is about what a call or a fragment takes beside its text.
const entryBytes = 128

func (r *Reply) add(e *chat.Event, now time.Duration, limit int) {
	if e.Choice != 0 {
		return
	}
	fit := func(used int, text string) string {
		if limit > 0 && used+len(text) > limit {
			r.Shortened = true
			return text[:max(limit-used, 0)]
		}
		return text
	}
	keep := func(text string) string {
		text = strings.Clone(fit(r.callBytes, text))
		r.callBytes += len(text)
		return text
	}
	isCall := e.Kind == chat.Fragment || e.Kind == chat.Call
	switch {
	case e.Kind == chat.Text:
		r.Content = append(r.Content, fit(len(r.Content), chat.View(e.Text))...)
	case e.Kind == chat.Thought:
		r.Reasoning = append(r.Reasoning, fit(len(r.Reasoning), chat.View(e.Text))...)
	case e.Kind == chat.Finish:
		r.Finish = strings.Clone(e.Reason[:min(len(e.Reason), 64)])
	case isCall && limit > 0 && r.callBytes >= limit:
		r.Shortened = true
	case e.Kind == chat.Fragment:
		f := e.Fragment
		r.Fragments = append(r.Fragments, chat.CallFragment{
			Index: f.Index, ID: keep(f.ID), Type: keep(f.Type), Name: keep(f.Name), Arguments: keep(f.Arguments),
		})
		r.callBytes += entryBytes
	case e.Kind == chat.Call:
		r.Calls = append(r.Calls, Call{
			ID: keep(e.Call.ID), Name: keep(e.Call.Name), Arguments: keep(e.Call.Arguments), Sent: Milliseconds(now),
			Written: keep(e.Call.Written), Misfit: e.Call.Misfit, NotOffered: !e.Call.Offered && e.Call.Type == "",
		})
		r.callBytes += entryBytes
	}
}

// Size is about how many bytes the reply takes.
func (r *Reply) Size() int { return cap(r.Reasoning) + cap(r.Content) + r.callBytes }

// Milliseconds is a time as recordings and the inspector give it.
func Milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
