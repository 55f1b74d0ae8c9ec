package parsers_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/parsers"
)

const spokenProse = "Sure, I can help with that. The forecast for tomorrow calls for light rain after four, " +
	"so take a coat.\nIf the café is closed, there is a bakery (about 200 m away) " +
	"that stays open until six! Anything else?\n\n"

func discard(parsers.Event) {}

// BenchmarkProseToken streams prose in 4-byte pieces, with tools offered.
func BenchmarkProseToken(b *testing.B) {
	text := []byte(strings.Repeat(spokenProse, 4))
	s := parsers.NewScanner(offered(), discard)
	defer s.Close(parsers.Stopped)
	b.ReportAllocs()
	at := 0
	for b.Loop() {
		s.Write(parsers.Content, text[at:at+4])
		if at += 4; at == len(text) {
			at = 0
		}
	}
}

// BenchmarkFirstToken is the whole life of a scanner that sees one word.
func BenchmarkFirstToken(b *testing.B) {
	token := []byte(" Sure")
	b.ReportAllocs()
	for b.Loop() {
		s := parsers.NewScanner(offered(), discard)
		s.Write(parsers.Content, token)
		s.Close(parsers.Stopped)
	}
}

func stream(b *testing.B, reply []byte, wantCalls int) {
	b.Helper()
	b.SetBytes(int64(len(reply)))
	b.ReportAllocs()
	for b.Loop() {
		calls := 0
		s := parsers.NewScanner(offered(), func(e parsers.Event) {
			if e.Kind == parsers.Called {
				calls++
			}
		})
		for at := 0; at < len(reply); at += 4 {
			s.Write(parsers.Content, reply[at:min(at+4, len(reply))])
		}
		if s.Close(parsers.Stopped); wantCalls >= 0 && calls != wantCalls {
			b.Fatalf("%d calls", calls)
		}
	}
}

func BenchmarkSmallCall(b *testing.B) {
	stream(b, []byte(`<tool_call>{"name": "get_weather", "arguments": {"location": "Oslo"}}</tool_call>`), 1)
}

// BenchmarkLargeArgument streams source code as one argument, in 4-byte pieces.
func BenchmarkLargeArgument(b *testing.B) {
	const code = "\tif len(items) < limit {\n" +
		"\t\treturn fmt.Errorf(\"only %d of the expected items have arrived\", len(items))\n\t}\n"
	for _, r := range []renderer{renderers[2], renderers[5], renderers[9]} {
		for _, megabytes := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%dMB", r.dialect, megabytes), func(b *testing.B) {
				content := strings.Repeat(code, megabytes*1e6/len(code))
				stream(b, []byte(r.write([]call{{"write_file", object{{"path", "a.go"}, {"content", content}}}})), 1)
			})
		}
	}
}

// hostile are texts that, repeated, invite a reader to go over the same bytes again. Each is a start and a unit.
var hostile = map[string][2]string{
	"openers":         {"", "<tool_call>"},
	"open strings":    {"<think>", `<tool_call>{"name": "stop", "arguments": {"a": "`},
	"open values":     {"", "<function=set_timer><parameter=label>x</function>\n"},
	"open delimiters": {"", `<|tool_call>call:set_timer{label:<escape>x}<tool_call|>`},
	"open lists":      {"Hi\n", `[{"name": "stop", "arguments": {}},` + "\n"},
	"open residues":   {"", `call:set_timer{label:"x} `},
	"parked calls":    {"Hi\n", "stop()\n"},
	"fences":          {"", "```\nstop()\n```\n"},
	"brackets":        {"", "[\n"},
	"inline code":     {"`", "<tool_call> `` "},
	"end tokens":      {"Hi", "</s>"},
	"white space":     {"<tool_call>", " "},
	"keys":            {`<tool_call>{"name": "set_timer", "arguments": {`, `"a": 1, `},
	"positional":      {"<tool_call>set_timer(", "1, "},
	"quotes":          {`<tool_call>{"name": "set_timer", "arguments": {"label": "`, `a "b" `},
	"words":           {`<tool_call>{"name": "set_timer", "arguments": {"label": `, "a "},
	"drafts":          {"<think>", `<tool_call>stop</tool_call>`},
	"opening calls":   {"", "stop()\n"},
	"examples":        {"", "See:\n\n<tool_call>stop</tool_call>\n\n"},
	"steps":           {"", "See:\n\n<tool_call>stop</tool_call>\n\nNow:\n<tool_call>get_time</tool_call>\n\n"},
	"tags as words":   {"", "<think> opens it\n"},
	"broken examples": {"", "Or [TOOL_CALLS]{? "},
	"tokens as words": {"", "a <eos> "},
	"list items":      {"<function=create_event>", "<parameter=guests>a</parameter>"},
	"headers":         {"", "<|channel|>"},
}

// BenchmarkHostile shows that time is linear: each text has the same rate at both sizes.
func BenchmarkHostile(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(hostile)) {
		start, unit := hostile[name][0], []byte(hostile[name][1])
		for _, size := range []int{200e3, 2e6} {
			b.Run(fmt.Sprintf("%s/%dkB", name, size/1e3), func(b *testing.B) {
				stream(b, append([]byte(start), bytes.Repeat(unit, size/len(unit))...), -1)
			})
		}
	}
}
