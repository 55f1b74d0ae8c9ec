package backend

import "github.com/toolhoist/toolhoist/internal/chat"

// WithLogprobs asks for the probability of every token of the reply.
//
// withheld is Quirks.ParserWithholdsLogprobs. llama-server refuses "logprobs" in a stream with tools, and under its own
// "n_probs" it leaves out the tokens that its parser holds back, which are those of the tool's name. So its parser is
// switched off, or, where the reply can only be a call, the reply is not streamed.
func WithLogprobs(r *chat.Request, withheld bool) *chat.Request {
	alternatives := "1" // none makes llama-server send no logprobs, and leaving it out makes it send 20
	if asked := r.Get("[top_logprobs,n_probs].0"); asked.Int() > 0 {
		alternatives = asked.Raw
	}
	switch {
	case !withheld || !r.Stream:
	case r.Constrained, r.ToolChoice.Required:
		r = r.Set("stream", "false").Delete("stream_options")
	default:
		r = r.Delete("logprobs", "top_logprobs").Set("n_probs", alternatives)
		r.Raw = true
		return r
	}
	return r.Set("logprobs", "true").Set("top_logprobs", alternatives)
}

// RefusesStreamedLogprobs reports whether an error is llama-server's objection to logprobs in a stream with tools.
func RefusesStreamedLogprobs(err error) bool {
	return RefusesField(err, "logprobs is not supported with tools")
}
