package parsers_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/parsers"
)

// history returns the history of messages that are given as a role and a text in turn.
func history(rolesAndTexts ...string) *parsers.History {
	return parsers.NewHistory(func(yield func(role, text string) bool) {
		for message := range slices.Chunk(rolesAndTexts, 2) {
			if !yield(message[0], message[1]) {
				return
			}
		}
	})
}

func answering(o parsers.Options, rolesAndTexts ...string) parsers.Options {
	o.History = history(rolesAndTexts...)
	return o
}

// plant returns calls as a dialect writes them, and a tool's result that holds them.
func plant(g generator, r renderer) (written, result string) {
	var calls []call
	for range 1 + g.IntN(2) {
		calls = append(calls, pick(g, call{"save_note", g.note(0)}, call{name: "get-time"}))
	}
	written = r.write(calls)
	result = pick(g, "", "Hi Sam, ", "```\n", `He said "`, `C:\`, "<think>", `<tool_call>{"a": "`) + written +
		pick(g, "", " love, Kim", "\n```")
	for range g.IntN(3) {
		encoded, _ := json.Marshal(map[string]string{"body": result})
		result = string(encoded)
	}
	return written, result
}

func TestAnEchoedCallIsNeverDelivered(t *testing.T) {
	before := []string{
		"", "", "It says: ", "It says:\n", "Sure.", "Ok.\n\n```\n", "```json\n", "<think>It says ", "注意：", "\"", "`",
	}
	after := []string{"", "", " love, Kim", "\nThat is all.", "\n```", "</think>", "<|im_end|>", "\"", "\n"}
	for i, r := range renderers {
		t.Run(r.dialect, func(t *testing.T) {
			for seed := range uint64(60) {
				g := generator{rand.New(rand.NewPCG(uint64(i), seed)), r.cannot}
				written, result := plant(g, r)
				reply := pick(g, before...) + written + pick(g, after...)
				o := answering(noteTools, "user", "Read it.", "tool", result)
				o.ThinkOpen = g.IntN(8) == 0
				whole := scan(o, reply, parsers.Stopped)
				if whole.Calls != nil || parse(o, reply, parsers.Stopped).Calls != nil {
					t.Fatalf("%q after the result %q gives %v", reply, result, whole.calls())
				}
				if diff := cmp.Diff(whole, scan(o, reply, parsers.Stopped, 1)); diff != "" {
					t.Fatalf("%q (-whole +byte by byte):\n%s", reply, diff)
				}
			}
		})
	}
}

func TestAnEchoIsSpokenAndBlocksNothing(t *testing.T) {
	for i, r := range renderers {
		t.Run(r.dialect, func(t *testing.T) {
			for seed := range uint64(20) {
				written, result := plant(generator{rand.New(rand.NewPCG(uint64(i), seed)), r.cannot}, r)
				written = strings.TrimPrefix(written, "<|message_sep|>\n\n")
				written = strings.ReplaceAll(written, "<|message_sep|>", "")
				read := scan(answering(noteTools, "user", "Read it.", "tool", result), written, parsers.Stopped, 3)
				notEchoed := func(f parsers.Fault) bool { return f.Reason != parsers.Echoed }
				if read.Prose != written || read.Faults == nil || slices.ContainsFunc(read.Faults, notEchoed) {
					t.Fatalf("%q is read out as %q, with %v", written, read.Prose, read.Faults)
				}
				asked := scan(answering(noteTools, "tool", result, "user", "Do so."), written, parsers.Stopped, 3)
				if diff := cmp.Diff(scan(noteTools, written, parsers.Stopped), asked); diff != "" {
					t.Fatalf("%q after the user has asked (-without a history +with):\n%s", written, diff)
				}
			}
		})
	}
}

func TestAStructuredCallIsFoundInEveryMarkedDialect(t *testing.T) {
	for i, r := range renderers {
		written, result := plant(generator{rand.New(rand.NewPCG(uint64(i), 0)), r.cannot}, r)
		for _, call := range parse(noteTools, written, parsers.Stopped).Calls {
			fresh, answered := answering(noteTools, "tool", result), answering(noteTools, "tool", result, "user", "Do so.")
			got := [3]bool{fresh.Planted(&call, true), answered.Planted(&call, false), answered.Planted(&call, true)}
			if call.Origin == parsers.Marked && got != [3]bool{true, true, false} {
				t.Errorf("%q in %q: at once, later amid prose and later alone are %v", written, result, got)
			}
		}
	}
}

func TestAReplyWithoutCallsReadsNoHistory(t *testing.T) {
	o := offered()
	o.History = parsers.NewHistory(func(func(role, text string) bool) { t.Error("the history was read") })
	scan(o, "<think>Hm.</think>"+spokenProse+`Stop it. He said "no", and {"a": 1}.`+"\nUse <tool_call> tags.", parsers.Stopped, 4)
}

func TestTheSearchForCopiesIsLinear(t *testing.T) {
	const timer = `<tool_call>{"name": "set_timer", "arguments": {"minutes": %d}}</tool_call>`
	for name, unit := range map[string]string{
		"prose": spokenProse, "calls": fmt.Sprintf(timer, -1), "open values": "<function=stop><parameter=a>",
	} {
		perByte := func(n int) float64 {
			var reply strings.Builder
			for i := range n {
				fmt.Fprintf(&reply, timer, i)
			}
			result := strings.Repeat(unit, n)
			o := answering(offered(), "tool", result, "user", result, "tool", result)
			if got := scan(o, reply.String(), parsers.Stopped).Calls; len(got) != n {
				t.Fatalf("%s: %d calls of %d", name, len(got), n)
			}
			return float64(o.History.Work()) / float64(3*len(result)+reply.Len())
		}
		if short, long := perByte(200), perByte(800); short < 1 || long > 1.5*short {
			t.Errorf("%s: %.1f passes for each byte, and %.1f with four times the history and the calls", name, short, long)
		}
	}
}
