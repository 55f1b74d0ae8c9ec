package inspect

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
)

// request is a history with its line in the list.
type request struct {
	*record.History
	summary summary
	trimmed bool
}

type summary struct {
	Number    int64     `json:"number"`
	RequestID string    `json:"request_id"`
	Time      time.Time `json:"time"`
	Protocol  string    `json:"protocol"`
	Key       string    `json:"key,omitempty"`
	Model     string    `json:"model"`
	Stream    bool      `json:"stream"`
	Status    int       `json:"status"` // 0 while it is open
	Took      float64   `json:"ms"`
	Last      message   `json:"last_message"`
	Calls     []string  `json:"calls"`
	Problems  []string  `json:"problems"`
}

const (
	maxExcerpt    = 160
	maxListed     = 8           // calls in a summary
	maxReply      = 4 * MaxText // of a request that is trimmed
	statusHungUp  = 499
	overheadBytes = 1 << 10 // of an entry or an attempt, beside its texts
)

func newRequest(number int64, h *record.History) *request {
	s := summary{
		Number: number, RequestID: h.RequestID, Time: h.Began, Protocol: h.Protocol, Model: h.Model, Stream: h.Stream,
		Key: h.Key, Status: h.Status, Took: record.Milliseconds(cmp.Or(h.Took, time.Since(h.Began))),
		Calls: []string{}, Problems: problems(h),
	}
	if h.Messages == "" && !completions.TooDeep(h.Body) {
		s.Model = excerpt(gjson.Get(chat.View(h.Body), "model").Str, maxExcerpt)
	}
	var last gjson.Result
	gjson.Parse(h.Messages).ForEach(func(_, m gjson.Result) bool { last = m; return true })
	s.Last = readMessage(last, maxExcerpt)
	for _, call := range h.Delivered.Calls[:min(len(h.Delivered.Calls), maxListed)] {
		s.Calls = append(s.Calls, excerpt(call.Name, maxExcerpt))
	}
	return &request{History: h, summary: s}
}

// problems names what went wrong. A repair is not among them, and nor is a hang-up, which is how a caller interrupts.
func problems(h *record.History) []string {
	report, got := gjson.ParseBytes(h.Report), &h.Delivered
	found := []string{}
	note := func(problem string, applies bool) {
		if applies {
			found = append(found, problem)
		}
	}
	note("error", h.Status >= http.StatusBadRequest && h.Status != statusHungUp)
	note("failover", report.Get("failover").Exists())
	note("retried", report.Get("retries").Exists())
	note("dropped", report.Get("dropped").Exists())
	note("misfit", report.Get("misfits").Exists())
	note("unknown tool", slices.ContainsFunc(got.Calls, func(call record.Call) bool { return call.NotOffered }))
	note("cut off", report.Get("cut_off").Exists() || got.Finish == chat.Length)
	note("undecided", report.Get("quorum.decided_by").Str == "nobody" && report.Get("quorum.reason").Str != "no_call")
	saidNothing := got.Finish != "" && len(got.Calls) == 0 && len(bytes.TrimSpace(got.Content)) == 0
	note("empty", saidNothing || len(got.Calls) == 0 && report.Get("fallback_text").Exists())
	return found
}

func (r *request) size() int {
	size := overheadBytes + len(r.Path) + len(r.Report) + r.Delivered.Size() + cap(r.Body)
	counted := [][]byte{r.Body}
	isCounted := func(body []byte) bool {
		return len(body) == 0 || slices.ContainsFunc(counted, func(c []byte) bool { return len(c) > 0 && &c[0] == &body[0] })
	}
	for i := range r.Attempts {
		a := &r.Attempts[i]
		size += overheadBytes + a.Size()
		if !isCounted(a.Body) {
			size, counted = size+cap(a.Body), append(counted, a.Body)
		}
	}
	if len(counted) > 1 || len(r.Attempts) == 0 { // the messages may then lie in a translation that no attempt holds
		size += len(r.Messages)
	}
	return size
}

// trim lets go of the conversation, and of all that points into it.
func (r *request) trim() {
	r.trimmed, r.Body, r.Messages = true, nil, ""
	shorten(&r.Delivered)
	for i := range r.Attempts {
		a := &r.Attempts[i]
		a.Body, a.Reading.Tools = nil, nil
		if a.Size() > maxReply {
			a.Dropped = nil
		}
		shorten(&a.Reply)
	}
}

// shorten is for a trace that was recorded, and so had no limit of its own.
func shorten(reply *record.Reply) {
	if reply.Size() <= maxReply {
		return
	}
	start := func(text []byte) []byte { return bytes.Clone(text[:min(len(text), MaxText)]) }
	short := record.Reply{Reasoning: start(reply.Reasoning), Content: start(reply.Content), Finish: reply.Finish, Shortened: true}
	for _, call := range reply.Calls[:min(len(reply.Calls), maxListed)] {
		call.ID, call.Name = excerpt(call.ID, maxExcerpt), excerpt(call.Name, maxExcerpt)
		call.Arguments, call.Written = excerpt(call.Arguments, overheadBytes), excerpt(call.Written, overheadBytes)
		short.Calls = append(short.Calls, call)
	}
	*reply = short
}

type message struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// readMessage writes a message as plain text, with its other parts named, as in "What is this? [image_url]".
func readMessage(m gjson.Result, limit int) message {
	var parts []string
	for _, part := range m.Get("content").Array() {
		switch {
		case part.Type == gjson.String:
			parts = append(parts, excerpt(part.Str, limit))
		case part.Get("type").Str == "text":
			parts = append(parts, excerpt(part.Get("text").Str, limit))
		default:
			parts = append(parts, "["+part.Get("type").Str+"]")
		}
	}
	for _, call := range m.Get("tool_calls.#.function").Array() {
		parts = append(parts, call.Get("name").Str+" "+excerpt(call.Get("arguments").String(), limit))
	}
	return message{excerpt(m.Get("role").Str, maxExcerpt), excerpt(strings.TrimSpace(strings.Join(parts, "\n")), limit)}
}

// excerpt returns a copy of the start of a text, so that keeping it does not keep the rest.
func excerpt(text string, limit int) string {
	if len(text) <= limit {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
