package send

import (
	"strconv"
	"strings"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// keepLateSystem moves later system messages to where every template shows them. A client of Chat Completions keeps its own
// bytes wherever they work.
func (t *transmission) keepLateSystem(s *shapedRequest) {
	if !prompt.HasLateSystem(s.Request) {
		return
	}
	if !s.Translated {
		areJoined := t.profile.Fixes&(prompt.OneSystem|prompt.PlainHistory|prompt.NoSystem) != 0 ||
			len(s.Tools) > 0 && (t.Examples != nil || t.toolsInPrompt(s) != "")
		if t.sender.Tools == ToolsNative || areJoined || t.model.ShowsLateSystem(t.ctx, s.Request) {
			return
		}
	}
	var made prompt.Fixes
	s.Request, made = prompt.Apply(s.Request, prompt.LateSystem)
	for fix := range made.All() {
		s.changes = append(s.changes, change{fix.Name, fix.Explanation + ", because the template may leave them out"})
	}
}

// losesCalls reports whether the history has calls that the template would leave out, so that their results come from nowhere.
func (t *transmission) losesCalls(s *shapedRequest) bool {
	if t.profile.Kind != backend.LlamaCpp {
		return false
	}
	// This is the end of "tool_call_id". CalledTools would parse the whole history, on every turn of a tool loop.
	hasResults := strings.Contains(s.Messages, `_call_id"`)
	return hasResults && t.model.DropsCalls(t.ctx, s.Request)
}

// goodValues holds a value that any server with the field takes. Only with such a one can a refusal be remembered, since the
// client's own may be what was refused.
var goodValues = map[string]string{
	"top_k": "40", "min_p": "0.05", "typical_p": "1", "repeat_penalty": "1", "repeat_last_n": "64",
	"mirostat": "0", "mirostat_tau": "5", "mirostat_eta": "0.1", "chat_template_kwargs": "{}",
	"user": `"a"`, "safety_identifier": `"a"`, "prompt_cache_key": `"a"`, "service_tier": `"auto"`,
	"thinking_budget_tokens": "1", "thinking_token_budget": "1",
}

// passedField is one that a client of another protocol sent. A server that does not know it names it in its refusal.
func passedField(name string) field {
	f := field{vague: true, absence: "field_left_out", OptionalField: backend.OptionalField{
		Key:       "field " + name,
		RefusedBy: func(err error) bool { return backend.RefusesForm(err) && backend.RefusesField(err, name) },
	}}
	if value, known := goodValues[name]; known {
		f.Sample = func(r *chat.Request) *chat.Request { return r.Set(name, value) }
	}
	return f
}

// passFields leaves out what a translation has handed on and the server refuses.
func (t *transmission) passFields(s *shapedRequest) {
	for _, name := range s.Passed {
		// To go on without these would share a tenant's cache with others, or skip a check that the client relies on.
		isVital := name == "cache_salt" || name == "moderation"
		if !isVital && !t.mayUse(s, passedField(name)) {
			s.Request = s.Delete(name)
		}
	}
}

// limitThinking gives the server the client's budget for reasoning, if it has such a field.
func (t *transmission) limitThinking(s *shapedRequest) {
	quirks := t.profile.Kind.Quirks()
	name := quirks.ThinkingBudget
	if s.ThinkingBudget <= 0 || name == "" {
		return
	}
	f := passedField(name)
	if quirks.RefusesBudgetLate && !t.model.TakesField(t.ctx, s.Request, name, goodValues[name]) {
		s.changes = append(s.changes, change{name: f.absence})
	} else if t.mayUse(s, f) {
		s.Request = s.Set(name, strconv.FormatInt(s.ThinkingBudget, 10))
	}
}

// switchThinkingOn serves templates that think only when told to. Ollama has no such switch, and thinks wherever it can.
func (t *transmission) switchThinkingOn(s *shapedRequest) {
	on := t.profile.Kind.Quirks().ThinkingOff
	if len(on.Members) == 0 {
		return
	}
	on.Value = "true"
	f := thinkingOff(on)
	f.Key = "thinking on"
	if t.mayUse(s, f) {
		s.Request = s.WithSwitch(on)
	}
}
