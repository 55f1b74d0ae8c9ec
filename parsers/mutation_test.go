package parsers_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/parsers"
)

var mutants = flag.Int("mutants", 400, "how many changed calls TestOneChangedByte makes in each dialect")

var eventTools = parsers.Options{Tools: parsers.NewToolset([]parsers.Tool{
	{Name: "plan_event", Parameters: []byte(`{"type": "object", "properties": {
		"title": {"type": "string"}, "notes": {"type": "string"}, "seats": {"type": "integer"},
		"public": {"type": "boolean"}, "guests": {"type": "array", "items": {"type": "string"}},
		"when": {"type": "object", "properties": {"date": {"type": "string"}, "hour": {"type": "number"}}}}}`)},
})}

// strippedGemma are the forms whose strings have no delimiters.
var strippedGemma = []renderer{
	{dialect: "gemma4-residue", write: each("%s", "", "call:%s%s", in(gemmaSyntax("")))},
	{dialect: "gemma4-undelimited", write: each("%s", "", "<|tool_call>call:%s%s<tool_call|>", in(gemmaSyntax("")))},
}

func (g generator) event() object {
	text := func() string {
		return pick(g, "Tea", "Room 4", "a {b} c", "f(x) = [1]", `say "hi" twice`, "it's late", "one\ntwo", "x < y", "phở")
	}
	when := object{{"date", "2031-03-09"}, {"hour", json.Number("9.5")}}
	event := object{
		{"title", text()}, {"notes", text()}, {"seats", json.Number("120")}, {"public", g.IntN(2) == 0},
		{"guests", []any{"Ida", "Raj Rao"}}, {"when", when},
	}
	g.Shuffle(len(event), func(i, j int) { event[i], event[j] = event[j], event[i] })
	return event[:2+g.IntN(3)]
}

// mutate deletes, doubles or inserts one byte, and returns the positions between which the text has changed.
func (g generator) mutate(text string) (changed string, from, to int) {
	const inserted = "\"'{}[](),:=<>/\\|# \nx7"
	at := g.IntN(len(text))
	switch g.IntN(4) {
	case 0:
		return text[:at] + text[at+1:], at, at + 1
	case 1:
		return text[:at+1] + text[at:], at, at + 1
	}
	return text[:at] + string(inserted[g.IntN(len(inserted))]) + text[at:], at, at
}

// touched reports whether a change falls in the text of the i-th argument: its key, its value or their delimiters.
func touched(write func(object) string, arguments object, i, from, to int) bool {
	whole, empty := write(arguments), write(nil)
	prefix, suffix := 0, 0
	for prefix < len(empty) && whole[prefix] == empty[prefix] {
		prefix++
	}
	for suffix < len(empty)-prefix && whole[len(whole)-1-suffix] == empty[len(empty)-1-suffix] {
		suffix++
	}
	// Each argument begins as far before its key as the first does.
	start := func(i int) int {
		return prefix + strings.Index(whole, arguments[i].key) - strings.Index(whole, arguments[0].key)
	}
	end := len(whole) - suffix
	if i+1 < len(arguments) {
		end = start(i + 1)
	}
	return to >= start(i)-1 && from <= end
}

// checkMutants holds that the arguments which a change does not touch arrive exactly, or no call does.
func checkMutants(t *testing.T, seed uint64, write func(object) string, read func(string) []parsers.Call) {
	t.Helper()
	g := generator{Rand: rand.New(rand.NewPCG(seed, 2))}
	delivered, failures := 0, 0
	for range *mutants {
		arguments := g.event()
		changed, from, to := g.mutate(write(arguments))
		for _, got := range read(changed) {
			if !got.Offered {
				continue // the change is in the name
			}
			delivered++
			for i, m := range arguments {
				want := gjson.Get(jsonSyntax.write(object{m}), m.key+"|@ugly").Raw
				if gjson.Get(got.Arguments, m.key+"|@ugly").Raw != want && !touched(write, arguments, i, from, to) {
					t.Errorf("%q gives %s, where %s should be %s", changed, got.Arguments, m.key, want)
					failures++
					break
				}
			}
		}
		if failures > 2 {
			return
		}
	}
	if delivered < *mutants/20 {
		t.Errorf("only %d calls arrived, which shows too little", delivered)
	}
}

func TestOneChangedByte(t *testing.T) {
	for i, r := range slices.Concat(renderers, strippedGemma) {
		t.Run(r.dialect, func(t *testing.T) {
			write := func(arguments object) string { return r.write([]call{{"plan_event", arguments}}) }
			checkMutants(t, uint64(i), write, func(reply string) []parsers.Call {
				return parse(eventTools, reply, parsers.Stopped).Calls
			})
		})
	}
	for i, s := range []syntax{jsonSyntax, pythonSyntax} {
		t.Run(fmt.Sprint("structured-", i), func(t *testing.T) {
			checkMutants(t, uint64(i), in(s), func(arguments string) []parsers.Call {
				call, fault := eventTools.Tools.Mend("plan_event", arguments, parsers.Stopped)
				if fault != nil {
					return nil
				}
				return []parsers.Call{*call}
			})
		})
	}
}

func TestACallThatIsCutOffSaysSo(t *testing.T) {
	arguments := object{{"title", "Tea"}, {"when", object{{"hour", json.Number("9")}}}}
	for _, r := range renderers {
		reply := r.write([]call{{"plan_event", arguments}})
		for n := strings.Index(reply, "plan_event") + len("plan_event"); n < len(reply); n++ {
			for _, fault := range parse(eventTools, reply[:n], parsers.Cut).Faults {
				if fault.Reason != parsers.CutOff {
					t.Errorf("%q is %s", reply[:n], fault.Reason)
				}
			}
		}
	}
}
