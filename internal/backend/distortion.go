package backend

import (
	"cmp"

	"github.com/tidwall/gjson"
)

// Distortion is a way in which a server's logprobs are not the model's own probabilities. Each makes a model look surer.
type Distortion string

// The distortions that can be found out.
const (
	Drafted  Distortion = "draft tokens"
	Masked   Distortion = "a grammar's mask"
	Tempered Distortion = "the temperature"
	Logits   Distortion = "logits"
)

// Explain names the cause, and the setting that cures it on a kind of server.
func (d Distortion) Explain(kind Kind) string {
	const onVLLM = "Start vLLM with --logprobs-mode raw_logprobs"
	switch d {
	case Drafted:
		const onLlama = "llama-server with --spec-type none, and without --model-draft"
		return "Under speculative decoding, the server gives drafted tokens a probability of 1. " + cmp.Or(map[Kind]string{
			LlamaCpp: "Start " + onLlama, LlamaSwap: "In this model's cmd, start " + onLlama,
		}[kind], "Switch speculative decoding off for this model") + "."
	case Tempered:
		return "The server reports probabilities after the temperature has sharpened them. " + cmp.Or(map[Kind]string{
			SGLang: "Start SGLang with SGLANG_RETURN_ORIGINAL_LOGPROB=1", VLLM: onVLLM,
		}[kind], "Have it report raw logprobs") + `, or send "temperature": 1.`
	case Logits:
		return "The server reports logits in place of logprobs. " +
			cmp.Or(map[Kind]string{VLLM: onVLLM}[kind], "Have it report raw logprobs") + "."
	}
	return "The server reports probabilities after a grammar has ruled the other tokens out, so a call under a schema " +
		"looks certain. No setting of vLLM or SGLang changes that. Leave out --tools native and a JSON " +
		"response_format beside tools, or use llama-server or Ollama."
}

// Drafts tells whether a reply has tokens that came from a draft. llama-server does not measure those. In a whole reply it
// gives each a logprob of 0 and no alternatives, and in a stream no logprobs at all. The reply must have been asked for
// top_logprobs.
type Drafts struct {
	// Alternatives says that some token has them.
	Alternatives bool

	bareCertain bool // a token has a logprob of 0 and no alternatives
	bareUnsure  bool // one has a lower logprob and none, so this server never gives any
	emptyList   bool // one has an empty list of them
	hasIDs      bool // as only llama-server's tokens do, also behind a gateway

	tokens, tokensAtText int  // how many have come, and how many had at the last piece of text
	lastTextBare         bool // that piece came without any
	gap                  bool // and so did one before the last, which alone may be what a parser held back
}

// Add takes the list that logprobs hold as their content.
func (d *Drafts) Add(content gjson.Result) {
	for _, token := range content.Array() {
		d.tokens, d.hasIDs = d.tokens+1, d.hasIDs || token.Get("id").Exists()
		alternatives := token.Get("top_logprobs")
		switch {
		case alternatives.Get("0").Exists():
			d.Alternatives = true
		case token.Get("token").Str == "": // the end of the turn
		case token.Get("logprob").Num == 0:
			d.bareCertain, d.emptyList = true, d.emptyList || alternatives.IsArray()
		default:
			d.bareUnsure = true
		}
	}
}

// AddText notes a piece of a stream's text, after the logprobs of its chunk.
func (d *Drafts) AddText() {
	d.gap = d.gap || d.lastTextBare
	d.lastTextBare, d.tokensAtText = d.tokens == d.tokensAtText, d.tokens
}

// Seen answers for a kind of server, since only some are known to send a token's logprobs along with its text.
func (d *Drafts) Seen(kind Kind) bool {
	switch {
	case d.Alternatives:
		return d.bareCertain || d.gap && (d.hasIDs || kind.Quirks().RawLogprobs)
	case d.tokens == 0: // the first token, which is never drafted, had no text
		return d.gap && kind == LlamaCpp
	}
	return d.emptyList && !d.bareUnsure
}
