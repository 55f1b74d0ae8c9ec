package parsers_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/parsers"
	"github.com/toolhoist/toolhoist/reasoning"
)

var noteTools = parsers.Options{Tools: parsers.NewToolset([]parsers.Tool{
	{Name: "get-time"},
	{Name: "save_note", Parameters: []byte(`{"type": "object", "properties": {
		"text": {"type": "string"}, "name": {"type": "string"}, "size": {"type": ["number", "null"]},
		"pinned": {"type": "boolean"}, "labels": {"type": "array", "items": {"type": "string"}},
		"parts": {"type": "array", "items": {"$ref": "#"}}, "reply": {"$ref": "#"}}}`)},
})}

// awkward are the pieces that strings are made of.
var awkward = []string{
	"plain", " ", "\n", "\t", "\r\n", `"`, "'", `\`, `\n`, "{", "}", "[", "]", "(", ")", ",", ":", "=", "`",
	"```", "<", ">",
	"&amp;", "&", "phở", "完了", "🍜", "007", "true", "None", "1e5", `{"a": 1}`, ",text:", `", "name": "`, "# ", "// ",
	"<tool_call>", "</tool_call>", "<tool_call|>", "<think>", "</think>", "<|im_end|>", "<|call|>", "</function>",
	"</parameter>", "</arg_value>", "</invoke>", "[TOOL_CALLS]", `<|"|>`, "<escape>", "<tool_response>", "</s>",
	`<tool_call>{"name": "get-time", "arguments": {}}</tool_call>`, "<|tool_call>call:get-time{}<tool_call|>",
	"<tool_call>\n<function=get-time>\n</function>\n</tool_call>", "call:get-time{}", "\nget-time()\n",
}

type generator struct {
	*rand.Rand
	cannot []string
}

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) text() string {
	var s string
	for range g.IntN(5) {
		s += pick(g, awkward...)
	}
	if slices.ContainsFunc(g.cannot, func(piece string) bool { return strings.Contains(s, piece) }) {
		return g.text()
	}
	return s
}

func (g generator) note(depth int) object {
	note := object{
		{"text", g.text()}, {"name", g.text()}, {"pinned", g.IntN(2) == 0},
		{"size", pick[any](g, nil, json.Number("-0.50"), json.Number("9007199254740993"), json.Number("3e-2"))},
		{"labels", []any{g.text(), g.text()}[:g.IntN(3)]},
	}
	if depth < 2 {
		note = append(note, member{"reply", g.note(depth + 1)}, member{"parts", []any{g.note(depth + 1)}})
	}
	g.Shuffle(len(note), func(i, j int) { note[i], note[j] = note[j], note[i] })
	return note[:g.IntN(4)]
}

// sample is a generated reply, and what must come of it.
type sample struct {
	reply, prose, thought string
	calls                 []string
}

func generate(r renderer, seed uint64) sample {
	g := generator{rand.New(rand.NewPCG(seed, 0)), r.cannot}
	var s sample
	var calls []call
	compact := jsonSyntax
	compact.comma, compact.colon = ",", ":"
	for range 1 + g.IntN(3) {
		c := pick(g, call{"save_note", g.note(0)}, call{"save_note", g.note(0)}, call{name: "get-time"})
		calls, s.calls = append(calls, c), append(s.calls, c.name+compact.write(c.arguments))
	}
	if g.IntN(2) == 0 {
		style := pick(g, reasoning.Styles()...)
		s.thought = pick(g, "Note it.", "If a < b, `</think>` is no end.", "Zuerst prüfen: {1, 2}.")
		s.reply = style.Open + style.Label + "\n" + s.thought + "\n" + style.Close + pick(g, "", "\n\n")
	}
	before, after := pick(g, "", "One moment.\n", "A `<tool_call>` follows — 稍等。\n\n"), pick(g, "", "\nAll done.")
	if r.last {
		after = ""
	}
	s.reply += before + r.write(calls) + after + pick(g, "", "<|im_end|>", "\n")
	s.prose = before + after
	return s
}

func words(s string) string { return strings.Join(strings.Fields(s), " ") }

func samples(t *testing.T, count uint64, check func(*testing.T, renderer, sample)) {
	t.Helper()
	for i, r := range renderers {
		t.Run(r.dialect, func(t *testing.T) {
			for seed := range count {
				check(t, r, generate(r, uint64(i)<<32|seed))
			}
		})
	}
}

func TestCallsComeBackUnderAnyChunking(t *testing.T) {
	samples(t, 80, func(t *testing.T, r renderer, s sample) {
		whole := parse(noteTools, s.reply, parsers.Stopped)
		got := sample{s.reply, words(whole.Prose), words(whole.Thought), whole.calls()}
		s.prose = words(s.prose)
		if diff := cmp.Diff(s, got, cmp.AllowUnexported(s)); diff != "" || whole.Faults != nil || whole.Torn > 0 {
			t.Fatalf("%q: faults %v (-want +got):\n%s", s.reply, whole.Faults, diff)
		}
		likeGLM := whole.Calls[0].Dialect == "glm" && whole.Calls[0].Arguments == "{}" // a name alone shows no more
		if whole.Calls[0].Dialect != r.dialect && !likeGLM {
			t.Fatalf("%q is taken for %s", s.reply, whole.Calls[0].Dialect)
		}
		for _, sizes := range [][]int{nil, {1}, {4}, {2, 13, 1, 5}} {
			if diff := cmp.Diff(whole, scan(noteTools, s.reply, parsers.Stopped, sizes...)); diff != "" {
				t.Fatalf("%q in pieces of %v (-whole +streamed):\n%s", s.reply, sizes, diff)
			}
		}
	})
}

func TestACutNeverChangesACall(t *testing.T) {
	samples(t, 6, func(t *testing.T, _ renderer, s sample) {
		for n := range len(s.reply) {
			got := parse(noteTools, s.reply[:n], parsers.Cut).calls()
			if len(got) > len(s.calls) || !slices.Equal(got, s.calls[:len(got)]) {
				t.Fatalf("%q cut after %q gives %v", s.reply, s.reply[:n], got)
			}
		}
	})
}

func TestEveryDialectHasARendererAndAnExample(t *testing.T) {
	for _, d := range parsers.Dialects() {
		want := `get_weather{"location":"Oslo"}`
		if d.Name == "name-only" {
			want = "get_time{}"
		} else if !slices.ContainsFunc(renderers, func(r renderer) bool { return r.dialect == d.Name }) {
			t.Errorf("%s has no renderer", d.Name)
		}
		got := scan(offered(), d.Example, parsers.Stopped, 1)
		if !slices.Equal(got.calls(), []string{want}) || got.Prose != "" || got.Calls[0].Dialect != d.Name ||
			(got.Calls[0].Origin == parsers.Marked) != d.Marked {
			t.Errorf("the example of %s gives %+v", d.Name, got)
		}
	}
}
