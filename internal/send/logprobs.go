package send

import (
	"bytes"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// askForLogprobs asks for those of every token, if the attempt needs them. A client's own wish for them goes as it came
// until the server refuses it beside tools.
//
// llama-server refuses "logprobs" in a stream with tools, and under its own "n_probs" it leaves out the tokens that its
// parser holds back, which are those of the tool's name. So its parser is switched off, or, where the reply can only be a
// call, the reply is not streamed. Elsewhere the tools go into the prompt: Ollama streams from a llama-server of its own,
// whatever it is asked.
func (t *transmission) askForLogprobs(s *shapedRequest) {
	needed, mayAdapt := t.options.Logprobs, t.sender.Tools != ToolsNative
	mayBeWanted := mayAdapt && len(s.Tools) > 0 && bytes.Contains(s.Body, []byte(`"logprobs"`))
	if !needed && (!mayBeWanted || !completions.WantsLogprobs(s.Request)) {
		return
	}
	quirks, hasTools := t.profile.Kind.Quirks(), t.sendsTools(s)
	withheld := needed && quirks.ParserWithholdsLogprobs
	notInStream := s.Stream && (withheld || hasTools && !t.mayUse(s, streamedLogprobs))
	notBesideTools := hasTools && !t.mayUse(s, toolLogprobs)
	cannotHelp := notBesideTools && !mayAdapt
	if !completions.WantsLogprobs(s.Request) && (cannotHelp || !t.mayUse(s, logprobs)) {
		return // prose goes on, and the report says why no call does
	}
	alternatives := "1" // none makes llama-server send no logprobs, and leaving it out makes it send 20
	if asked := s.Get("[top_logprobs,n_probs].0"); asked.Int() > 0 {
		alternatives = asked.Raw
	}
	const why = "because the backend refuses logprobs beside them"
	switch {
	case notBesideTools && mayAdapt:
		s.whyInPrompt = why
	case !notInStream:
	case t.options.Forced, s.ToolChoice.Required, !mayAdapt && !quirks.NoneStopsParser:
		s.Request = unstreamed(s.Request)
	case quirks.NoneStopsParser:
		s.Request, s.parserOff = s.Delete("logprobs", "top_logprobs").Set("n_probs", alternatives), true
		return
	default:
		s.whyInPrompt = why
	}
	if needed {
		s.Request = s.Set("logprobs", "true").Set("top_logprobs", alternatives)
	}
}

// avoidMask leaves out what would put the reply under a grammar, on a server whose logprobs would then say nothing of the
// model's choice. The turn still holds the reply to tool_choice and to strict tools.
func (t *transmission) avoidMask(s *shapedRequest) {
	mayHaveGrammar := t.options.Forced || s.ToolChoice.Required || len(s.StrictTools) > 0
	if !mayHaveGrammar || !t.model.Logprobs(t.ctx).Masked {
		return
	}
	if t.options.Forced {
		s.Request = s.Delete("response_format")
	}
	if t.sender.Tools != ToolsNative && t.sendsTools(s) && t.profile.Support != backend.NeedsParser {
		if s.ToolChoice.Required {
			s.Request = prompt.WithChoice(s.Request).Delete("tool_choice")
			s.ToolChoice = chat.ToolChoice{} // so that it is not put into words again
		}
		for i, tool := range s.Get("tools").Array() {
			if tool.Get("function.strict").Bool() {
				s.Request = s.Set(fmt.Sprintf("tools.%d.function.strict", i), "false")
			}
		}
	}
	s.changes = append(s.changes, change{"no_grammar",
		"calls are not asked for under a grammar, because the backend's logprobs would make them look certain"})
}

// logprobCheck is a reply whose logprobs are to measure calls. It finds out whether they can.
type logprobCheck struct {
	chat.Stream
	t      *transmission
	shaped *shapedRequest
	drafts backend.Drafts
}

func (c *logprobCheck) Play(emit chat.Emit) error {
	return c.Stream.Play(func(e *chat.Event) error {
		if len(e.Extra.Choice) > 0 {
			hadAlternatives := c.drafts.Alternatives
			c.drafts.Add(gjson.Get("{"+string(e.Extra.Choice[1:])+"}", "logprobs.content"))
			if c.drafts.Alternatives && !hadAlternatives {
				c.t.model.CheckLogprobs(c.t.request)
			}
		}
		if e.Kind == chat.Text {
			c.drafts.AddText()
		}
		return emit(e)
	})
}

// distorted reports whether the logprobs so far are false, and then logs why.
func (c *logprobCheck) distorted() bool {
	t, distortion := c.t, backend.Drafted
	if !c.drafts.Seen(t.profile.Kind) {
		distortion = t.model.Logprobs(t.ctx).Distortion(c.shaped.Request)
	}
	if distortion != "" {
		t.sender.logged.warn(&t.sender.Log, t.request.ShortModel(),
			"withholding calls, since min_confidence cannot trust the backend's logprobs. "+distortion.Explain(t.profile.Kind))
	}
	return distortion != ""
}
