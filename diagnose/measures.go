package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/direct"
	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// set returns a copy of a JSON object with one member set. Its callers hold valid JSON and fixed paths.
func set(request []byte, path string, value any) []byte {
	edited, _ := sjson.SetBytes(request, path, value)
	return edited
}

func without(request []byte, paths ...string) []byte {
	for _, path := range paths {
		request, _ = sjson.DeleteBytes(request, path)
	}
	return request
}

func withoutTools(request []byte) []byte {
	return without(request, "tools", "tool_choice", "parallel_tool_calls")
}

// forced measures a request whose tool_choice demands a call of get_weather that the question does not need.
func forced(request []byte) func(*runner) outcome {
	wanted := func(r *reply) bool {
		return slices.ContainsFunc(r.written(), func(c call) bool { return c.name == "get_weather" })
	}
	return func(rn *runner) outcome {
		result := rn.bothModes(&check{request: request, expect: func(r *reply) outcome {
			calls := r.written()
			switch {
			case wanted(r):
				return pass("")
			case len(calls) > 0:
				return fail(ignoredChoice, "ignored: "+calls[0].name+" was called")
			}
			return fail(ignoredChoice, "ignored: "+whyNoCall(r))
		}})
		if result.Status == passed && !rn.proxied && wanted(rn.ask(without(request, "tool_choice"), false)) {
			return skip("the model calls without it too")
		}
		return result
	}
}

// cutOff repeats the weather test with a token cap that ends the reply inside the call.
func (rn *runner) cutOff() outcome {
	first := rn.deciding.reply
	if len(first.written()) == 0 {
		return skip("the model made no call to cut")
	}
	// A call ends with about five tokens of closers, and a reply without reasoning has some twenty in all.
	tokens := cmp.Or(first.usage.Get("completion_tokens").Int(), 20)
	request := set(weatherCheck.request, "max_tokens", max(1, tokens-min(5, tokens/2)))
	return rn.bothModes(&check{request: request, expect: func(r *reply) outcome {
		// {"location":"Tok"}, where the whole reply had {"location":"Tokyo"}
		altered := len(r.calls) > 0 && len(first.calls) > 0 && !sameCalls(r.calls[:1], first.calls[:1])
		switch {
		case !r.cut() && !rn.proxied:
			return skip("the token cap did not cut the reply")
		case r.cut() && altered:
			return fail(otherFault, "half a call was delivered: "+r.calls[0].String())
		}
		return pass("")
	}})
}

// thinkingOff tries the switches that the server may understand on a model that has been seen to reason.
func (rn *runner) thinkingOff() outcome {
	at := slices.IndexFunc(rn.replies, (*reply).reasons)
	if at < 0 {
		return skip("the model does not reason")
	}
	switches := []string{`"chat_template_kwargs":{"enable_thinking":false,"thinking":false}`, `"reasoning_effort":"none"`}
	protocol := rn.client.protocol
	if rn.test.target.identity.Kind == backend.Ollama || protocol != chatProtocol {
		switches = switches[1:]
	}
	for _, member := range switches {
		request := slices.Concat([]byte("{"+member+","), rn.replies[at].Request[1:])
		r := rn.ask(request, false)
		if r.failure == "" && r.Err == nil && !r.reasons() {
			return pass("with " + cmp.Or(protocol.thinkingSwitch, strings.Split(member, `"`)[1]))
		}
	}
	return warn("no switch stopped the reasoning")
}

// firstToken times a new turn after the same tools as the request before, which is how an agent meets the cache.
func (rn *runner) firstToken() outcome {
	r := rn.ask(chatRequest("Good morning!", "", "", weatherTool), true)
	if r.firstAnswer == 0 {
		return skip("no text was streamed")
	}
	detail := fmt.Sprintf("%.2f s", r.firstAnswer.Seconds())
	switch {
	case r.text.reasoningInContent:
		detail += " to leaked reasoning"
	case r.reasons():
		detail += fmt.Sprintf(" (reasoning from %.2f s)", r.firstToken.Seconds())
	}
	limits := rn.test.target.options.voiceLimits().Filled()
	took := r.Arrivals[len(r.Arrivals)-1].After
	switch {
	case r.firstAnswer > limits.FirstWord:
		return warn(fmt.Sprintf("%s, over the %g s voice budget", detail, limits.FirstWord.Seconds()))
	case took > limits.Reply:
		return warn(fmt.Sprintf("%s, but %.2f s for the whole reply, over the %g s voice budget", detail, took.Seconds(),
			limits.Reply.Seconds()))
	}
	return pass(detail)
}

