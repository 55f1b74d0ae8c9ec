package chat

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/parsers"
)

// Report says what the proxy did to a reply. Its JSON is the response's toolhoist field, and holds no message text.
// The proxy writes to it, and decides nothing by it.
type Report struct {
	Recovered []Recovered       `json:"recovered,omitempty"`
	Dropped   []Dropped         `json:"dropped,omitempty"`
	Misfits   []DeliveredMisfit `json:"misfits,omitempty"`
	CutOff    bool              `json:"cut_off,omitempty"`
	Retries   int               `json:"retries,omitempty"`
	Adapted   []string          `json:"adapted,omitempty"`
	Fallback  bool              `json:"fallback_text,omitempty"`
	Quorum    *Decision         `json:"quorum,omitempty"`
	Failovers []Failover        `json:"failover,omitempty"`

	Confidence []Confidence `json:"confidence,omitempty"`
	FollowUps  int          `json:"follow_ups,omitempty"` // requests, whatever came of them
	// Usage is the sum of the requests, if there were several. The reply's own usage has the prompt of only one.
	Usage Tokens `json:"usage,omitzero"`
}

// Tokens counts what a model has read and written.
type Tokens struct {
	Prompt     int64 `json:"prompt_tokens"`
	Completion int64 `json:"completion_tokens"`
	Total      int64 `json:"total_tokens"`
}

// TokensOf reads the usage of an Event.
func TokensOf(usage string) Tokens {
	prompt, completion := gjson.Get(usage, "prompt_tokens").Int(), gjson.Get(usage, "completion_tokens").Int()
	return Tokens{prompt, completion, prompt + completion}
}

// Plus returns the sum.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{t.Prompt + other.Prompt, t.Completion + other.Completion, t.Total + other.Total}
}

// Recovered is a delivered call that was found in text, or mended.
type Recovered struct {
	Choice  int      `json:"choice,omitempty"`
	Name    string   `json:"name"`
	Dialect string   `json:"dialect,omitempty"`
	Origin  string   `json:"origin"`
	Repairs []string `json:"repairs,omitempty"`
}

// DeliveredMisfit is a call that went out although its arguments do not fit its tool's schema.
type DeliveredMisfit struct {
	Choice int    `json:"choice,omitempty"`
	Name   string `json:"name"`
}

// Dropped is markup or a call that was neither delivered nor spoken.
type Dropped struct {
	Choice  int            `json:"choice,omitempty"`
	Reason  parsers.Reason `json:"reason"`
	Dialect string         `json:"dialect,omitempty"`
}

// The reasons for dropping that the proxy adds to the parser's.
const (
	NotWanted     parsers.Reason = "not_wanted"      // tool_choice is none, or no tools were offered
	NotChosen     parsers.Reason = "not_chosen"      // tool_choice names or allows only other tools
	NotFirst      parsers.Reason = "not_first"       // parallel_tool_calls is false
	NotMarked     parsers.Reason = "not_marked"      // strict: unmarked, or in reasoning
	NotOffered    parsers.Reason = "not_offered"     // strict: no such tool
	Misfit        parsers.Reason = "misfit"          // the arguments do not fit the schema
	Loop          parsers.Reason = "loop"            // a repeat of an earlier call, in a reply that ran away
	AfterLost     parsers.Reason = "after_lost_call" // an earlier call of the reply was lost, and this one may depend on it
	Repeated      parsers.Reason = "repeated"        // a retry made a call that already has its result
	Swallowed     parsers.Reason = "swallowed"       // by the backend's own parser, as the count of tokens shows
	InventedTurns parsers.Reason = "invented_turns"  // the model wrote a tool's result or the user's turn
	Recited       parsers.Reason = "recited"         // the model repeated words that the proxy had put into its prompt
)

// Decision says how a quorum's reply came about.
type Decision struct {
	DecidedBy string   `json:"decided_by"` // "quorum", "fallback" or "nobody"
	Reason    string   `json:"reason"`
	Models    []string `json:"models,omitempty"` // the members that agreed, or the fallback
}

// Failover is a turn that one model left to its fallback.
type Failover struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason"`
}

// maxDropped keeps the report of a reply that loops on broken markup small.
const maxDropped = 64

// Drop notes something dropped.
func (r *Report) Drop(choice int, reason parsers.Reason, dialect string) {
	if len(r.Dropped) < maxDropped {
		r.Dropped = append(r.Dropped, Dropped{choice, reason, dialect})
	}
}

// Merge moves into the report what was done on a branch of the request, once that branch's reply is the one that counts.
func (r *Report) Merge(branch *Report) {
	for _, d := range branch.Dropped {
		r.Drop(d.Choice, d.Reason, d.Dialect)
	}
	r.Recovered = append(r.Recovered, branch.Recovered...)
	r.Misfits = append(r.Misfits, branch.Misfits...)
	r.CutOff = r.CutOff || branch.CutOff
	r.Adapt(branch.Adapted...)
	r.Retries += branch.Retries
	r.FollowUps += branch.FollowUps
	r.Usage = r.Usage.Plus(branch.Usage)
	r.Confidence = append(r.Confidence, branch.Confidence...)
	r.Failovers = append(r.Failovers, branch.Failovers...)
	r.Fallback = r.Fallback || branch.Fallback
	*branch = Report{}
}

var originNames = map[parsers.Origin]string{
	parsers.Marked: "marked", parsers.Unmarked: "unmarked", parsers.InReasoning: "reasoning", parsers.Structured: "structured",
}

// Recovery describes a call that was found in text, or mended. For any other it reports false.
func (c *ToolCall) Recovery(choice int) (Recovered, bool) {
	recovered := c.Origin != parsers.Structured || len(c.Repairs) > 0
	return Recovered{choice, c.Name, c.Dialect, originNames[c.Origin], c.Repairs}, recovered
}

// Deliver notes a call that has gone to the client.
func (r *Report) Deliver(choice int, call *ToolCall) {
	if found, ok := call.Recovery(choice); ok {
		r.Recovered = append(r.Recovered, found)
	}
	if call.Misfit {
		r.Misfits = append(r.Misfits, DeliveredMisfit{choice, call.Name})
	}
}

// Adapt notes changes to the request, each once.
func (r *Report) Adapt(names ...string) {
	for _, name := range names {
		if !slices.Contains(r.Adapted, name) {
			r.Adapted = append(r.Adapted, name)
		}
	}
}

// Empty reports whether there is nothing to tell the client.
func (r *Report) Empty() bool {
	entries := len(r.Recovered) + len(r.Dropped) + len(r.Misfits) + len(r.Adapted) + len(r.Failovers) + len(r.Confidence)
	return entries+r.Retries+r.FollowUps == 0 && !r.CutOff && !r.Fallback && r.Quorum == nil
}

// OfChoice returns the report without the entries of other choices.
func (r *Report) OfChoice(choice int) *Report {
	own := *r
	own.Recovered = slices.DeleteFunc(slices.Clone(r.Recovered), func(c Recovered) bool { return c.Choice != choice })
	own.Dropped = slices.DeleteFunc(slices.Clone(r.Dropped), func(d Dropped) bool { return d.Choice != choice })
	own.Misfits = slices.DeleteFunc(slices.Clone(r.Misfits), func(m DeliveredMisfit) bool { return m.Choice != choice })
	own.Confidence = slices.DeleteFunc(slices.Clone(r.Confidence), func(c Confidence) bool { return c.Choice != choice })
	return &own
}
