package record

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// Timings are an attempt's, in milliseconds from the arrival of the request.
type Timings struct {
	Start      float64 `json:"start_ms"`
	FirstToken float64 `json:"first_token_ms,omitempty"`
	End        float64 `json:"end_ms,omitempty"`
}

// Failure is why an attempt or a request failed.
type Failure struct {
	Status  int    `json:"status,omitempty"`
	Code    string `json:"code"`
	Message string `json:"message,omitempty"`
}

// CodeCancelled is the code of an attempt that was no longer wanted, as when a quorum has decided or the client has left.
const CodeCancelled = "cancelled"

// Delivery is what the client got.
type Delivery struct {
	Status      int             `json:"status"`
	Error       *Failure        `json:"error,omitempty"`
	Reasoning   string          `json:"reasoning,omitempty"`
	Content     string          `json:"content"`
	Calls       []Call          `json:"calls,omitempty"`
	Finish      string          `json:"finish,omitempty"`
	FirstOutput float64         `json:"first_output_ms,omitempty"`
	End         float64         `json:"end_ms,omitempty"`
	Report      json.RawMessage `json:"toolhoist,omitempty"`
}

// Call is a delivered call.
type Call struct {
	ID        string  `json:"id"`
	Name      string  `json:"name"`
	Arguments string  `json:"arguments"`
	Sent      float64 `json:"sent_ms"`

	Written    string `json:"written_arguments,omitempty"` // as in chat.ToolCall
	Misfit     bool   `json:"misfit,omitempty"`
	NotOffered bool   `json:"not_offered,omitempty"`
}

// AsWritten returns the arguments in the shape that the model gave them.
func (c *Call) AsWritten() string { return cmp.Or(c.Written, c.Arguments) }

// DroppedCall is a call that was read whole, and not delivered.
type DroppedCall struct {
	Name      string         `json:"name"`
	Arguments string         `json:"arguments"`
	Reason    parsers.Reason `json:"reason"`
}

// Delivery returns what the client has got so far.
func (h *History) Delivery() *Delivery {
	d := &h.Delivered
	return &Delivery{
		Status: h.Status, Error: h.Failure, Report: h.Report,
		Reasoning: chat.View(d.Reasoning), Content: chat.View(d.Content), Calls: d.Calls, Finish: d.Finish,
		FirstOutput: Milliseconds(h.FirstOutput), End: Milliseconds(h.Took),
	}
}

// Timings returns the attempt's times.
func (a *Attempt) Timings() *Timings {
	return &Timings{Milliseconds(a.Start), Milliseconds(a.FirstToken), Milliseconds(a.End)}
}

// Exchanges returns a line for each attempt. The last one also says what was delivered.
func (h *History) Exchanges() []*Exchange {
	var lines []*Exchange
	for i := range h.Attempts {
		x := h.Attempts[i].exchange()
		x.Time = h.Began.Add(h.Attempts[i].Start).UTC().Format(time.RFC3339)
		x.RequestID, x.Protocol, x.Attempt = h.RequestID, h.Protocol, i+1
		if x.Attempt == len(h.Attempts) {
			x.Delivered = h.Delivery()
		}
		lines = append(lines, x)
	}
	return lines
}

// recordedFields is a list of what to keep, so that no key that a client puts in a body can reach the file.
var recordedFields = []string{"model", "messages", "tool_choice", "parallel_tool_calls", "response_format"}

func (a *Attempt) exchange() *Exchange {
	x := &Exchange{
		ID: "recorded-" + chat.NewID(), Route: a.Route, Timings: a.Timings(),
		Tools: []json.RawMessage{}, Request: map[string]json.RawMessage{},
		Reply: chat.View(a.Content), Reasoning: chat.View(a.Reasoning), Finish: a.Finish, Dropped: a.Dropped,
		Broken: a.Failure != nil, Error: a.Failure, AskedDialect: a.Reading.AskedDialect, Flags: slices.Clip(a.Flags),
	}
	if a.Whole != nil {
		x.Stream = new(!*a.Whole)
	}
	if a.Reading.ThinkOpen {
		x.Flags = append(x.Flags, "--think-open")
	}
	body := chat.View(a.Body)
	for _, tool := range gjson.Get(body, "tools").Array() {
		x.Tools = append(x.Tools, chat.Bytes(tool.Raw))
	}
	for _, field := range recordedFields {
		if value := gjson.Get(body, field); value.Exists() {
			x.Request[field] = chat.Bytes(value.Raw)
		}
	}
	if a.Constrained { // on replay it would pass for the client's own, which turns bare JSON into prose
		delete(x.Request, "response_format")
	}
	for i := range a.Fragments {
		x.Calls = append(x.Calls, fragmentJSON(&a.Fragments[i]))
	}
	return x
}

func fragmentJSON(f *chat.CallFragment) json.RawMessage {
	entry := map[string]any{"function": map[string]string{"name": f.Name, "arguments": f.Arguments}}
	if f.Index >= 0 {
		entry["index"] = f.Index
	}
	if f.ID != "" {
		entry["id"] = f.ID
	}
	encoded, _ := json.Marshal(entry) // holds only strings and a number
	return encoded
}
