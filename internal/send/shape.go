package send

import (
	"cmp"
	"context"
	"slices"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/reasoning"
)

// shapedRequest is a request as the server is to get it, with an account of how it came to be so.
type shapedRequest struct {
	*chat.Request
	switched *chat.Request // as it was once it had its switch for thinking
	shown    *chat.Request // as it was before it was adapted to the template

	fields       []field // the optional ones that it has
	changes      []change
	dialect      string // that the prompt asks for
	whyInPrompt  string // if a refusal of something else has the tools go there
	parserOff    bool   // the server's own call parser is to leave the reply alone
	rawRoute     bool   // it goes to the server's route for raw text
	countsTokens bool   // the reply is checked for a swallowed call
	hidesUsage   bool   // which takes a usage that the client did not ask for
}

// change is one thing done to a request. Its name goes into the report, and its explanation, if any, into the log.
type change struct{ name, explanation string }

// shape changes the request as far as the settings ask and the profile needs, and no further.
func (t *transmission) shape() *shapedRequest {
	s := &shapedRequest{Request: t.request}
	if t.options.Forced && !t.mayUse(s, callSchema) { // the request still says in words what to write
		s.Request = s.Delete("response_format")
	}
	t.keepLateSystem(s)
	t.passFields(s)
	t.limitThinking(s)
	t.switchThinking(s)
	s.switched = s.Request
	if t.options.Logprobs {
		t.avoidMask(s)
	}
	t.askForLogprobs(s)
	if t.Examples != nil && len(s.Tools) > 0 {
		t.showExamples(s)
	}
	if s.LimitIsCeiling && !t.mayUse(s, tokenLimit) {
		s.Request = s.Delete("max_tokens")
	}
	if t.options.Unparsed && len(t.request.Tools) > 0 {
		s.rawRoute = !t.noRawRoute && t.profile.Support != backend.NeedsParser
		s.parserOff = !s.rawRoute // that route takes the prompt that the first request had
	}
	if t.sender.Tools != ToolsNative && t.sendsTools(s) {
		t.avoidToolGrammar(s)
		t.avoidStream(s)
	}
	s.shown = s.Request
	if t.options.NoticeSwallowed {
		t.askForUsage(s)
	}
	t.adapt(s)
	if s.rawRoute {
		s.changes = []change{{name: "raw_generate"}}
	}
	return s
}

// mayUse reports whether the server is not known to refuse a field, and notes either answer.
func (t *transmission) mayUse(s *shapedRequest, f field) bool {
	if len(t.request.Tools) > 0 {
		f.Key += " beside tools"
	}
	if !slices.Contains(t.profile.Refused, f.Key) {
		s.fields = append(s.fields, f)
		return true
	}
	if f.absence != "" {
		s.changes = append(s.changes, change{name: f.absence})
	}
	return false
}

// switchThinking puts a wish about reasoning into the server's words, unless the request has its own switch.
func (t *transmission) switchThinking(s *shapedRequest) {
	wish := cmp.Or(s.Thinking, t.sender.Thinking)
	if wish == "" || s.ThinkingFields.HasSwitch() {
		return
	}
	if wish == chat.ThinkingOn {
		t.switchThinkingOn(s)
		return
	}
	setting := reasoning.Effort(string(wish))
	f := thinkingLevel(setting)
	if wish == chat.ThinkingOff {
		setting = t.profile.Kind.Quirks().ThinkingOff
		f = thinkingOff(setting)
	}
	if t.mayUse(s, f) {
		s.Request = s.WithSwitch(setting)
	}
}

// WithThinking returns a request without tools with the switch for thinking that Send would give it.
func (s *Sender) WithThinking(ctx context.Context, r *chat.Request) *chat.Request {
	t := &transmission{Session: &Session{sender: s}, request: r, profile: s.Profiles.Model(ctx, r).Profile()}
	shaped := &shapedRequest{Request: r}
	t.switchThinking(shaped)
	return shaped.Request
}

// sendsTools reports whether the request, as it has been shaped so far, will have a list of tools.
func (t *transmission) sendsTools(s *shapedRequest) bool {
	return len(s.Tools) > 0 && t.Examples == nil && t.toolsInPrompt(s) == ""
}

// avoidToolGrammar gets around schemas of which the server can make no grammar. The model is still shown them whole, and
// the proxy reads the call.
func (t *transmission) avoidToolGrammar(s *shapedRequest) {
	suspects := s.fields
	switch {
	case t.mayUse(s, toolGrammar):
	case t.profile.Kind.Quirks().NoneStopsParser && t.mayUse(s, toolSchemas):
		if s.ToolChoice.Required {
			s.Request = prompt.WithChoice(s.Request)
		}
		s.parserOff = true
		s.changes = append(s.changes, change{"tool_choice_none",
			`some tools are sent with tool_choice "none", because the backend can make no grammar of their schemas`})
	default:
		s.whyInPrompt = "because the backend can make no grammar of their schemas"
	}
	if t.options.Forced { // the first attempt has tried the tools, so a new refusal is about the proxy's own schema
		s.fields = suspects
	}
}