// modesAgree compares each question's two replies. Other wording is only sampling; another delivery is a fault.
func (rn *runner) modesAgree() outcome {
	result := pass("")
	for _, c := range rn.test.checks {
		pair, asked := rn.pairs[c]
		unstreamed, streamed := pair.unstreamed, pair.streamed
		if !asked || unstreamed.Status == skipped || streamed.Status == skipped {
			continue
		}
		same := sameCalls(unstreamed.reply.written(), streamed.reply.written())
		// Sampling can explain a missing call in one mode, but not a leak or an error.
		serversDoing := same || max(unstreamed.fault, streamed.fault) >= broken
		switch {
		case unstreamed.fault != streamed.fault && serversDoing:
			worst := worse(unstreamed, streamed)
			result = fail(otherFault, c.title+" fails in one mode, or in two ways")
			if worst.Mode != "" {
				result.Detail = c.title + " fails only " + worst.Mode
			}
			result.reply = worst.reply
			return result
		case !same && result.Status == passed && !streamed.reply.cut():
			result = warn("other calls in " + c.title + "; sampling?")
		}
	}
	return result
}

func sameCalls(a, b []call) bool {
	return slices.EqualFunc(a, b, func(a, b call) bool {
		return a.name == b.name && canonical.JSON(a.arguments) == canonical.JSON(b.arguments)
	})
}

// streamShape reports the flaws of all the streams so far.
func (rn *runner) streamShape() outcome {
	result, flaws := skip("no stream came"), map[string]bool{}
	for _, r := range rn.replies {
		if result.Status == skipped && isStream(r.RoundTrip) && r.failure == "" {
			result = pass("")
		}
		for _, flaw := range r.flaws {
			flaws[flaw] = true
			result.reply = cmp.Or(result.reply, r)
		}
	}
	if len(flaws) > 0 {
		result.Status, result.fault = failed, otherFault
		result.Detail = strings.Join(slices.Sorted(maps.Keys(flaws)), "; ")
	}
	return result
}

// toolsInPrompt finds out whether the model is shown the tools, by the best evidence that the server gives.
func (rn *runner) toolsInPrompt() outcome {
	first := rn.deciding.reply
	request := without(first.Request, "stream", "stream_options")
	if rn.deciding.fault == refused {
		return skip("")
	}
	if !rn.proxied && rn.test.prompt != "" {
		bare, _ := rn.client.Server().Render(rn.test.ctx, rn.test.target.identity.Kind, withoutTools(request))
		if bare != rn.test.prompt && strings.Contains(rn.test.prompt, gjson.GetBytes(request, "tools.0.function.name").Str) {
			return pass("")
		}
		return withReply(fail(toolsDropped, "the chat template leaves them out"), first)
	}
	// A model that calls get_weather by name must have been shown it.
	named := slices.ContainsFunc(first.written(), func(c call) bool {
		_, offered := parameters(first, c)
		return offered
	})
	if named && !rn.proxied {
		return pass("")
	}
	count := func(request []byte) int64 {
		return rn.ask(capped(request, 1), false).usage.Get("prompt_tokens").Int()
	}
	with, bare := count(request), count(withoutTools(request))
	switch {
	case with > 0 && with == bare:
		return withReply(fail(toolsDropped, fmt.Sprintf("%d prompt tokens with them and without", with)), first)
	case with > bare && bare > 0, named:
		return pass("")
	}
	return skip("the server shows no prompt or token count")
}

func withReply(o outcome, r *reply) outcome {
	o.reply = r
	return o
}

// unparsed returns what the model writes for the deciding test when the server's parser, which swallows the calls that
// it cannot read, is out of the way.
func (rn *runner) unparsed() *reply {
	body := rn.deciding.reply.Request
	request := &chat.Request{Body: body, Model: rn.test.model}
	// A failure leaves the text empty, which shows no swallowed call.
	generated, _ := rn.client.Server().Unparsed(rn.test.ctx, rn.test.target.identity.Kind, request)
	r := &reply{RoundTrip: &direct.RoundTrip{Request: body}, content: generated.Text, finish: generated.Reason}
	r.text = readMarkup(r, rn.test.syntax)
	return r
}

// reasoningApart fails if any reply so far had reasoning in its text.
func (rn *runner) reasoningApart() outcome {
	at := slices.IndexFunc(rn.replies, func(r *reply) bool { return r.text.reasoningInContent })
	if at < 0 {
		return pass("")
	}
	return withReply(fail(leakedReasoning, "reasoning leaked as text"), rn.replies[at])
}
