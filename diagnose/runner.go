package diagnose

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// runner runs checks against the server itself, or against the proxy in front of it.
type runner struct {
	test    *modelTest
	client  *client
	proxied bool

	running  *check
	deciding outcome
	outcomes map[*check]outcome
	pairs    map[*check]modePair
	replies  []*reply
	silent   bool // a request went unanswered, so the rest would only use up time
}

// modePair is what one question gave in each mode.
type modePair struct{ unstreamed, streamed outcome }

func (m *modelTest) newRunner(c *client, proxied bool) *runner {
	return &runner{test: m, client: c, proxied: proxied, outcomes: map[*check]outcome{}, pairs: map[*check]modePair{}}
}

func (rn *runner) run(c *check) outcome {
	rn.running = c
	rn.test.target.progress.show(rn.describe(c))
	var result outcome
	switch {
	case rn.silent || rn.test.ctx.Err() != nil:
		result = skip("the server stopped answering")
	case rn.client.protocol.cannotSay(c):
		result = skip(rn.client.protocol.title + " has no tool_choice")
	case c.measure != nil:
		result = c.measure(rn)
	default:
		result = rn.bothModes(c)
	}
	rn.outcomes[c] = result
	if c.decides {
		rn.deciding = result
	}
	return result
}

// toolsUnseen reports whether the tools were refused, or left out of the prompt.
func (rn *runner) toolsUnseen() bool {
	return rn.deciding.fault == refused || rn.outcomes[promptCheck].fault == toolsDropped
}

func (rn *runner) describe(c *check) string {
	text := c.title
	if rn.proxied {
		text += ", through the proxy"
	}
	if rn.test.verdict != "" {
		text = "verdict " + string(rn.test.verdict) + "; now " + text
	}
	return text + " (" + rn.client.secrets.line(rn.test.model, shortLine/2) + ")"
}

func (rn *runner) bothModes(c *check) outcome {
	return rn.withStream(c, rn.ask(c.request, false))
}

// withStream grades a question's unstreamed reply, and asks again as a stream.
func (rn *runner) withStream(c *check, first *reply) outcome {
	unstreamed := rn.judge(c, first)
	if rn.silent {
		return unstreamed
	}
	streamed := rn.judge(c, rn.ask(c.request, true))
	rn.pairs[rn.running] = modePair{unstreamed, streamed}
	return worse(unstreamed, streamed)
}

// ask completes a request with the model, the mode and a token cap, and sends it.
func (rn *runner) ask(request []byte, stream bool) *reply {
	for {
		r := rn.client.ask(rn.test.ctx, rn.complete(request, stream))
		if rn.learnRejection(r) {
			continue
		}
		r.text = readMarkup(r, rn.test.syntax)
		rn.replies = append(rn.replies, r)
		rn.silent = r.Status == 0 && rn.previousUnanswered() || timedOut(r.Err)
		return r
	}
}

// previousUnanswered reports whether the request before the last got no answer. One dropped connection is not an outage.
func (rn *runner) previousUnanswered() bool {
	return len(rn.replies) > 1 && rn.replies[len(rn.replies)-2].Status == 0
}

func (rn *runner) complete(request []byte, stream bool) []byte {
	request = set(set(bytes.TrimSpace(request), "model", rn.test.model), "stream", stream)
	switch {
	case !stream:
		request = without(request, "stream_options")
	case rn.test.ownRequest() == nil:
		request = set(request, "stream_options.include_usage", true) // as LiveKit and Pipecat do
	}
	// Ollama ignores max_completion_tokens, and -1 means no limit there and on llama-server.
	if gjson.GetBytes(request, "max_tokens").Int() <= 0 {
		limit := gjson.GetBytes(request, "max_completion_tokens").Int()
		if limit <= 0 {
			limit = int64(rn.test.tokenCap)
		}
		request = set(request, "max_tokens", limit)
	}
	for _, field := range rn.test.rejected {
		if field == "max_tokens" {
			request = set(request, "max_completion_tokens", gjson.GetBytes(request, field).Int())
		}
		request = without(request, field)
	}
	return request
}

// capped returns a request that has been sent before, with another token cap.
func capped(request []byte, tokens int) []byte {
	return set(without(request, "max_completion_tokens"), "max_tokens", tokens)
}

// learnRejection notes a field that diagnose added of itself and that the server will not take, as in a hosted
// one's "Unsupported value: 'temperature' does not support 0 with this model."
func (rn *runner) learnRejection(r *reply) bool {
	if r.Status != http.StatusBadRequest && r.Status != http.StatusUnprocessableEntity {
		return false
	}
	for field, sign := range map[string]string{
		"max_tokens": "'max_completion_tokens' instead", "temperature": "temperature", "stream_options": "stream_options",
	} {
		added := gjson.GetBytes(r.Request, field).Exists() && !gjson.GetBytes(rn.test.ownRequest(), field).Exists()
		if added && strings.Contains(r.failure, sign) {
			rn.test.rejected = append(rn.test.rejected, field)
			return true
		}
	}
	return false
}
