package task

import (
	"encoding/json"
	"slices"
)

// The roles of a message.
const (
	System     = "system"
	User       = "user"
	Assistant  = "assistant"
	ToolResult = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	Calls   []Call `json:"calls,omitempty"`   // of an assistant
	CallID  string `json:"call_id,omitempty"` // of a tool's result
}

// Tool is a function that the model is offered.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// Call is a structured call. Behind the proxy its arguments are a typed JSON object; raw, they are whatever came.
type Call struct {
	ID        string `json:"id,omitempty"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Reply is what a client received for one request.
type Reply struct {
	Content   string `json:"content"`
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Finish    string `json:"finish,omitempty"`
	Error     string `json:"error,omitempty"`  // why the request was refused or the stream broke
	Status    int    `json:"status,omitempty"` // the HTTP status of a refusal

	Seconds          float64 `json:"seconds,omitempty"`
	FirstToken       float64 `json:"first_token_seconds,omitempty"` // until the first text, reasoning or call
	FirstWord        float64 `json:"first_word_seconds,omitempty"`  // until the first text
	FirstCall        float64 `json:"first_call_seconds,omitempty"`
	CachedTokens     int     `json:"cached_tokens,omitempty"` // of the prompt
	PromptTokens     int     `json:"prompt_tokens,omitempty"`
	CompletionTokens int     `json:"completion_tokens,omitempty"`

	// Tokens are those that the backend gave logprobs for, so that a replay can measure confidence again.
	Tokens Tokens `json:"tokens,omitempty"`

	// Proxy is the proxy's account of this reply. For a raw reply it says what the parser would have done with it.
	Proxy Account `json:"toolhoist,omitzero"`
	// Leaked says that a raw reply's text holds a call that the parser finds and the client did not get.
	Leaked bool `json:"leaked,omitempty"`
	// Markup says that Content holds markup, which a voice agent would have spoken.
	Markup bool `json:"markup,omitempty"`
}

// Account is the toolhoist field of a proxied reply.
type Account struct {
	Recovered []Recovered `json:"recovered,omitempty"`
	Dropped   []Dropped   `json:"dropped,omitempty"`
	CutOff    bool        `json:"cut_off,omitempty"`
	Retries   int         `json:"retries,omitempty"`
	Adapted   []string    `json:"adapted,omitempty"`

	Confidence []Confidence `json:"confidence,omitempty"`
	FollowUps  int          `json:"follow_ups,omitempty"`
}

// Recovered is a call that the proxy read from text or mended.
type Recovered struct {
	Name    string   `json:"name"`
	Dialect string   `json:"dialect,omitempty"`
	Origin  string   `json:"origin,omitempty"`
	Repairs []string `json:"repairs,omitempty"`
}

// Dropped is markup that the proxy neither delivered nor spoke.
type Dropped struct {
	Reason  string `json:"reason"`
	Dialect string `json:"dialect,omitempty"`
}

// ToolsInPrompt reports whether the proxy had to write the tools into the prompt.
func (a Account) ToolsInPrompt() bool { return slices.Contains(a.Adapted, "tools_in_prompt") }

// Message is the reply as the next entry of its conversation. Arguments that are not JSON become an empty object,
// because servers refuse a history that holds them.
func (r Reply) Message() Message {
	calls := slices.Clone(r.Calls)
	for i, call := range calls {
		if !json.Valid([]byte(call.Arguments)) {
			calls[i].Arguments = "{}"
		}
	}
	return Message{Role: Assistant, Content: r.Content, Calls: calls}
}

// Result is the message that answers a call.
func (c Call) Result(content string) Message {
	return Message{Role: ToolResult, Content: content, CallID: c.ID}
}

func (c Call) String() string { return c.Name + " " + c.Arguments }
