package proxy

import (
	"crypto/tls"
	"time"
)

// Backend is a server and the way in which it is asked. Only URL has to be set. With several URLs, and commas between them,
// each conversation stays on one.
//
// Each field's tags declare its setting: the flag and the variable, the key of the config file, the condition that bench
// stores, and the line in docs/reference. Package internal/settings lists the tags. An empty choice and a zero duration
// stand for the default. Any other zero is meant, so a program that wants a retry sets Retries.
type Backend struct {
	URL   string `key:"backend" name:"backend" bench:"-" group:"The backend" type:"names" placeholder:"URL,..." help:"The llama.cpp, vLLM, Ollama or other OpenAI-compatible server, or several replicas of it."`
	Model string `key:"model" kong:"-" placeholder:"NAME" help:"The model's name on that server, if it is not the name that clients ask for."`
	Key   string `key:"api_key" name:"backend-key" bench:"-" group:"The backend" placeholder:"KEY" help:"The backend's key. Without it or --api-key, the client's Authorization is passed on."`
	// TLS holds the settings for an https URL; nil for the system's.
	TLS *tls.Config `kong:"-"`

	Timeout           time.Duration `key:"timeout" bench:"-" group:"The backend" default:"10m" placeholder:"TIME" help:"How long the backend may stay silent."`
	FirstTokenTimeout time.Duration `key:"first_token_timeout" kong:"-" placeholder:"TIME" help:"How long the backend may take to begin a reply, or to send an unstreamed one. Unless set, there is no such limit."`
	Slots             int           `key:"slots" bench:"-" group:"The backend" placeholder:"N" help:"How many turns fill one replica, so that the next goes to another. Unless set, llama-server is asked, and other servers are full only when they refuse."`
	Fallback          string        `key:"fallback" kong:"-" placeholder:"NAME" help:"The model or quorum that answers when this one fails before any output has gone out."`
	Warm              string        `key:"warm" bench:"-" group:"The backend" placeholder:"FILE" help:"A chat request, as JSON, whose prompt the backend reads at the start and after it restarts."`

	Tools     string `key:"tools" enum:"auto,native,prompt" default:"auto" placeholder:"MODE" help:"How the model is given the tools. auto: adapt a request where the backend needs it; native: never adapt it; prompt: always put the tools in the prompt."`
	Thinking  string `key:"thinking" enum:"auto,off" default:"auto" placeholder:"MODE" help:"auto: leave reasoning as it is; off: switch it off, unless a request has its own switch."`
	ThinkOpen bool   `key:"think_open" help:"Take each reply to begin inside a think block, which the chat template opened. Usually found out without this."`
	Strict    bool   `key:"strict" help:"Deliver only marked calls, outside reasoning, that fit an offered tool's schema."`
	Safe      string `key:"safe" type:"names" placeholder:"TOOL,..." help:"Tools that do no harm if run unasked, such as stop. A doubtful call of one is delivered."`
	Guarded   string `key:"guarded" type:"names" placeholder:"TOOL,..." help:"Tools that must not run by mistake. They are treated as under --strict, and never come from a follow-up."`

	Retries      int           `key:"retries" default:"1" placeholder:"N" help:"The most further requests that a turn sends its model, whatever asks for them. A follow-up is not counted."`
	RetryTimeout time.Duration `key:"retry_timeout" default:"30s" placeholder:"TIME" help:"The one deadline for all of a turn's further requests."`
	FallbackText string        `key:"fallback_text" off:"NoFallbackText" placeholder:"TEXT" help:"What to say when a call is lost, or a reply has neither text nor a call. Unless set, a built-in sentence is said for a lost call; an empty value turns that off."`
	// NoFallbackText keeps the built-in sentence from being said where FallbackText is empty.
	NoFallbackText bool `kong:"-"`

	Translate     string  `key:"translate" enum:"auto,always,never" default:"auto" placeholder:"MODE" help:"Whether Responses, Messages and /api/chat are parsed, or passed on unread. auto: parsed, unless they are a provider's own routes; always; never."`
	MinConfidence float64 `key:"min_confidence" placeholder:"P" help:"Withhold a call whose probability, from the backend's logprobs, is under P, such as 0.7."`
	FollowUp      string  `key:"follow_up" type:"names" placeholder:"all|TOOL,..." help:"Before the model speaks, ask it which of these tools the user's words need. Calls that reach --min-confidence are the whole reply."`
	Examples      string  `key:"examples" placeholder:"auto|FILE" help:"Show the model example turns, made from the tools or taken from a suite."`
	Flatten       string  `key:"flatten" enum:"off,lift,trim" default:"off" placeholder:"MODE" help:"Show the model flat tools, and give its calls their nested shape again. off; lift: put the fields of required objects in their place; trim: also leave out optional objects."`
}

// Quorum asks several models at once and delivers the calls on which enough of them agree. Its members and its fallback
// are names from Config.Models or Config.Quorums. The tags declare its keys in the config file, as Backend's do.
type Quorum struct {
	Members  []string      `key:"quorum" placeholder:"[NAME, ...]" help:"The models or quorums that vote."`
	Need     int           `key:"need" placeholder:"N" help:"How many must agree. Unless set, a majority."`
	Match    string        `key:"match" enum:"arguments,name" default:"arguments" placeholder:"MODE" help:"What they must agree on. arguments: the tool and its arguments; name: the tool alone."`
	Timeout  time.Duration `key:"timeout" placeholder:"TIME" help:"How long a member has to vote. Unless set, only the member's own limits hold."`
	Fallback string        `key:"fallback" placeholder:"NAME" help:"The model or quorum that answers when the members do not agree on a call."`
	Hedge    bool          `key:"hedge" help:"Start the fallback together with the members."`

	FallbackText string `key:"fallback_text" off:"NoFallbackText" placeholder:"TEXT" help:"As for a model. Unless set, it is that of --fallback-text."`
	// NoFallbackText keeps the built-in sentence from being said where FallbackText is empty.
	NoFallbackText bool
}
