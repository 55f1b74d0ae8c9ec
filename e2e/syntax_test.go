//go:build e2e

package e2e_test

import (
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// invented is a syntax that no dialect has.
type invented struct {
	calls                 string   // Jinja for the list m.tool_calls
	thinkOpen, thinkClose string   // around the reasoning
	written               []string // a call for Tokyo, as the model's tokens
}

const comma = "{{ '' if loop.last else ', ' }}"

func eachCall(jinja string) string {
	return "{% for c in m.tool_calls %}{% set name = c.function.name %}{% set arguments = c.function.arguments %}" +
		jinja + "{% endfor %}"
}

func eachArgument(jinja string) string {
	return "{% for key, value in arguments | items %}" + jinja + "{% endfor %}"
}

// inventedSyntaxes has one of each shape, under the words with which diagnose describes it.
var inventedSyntaxes = map[string]invented{
	"one JSON value": {
		"«work»[" + eachCall(`{"verb": "{{ name }}", "given": {{ arguments | tojson }}}`+comma) + "]«/work»",
		"«muse»",
		"«/muse»",
		[]string{"«work»", `[{"verb": "get_weather", `, `"given": {"location": "Tokyo"}}]`, "«/work»"},
	},
	"a name and then JSON": {
		eachCall("@@use {{ name }} @@args {{ arguments | tojson }} @@end"), "@@hmm ", " @@done ",
		[]string{"@@use", " get_weather", " @@args ", `{"location": "Tokyo"}`, " @@end"},
	},
	"tags with attributes": {
		eachCall(
			`<act:do verb="{{ name }}" ref="{{ c.id }}">` + eachArgument(`<act:with slot="{{ key }}">{{ value }}</act:with>`) +
				"</act:do>",
		),
		"<act:plan>",
		"</act:plan>",
		[]string{`<act:do verb="get_weather" ref="r1">`, `<act:with slot="location">`, "Tokyo", "</act:with>", "</act:do>"},
	},
	"pairs of tags": {
		eachCall("[[go]]{{ name }}" + eachArgument("[[k]]{{ key }}[[/k]][[v]]{{ value }}[[/v]]") + "[[/go]]"),
		"[[idea]]", "[[/idea]]",
		[]string{"[[go]]", "get_weather", "[[k]]location[[/k]]", "[[v]]Tokyo[[/v]]", "[[/go]]"},
	},
	"a Python call": {
		eachCall("<|exec|>{{ name }}(" + eachArgument("{{ key }}={{ value | tojson }}"+comma) + ")<|/exec|>"),
		"<|mull|>",
		"<|/mull|>",
		[]string{"<|exec|>", `get_weather(location="Tokyo")`, "<|/exec|>"},
	},
}

// template returns the chat template, whose prompt ends with opening.
func (s invented) template(opening string) string {
	return "{% if tools %}<|im_start|>system\n{{ tools | tojson }}<|im_end|>\n{% endif %}" +
		"{% for m in messages %}<|im_start|>{{ m.role + '\\n' }}" +
		"{% if m.reasoning_content %}" + s.thinkOpen + "{{ m.reasoning_content }}" + s.thinkClose + "{% endif %}" +
		"{{ m.content or '' }}{% if m.tool_calls %}" + s.calls + "{% endif %}<|im_end|>\n{% endfor %}" +
		"{% if add_generation_prompt %}<|im_start|>assistant\n" + opening + "{% endif %}"
}

// reply returns the tokens of a turn that thinks, says "One moment." and calls.
func (s invented) reply() []string {
	return append([]string{s.thinkOpen, "Need the weather.", s.thinkClose, "One moment."}, s.written...)
}

// expectDerived checks that the backend alone leaks the turn, and that a proxy which knows nothing yet reads it.
func expectDerived(t *testing.T, url string) {
	t.Helper()
	if raw := newAgent(url, false).mustTurn(t); len(raw.Calls) > 0 || !strings.Contains(raw.Text, "get_weather") {
		t.Fatalf("the backend alone gave %+v, want the call in the text", raw)
	}
	bothWays(t, func(t *testing.T, streamed bool) {
		newAgent(rig.Proxy(t, url, "--retries", "0").URL, streamed).expect(t, callingAfter("One moment."))
	})
}

func TestInventedTemplates(t *testing.T) {
	for shape, syntax := range inventedSyntaxes {
		t.Run(shape, func(t *testing.T) {
			script := rig.Script{Pieces: syntax.reply(), Template: rig.WriteFile(t, "invented.jinja", syntax.template(""))}
			backend := rig.Llama(t, script.Write(t), "--skip-chat-parsing")
			expectDerived(t, backend.URL)

			got, report := diagnose(t, backend, "--quick")
			described := report.Get("template_syntax").Str
			if got.Verdict != "leak" || got.Dialect != "template" || !got.ProxyFixes ||
				!strings.Contains(described, shape) || !strings.Contains(described, strings.TrimSpace(syntax.thinkClose)) {
				t.Errorf("diagnose gives %+v and the syntax %q", got, described)
			}
		})
	}
}

func TestAnInventedBlockThatThePromptOpens(t *testing.T) {
	syntax := inventedSyntaxes["pairs of tags"]
	script := rig.Script{
		Pieces:   syntax.reply()[1:],
		Template: rig.WriteFile(t, "invented.jinja", syntax.template(syntax.thinkOpen)),
	}
	expectDerived(t, rig.Llama(t, script.Write(t), "--skip-chat-parsing").URL)
}

// Ollama's own parser takes a call in any markers, so this shows only that its rendering can be read.
func TestSyntaxIsDerivedOnOllama(t *testing.T) {
	const template = `TEMPLATE """{{ if .Tools }}<|im_start|>system
{{ .Tools }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ if .Thinking }}@@hmm {{ .Thinking }} @@done {{ end }}{{ .Content }}` +
		`{{ range .ToolCalls }}@@use {{ .Function.Name }} @@args {{ .Function.Arguments }} @@end{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""`
	script := rig.Script{Pieces: inventedSyntaxes["a name and then JSON"].reply()}
	_, report := diagnose(t, rig.Ollama(t, script.Write(t), template), "--quick")
	const want = "calls as a name and then JSON: @@use NAME @@args {...} @@end; reasoning between @@hmm and @@done"
	if got := report.Get("template_syntax").Str; got != want {
		t.Errorf("the syntax is %q", got)
	}
}