// avoidStream asks for the whole reply at once where tools are refused in a stream. The client still gets a stream.
func (t *transmission) avoidStream(s *shapedRequest) {
	if s.Stream && t.sendsTools(s) && !t.mayUse(s, streamedTools) {
		s.Request = unstreamed(s.Request)
		s.changes = append(s.changes, change{"unstreamed",
			"replies come whole, because the backend refuses tools in a stream; a newer version of it may not"})
	}
}

func unstreamed(r *chat.Request) *chat.Request {
	r = r.Set("stream", "false").Delete("stream_options")
	r.Stream = false
	return r
}

// showExamples gives the model the tools as signatures and example turns, under their grammar where the server takes one.
func (t *transmission) showExamples(s *shapedRequest) {
	hasOwnForm := t.options.Forced || s.JSONFormat || s.Get("[grammar,json_schema].0").Exists()
	wantsGrammar := !hasOwnForm && s.WantsCalls() && t.profile.Kind.Quirks().TakesGrammar
	s.Request, s.dialect = prompt.WithExamples(s.Request, t.Examples.Instruction, t.Examples.Turns), prompt.ExampleDialect
	s.changes = append(s.changes, change{name: "tools_in_prompt"}, change{name: "examples"})
	if wantsGrammar && t.mayUse(s, exampleGrammar) {
		s.Request = s.Set("grammar", chat.Quote(t.Examples.Grammar))
		s.changes = append(s.changes, change{name: "grammar"})
	}
}

// askForUsage prepares the check for a swallowed call, if the server's own parser gets to see the reply.
func (t *transmission) askForUsage(s *shapedRequest) {
	bypassesParser := s.parserOff || s.rawRoute || t.options.Forced || t.profile.Support == backend.NeedsParser
	if bypassesParser || !s.WantsCalls() || s.Choices > 1 {
		return
	}
	usageComes := s.IncludeUsage || !s.Stream
	s.countsTokens = usageComes || t.profile.Kind.Quirks().Swallows
	if s.countsTokens && !usageComes {
		s.Request, s.hidesUsage = s.Set("stream_options.include_usage", "true"), true
	}
}

// toolsInPrompt says why the tools have to go into the prompt, or returns "" if they need not.
func (t *transmission) toolsInPrompt(s *shapedRequest) (why string) {
	switch p := t.profile; {
	case t.sender.Tools == ToolsPrompt:
		return "as configured"
	case p.Support == backend.Refused:
		return "because the backend refuses them for this model"
	case p.Support == backend.Dropped:
		return "because the backend's template leaves them out"
	case s.whyInPrompt != "":
		return s.whyInPrompt
	case s.parserOff && p.Support == backend.Native && !p.Kind.Quirks().NoneStopsParser:
		return "to get a reply that the backend's own parser lost"
	}
	return ""
}

// adapt gives the tools and the history the form that the server and its template take.
func (t *transmission) adapt(s *shapedRequest) {
	hasTools, quirks := len(s.Tools) > 0, t.profile.Kind.Quirks()
	if s.parserOff && hasTools && quirks.NoneStopsParser {
		s.Request = s.Set("tool_choice", `"none"`)
		if t.options.Unparsed { // under gpt-oss's template the parser stays on even so, and only an unstreamed reply survives it
			s.Request = unstreamed(s.Request)
		}
	}
	if t.sender.Tools == ToolsNative {
		return
	}
	set, why := t.profile.Fixes|quirks.Fixes, t.toolsInPrompt(s)
	if s.Native != nil { // Ollama's own route has a name of its own for reasoning
		set &^= prompt.ReasoningField
	}
	if why != "" && (hasTools || len(s.CalledTools()) > 0) || t.losesCalls(s) {
		set |= prompt.ForToolless
	}
	r, made := prompt.Apply(s.Request, set&^prompt.NoSystem)
	switch {
	case hasTools && why != "":
		r, s.dialect = prompt.WithTools(r), prompt.Dialect
		s.changes = append(s.changes, change{"tools_in_prompt", "the tools are put in the prompt, " + why})
		made &^= prompt.NullContent | prompt.BrokenArguments // both vanish in the plain history
	case hasTools && t.profile.Support == backend.NeedsParser:
		r = backend.WithoutParser(r)
		s.changes = append(s.changes, change{"tool_choice_none",
			`the tools are sent with tool_choice "none" and special tokens kept, because this vLLM has no tool parser`})
	}
	r, last := prompt.Apply(r, set&prompt.NoSystem)
	for fix := range (made | last).All() {
		s.changes = append(s.changes, change{fix.Name, fix.Explanation + ", because the backend needs that"})
	}
	s.Request = r
}
