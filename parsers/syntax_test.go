package parsers_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/parsers"
)

// chatTemplate renders a conversation as a server would.
type chatTemplate struct {
	write                 func([]call) string
	thinkOpen, thinkClose string
	turnEnd               string // <|im_end|> if empty
	opensThought          bool   // the prompt ends with thinkOpen
	oneCall, needsResults bool   // it refuses other conversations
	renderings            *int
}

func valueOf(v gjson.Result) any {
	switch {
	case v.IsObject():
		members := object{}
		v.ForEach(func(key, value gjson.Result) bool {
			members = append(members, member{key.Str, valueOf(value)})
			return true
		})
		return members
	case v.Type == gjson.Number:
		return json.Number(v.Raw)
	}
	return v.Str
}

func (t chatTemplate) turn(thought, prose string, calls []call) (text string) {
	if thought != "" && t.thinkOpen != "" {
		text = t.thinkOpen + thought + t.thinkClose
	}
	if text += prose; len(calls) > 0 {
		text += t.write(calls)
	}
	return text
}

func (t chatTemplate) render(request string) (string, error) {
	if t.renderings != nil {
		*t.renderings++
	}
	header := "<|im_start|>%s\n"
	if t.turnEnd != "" {
		header = "\n### %s:\n"
	}
	end := cmp.Or(t.turnEnd, "<|im_end|>\n")
	prompt := fmt.Sprintf(header, "system") + gjson.Get(request, "tools").Raw + end
	var calls []call
	for _, m := range gjson.Get(request, "messages").Array() {
		if t.needsResults && calls != nil && m.Get("role").Str == "user" {
			return "", errors.New("a call lacks its result")
		}
		calls = nil
		for _, f := range m.Get("tool_calls.#.function").Array() {
			calls = append(calls, call{f.Get("name").Str, valueOf(gjson.Parse(f.Get("arguments").Str)).(object)})
		}
		if t.oneCall && len(calls) > 1 {
			return "", errors.New("one call at a time")
		}
		prompt += fmt.Sprintf(header, m.Get("role").Str)
		prompt += t.turn(m.Get("reasoning_content").Str, m.Get("content").Str, calls) + end
	}
	prompt += fmt.Sprintf(header, "assistant")
	if t.opensThought {
		prompt += t.thinkOpen
	}
	return prompt, nil
}

func (t chatTemplate) options(tb testing.TB, o parsers.Options) parsers.Options {
	tb.Helper()
	var err error
	o.Syntax, err = parsers.DeriveSyntax(t.render)
	if o.Syntax == nil {
		tb.Fatalf(
			"nothing is derived from %q (%q, %v): %v",
			t.turn("Hm.", "Hi.", []call{{"f", object{{"a", "x"}, {"b", "y"}}}, {name: "g"}}),
			t.turnEnd,
			t.needsResults,
			err,
		)
	}
	return o
}

// invent returns a template of one of the five shapes with random markers.
func invent(g generator, shape int) chatTemplate {
	brackets := pick(g, [3]string{"@@", "", "@@/"}, [3]string{"<|", "|>", "<|/"}, [3]string{"«", "»", "«/"},
		[3]string{"[[", "]]", "[[/"}, [3]string{"<x:", ">", "</x:"}, [3]string{"§", "§", "§-"}, [3]string{"⟦", "⟧", "⟦~"})
	space := pick(g, "", " ", "\n")
	if brackets[1] == "" {
		space = pick(g, " ", "\n")
	}
	count := 0
	markers := func() (open, closer string) {
		count++
		word := []byte{'a' + byte(count)}
		for range 2 + g.IntN(6) {
			word = append(word, 'a'+byte(g.IntN(26)))
		}
		return brackets[0] + string(word) + brackets[1], brackets[2] + string(word) + brackets[1]
	}
	open, closer := markers()
	sectionOpen, sectionClose := markers()
	keyOpen, keyClose := markers()
	valueOpen, valueClose := markers()
	all := pick(g, "%s", "\n%s", sectionOpen+space+"%s"+space+sectionClose)
	separator, around := pick(g, space, "\n"), func(body string) string { return open + space + body + space + closer }
	t := chatTemplate{turnEnd: pick(g, "", "", "<|fin|>"), needsResults: g.IntN(4) == 0}
	switch shape {
	case 0:
		body := pick(g, named, `{"fn": "%s", "with": %s}`, `{"with": %[2]s, "fn": "%[1]s"}`, `{"do": {"what": "%s", "how": %s}}`)
		t.write = pick(g, each(all, separator, around(body), asJSON), each(around("[%s]"), ", ", body, asJSON))
	case 1:
		t.write = each(all, separator, around("%s"+space+keyOpen+space+"%s"), asJSON)
	case 2:
		name := strings.Trim(keyOpen, "@<|>«»[]:§⟦⟧")
		argument := pick(g, "<"+name+` key="%s">%s</`+name+">", "<"+name+"=%s>\n%s\n</"+name+">\n")
		t.write = each(
			all,
			separator,
			"<do_"+name+` id="%s">`+strings.Trim(space, " ")+"%s</do_"+name+">",
			tags(argument, jsonSyntax),
		)
	case 3:
		argument := space + keyOpen + space + "%s" + space + keyClose + space + valueOpen + space + "%s" + space + valueClose
		t.write = each(all, separator, around("%s%s"), tags(argument, jsonSyntax))
	case 4:
		t.write = pick(g, each(all, separator, around("%s(%s)"), keywords(pythonSyntax)),
			each(around("[%s]"), ", ", "%s(%s)", keywords(pythonSyntax)))
	}
	t.thinkOpen, t.thinkClose = markers()
	t.thinkOpen, t.thinkClose = t.thinkOpen+space, space+t.thinkClose+space
	return t
}

func TestInventedTemplatesGiveExactCalls(t *testing.T) {
	compact := jsonSyntax
	compact.comma, compact.colon = ",", ":"
	for shape, name := range []string{"one JSON value", "a name and then JSON", "tags with attributes", "pairs of tags", "a Python call"} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(30) {
				g := generator{Rand: rand.New(rand.NewPCG(uint64(shape), seed))}
				template := invent(g, shape)
				o := template.options(t, noteTools)
				if !strings.Contains(o.Syntax.String(), name) {
					t.Fatalf("it is taken for %s", o.Syntax)
				}
				for range 4 {
					want := sample{thought: pick(g, "", "Note it."), prose: pick(g, "", "One moment. ")}
					var calls []call
					for range 1 + g.IntN(3) {
						c := pick(g, call{"save_note", g.note(0)}, call{"save_note", g.note(0)}, call{name: "get-time"})
						calls, want.calls = append(calls, c), append(want.calls, c.name+compact.write(c.arguments))
					}
					after := pick(g, "", "\nAll done.")
					want.reply = template.turn(want.thought, want.prose, calls) + after
					want.prose = words(want.prose + after)
					checkDerived(t, o, want)
				}
			}
		})
	}
}

func checkDerived(t *testing.T, o parsers.Options, want sample) {
	t.Helper()
	whole := parse(o, want.reply, parsers.Stopped)
	got := sample{want.reply, words(whole.Prose), words(whole.Thought), whole.calls()}
	if diff := gocmp.Diff(want, got, gocmp.AllowUnexported(want)); diff != "" || whole.Faults != nil {
		t.Fatalf("%s\n%q: faults %v (-want +got):\n%s", o.Syntax, want.reply, whole.Faults, diff)
	}
	for _, sizes := range [][]int{{1}, {2, 13, 1, 5}} {
		if diff := gocmp.Diff(whole, scan(o, want.reply, parsers.Stopped, sizes...)); diff != "" {
			t.Fatalf("%q in pieces of %v (-whole +streamed):\n%s", want.reply, sizes, diff)
		}
	}
	for n := len(want.reply) % 23; n < len(want.reply); n += 23 {
		cut := parse(o, want.reply[:n], parsers.Cut).calls()
		if len(cut) > len(want.calls) || !slices.Equal(cut, want.calls[:len(cut)]) {
			t.Fatalf("%q cut after %q gives %v", want.reply, want.reply[:n], cut)
		}
	}
	planted := answering(o, "tool", want.reply)
	if echoed := parse(planted, want.reply, parsers.Stopped); echoed.Calls != nil || !planted.Planted(&whole.Calls[0], true) {
		t.Fatalf("a copy of %q gives %v, or is not found for a structured call", want.reply, echoed.calls())
	}
}

func TestAKnownDialectIsNamedAndCostsOneRendering(t *testing.T) {
	for _, r := range renderers {
		renderings, onOwnLine := 0, func(calls []call) string { return "\n" + r.write(calls) }
		syntax := chatTemplate{write: onOwnLine, renderings: &renderings}.options(t, offered()).Syntax
		if syntax.String() != "calls in the "+r.dialect+" dialect" || renderings > 1 {
			t.Errorf("%s is taken for %q after %d renderings", r.dialect, syntax, renderings)
		}
	}
}

var (
	signs = chatTemplate{
		write: each("%s", " ", "@@use %s @@args %s @@end", asJSON), thinkOpen: "@@hmm ", thinkClose: " @@done ",
	}
	plainWords = chatTemplate{
		write: each("\n%s", "\n", "Run %s(%s) now", keywords(pythonSyntax)), thinkOpen: "Thinking ", thinkClose: "\nAnswer ",
	}
	plainTags = chatTemplate{
		write: each("%s", "\n", `<job id="%s">%s</job>`, tags(`<field id="%s">%s</field>`, jsonSyntax)), oneCall: true,
	}
)

func TestRepliesInADerivedSyntax(t *testing.T) {
	const same = "="
	for _, c := range []struct {
		template           chatTemplate
		reply, prose, want string
	}{
		{signs, "@@use get_time @@args {} @@end", "", "get_time{}"},
		{signs, "@@use dance @@args {} @@end", "", "dance{}"},
		{signs, "Ok.@@use  set_timer\n@@args {'minutes': '7'}", "Ok.", `set_timer{"minutes":7}`},
		{signs, "@@use stop @@args {??? @@end Sorry.", "Sorry.", "unreadable"},
		{signs, `@@use set_light @@args {"room": "hall"}, "on": true} @@end`, "", "unreadable"},
		{signs, `@@use set_timer @@args {"minutes": 1`, "", "cut_off"},
		{signs, "Done.@@end", "Done.", ""},
		{signs, "@@use is how a call begins.", same, ""},
		{signs, `It says "@@use stop @@args {} @@end".`, same, ""},
		{signs, "Hm. @@done Yes.", "Yes.", ""},
		{signs, stopCall, "", "stop{}"},
		{plainWords, "Thinking hard.\nAnswer Sure.\nRun stop() now", "Sure.\n", "stop{}"},
		{plainWords, "Run home. Running is good. Run stop() if you must.\nRun dance() now", same, ""},
		{plainWords, "You could Run stop() now", same, ""},
		{plainWords, "Run stop(or not) now", same, ""},
		{plainWords, "Thinking is hard work.", same, ""},
		{plainWords, "Two things.\nAnswer the door.", same, ""},
		{plainTags, `<job id="build"><field id="dir">src</field></job>`, same, ""},
		{plainTags, `<job id="write_file"><field id="path">a</field><field id="content"><a><field id="path">b</field></a></field></job>`,
			"", `write_file{"path":"a","content":"<a><field id=\"path\">b</field></a>"}`},
	} {
		got := parse(c.template.options(t, offered()), c.reply, parsers.Stopped)
		events := got.calls()
		for _, fault := range got.Faults {
			events = append(events, string(fault.Reason))
		}
		if got.Prose != strings.ReplaceAll(c.prose, same, c.reply) || strings.Join(events, " ") != c.want {
			t.Errorf("%q gives %q and %v", c.reply, got.Prose, events)
		}
	}
	if got := parse(offered(), "@@use get_time @@args {} @@end", parsers.Stopped); got.Calls != nil {
		t.Errorf("another model's syntax gives %v", got.calls())
	}
}

func TestAPromptThatOpensADerivedBlock(t *testing.T) {
	template := signs
	template.opensThought = true
	o := template.options(t, offered())
	prompt, _ := template.render(`{"messages":[{"role":"user","content":"Hi"}]}`)
	o.ThinkOpen = o.Syntax.OpenAtEnd(prompt)
	if got := scan(o, "A greeting. @@done Hello.", parsers.Stopped, 1); got.Prose != "Hello." {
		t.Errorf("%+v", got)
	}
}

func TestWhatDoesNotReadBackIsNotKept(t *testing.T) {
	for name, write := range map[string]func([]call) string{
		"values are lost":    each("%s", "", "@@use %s @@end%.0s", asJSON),
		"values are changed": each("%s", "", "@@use %s @@args %s @@end", func(o object) string { return strings.ToUpper(asJSON(o)) }),
		"no opener":          each("%s", "", "%s => %s;", asJSON),
	} {
		if syntax, _ := parsers.DeriveSyntax(chatTemplate{write: write}.render); syntax != nil {
			t.Errorf("%s: %s", name, syntax)
		}
	}
}

func TestAnEmptyBlockBeforeCallsIsNoPartOfThem(t *testing.T) {
	render := func(request string) (string, error) {
		prompt, err := signs.render(
			strings.ReplaceAll(request, `"content":"Pxrose said.","reasoning_content"`, `"reasoning_content"`),
		)
		return strings.ReplaceAll(prompt, "assistant\n@@use", "assistant\n@@hmm  @@done @@use"), err
	}
	syntax, err := parsers.DeriveSyntax(render)
	if want := signs.options(t, offered()).Syntax.String(); syntax.String() != want {
		t.Errorf("%q, %v; want %q", syntax, err, want)
	}
}

// TestAnyTemplateIsHarmless makes markers of junk. Whatever is derived must read any reply alike in any pieces.
func TestAnyTemplateIsHarmless(t *testing.T) {
	junk := append([]string{"", "", "", "@@a", "go", "«", "<x>", "</x>", "1", "\x01", "\xff", "\n", " "}, awkward[:22]...)
	derived := 0
	for seed := range *splices / 25 {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 2))}
		mark := func() string { return pick(g, junk...) + pick(g, junk...) }
		arguments := pick(g, asJSON, keywords(pythonSyntax), tags(mark()+"%s"+mark()+"%s"+mark(), jsonSyntax))
		template := chatTemplate{
			write:     each(mark()+"%s"+mark(), mark(), pick(g, "", "@@b")+mark()+"%s"+mark()+"%s"+mark(), arguments),
			thinkOpen: pick(g, "", mark()), thinkClose: mark(), turnEnd: pick(g, "", mark()), oneCall: g.IntN(4) == 0,
		}
		o := noteTools
		if o.Syntax, _ = parsers.DeriveSyntax(template.render); o.Syntax == nil {
			continue
		}
		derived++
		for range 8 {
			text := template.turn("Hm.", "Hi.", []call{{"save_note", g.note(1)}, {name: "get-time"}})
			reply := text[:g.IntN(len(text))] + mark() + text[g.IntN(len(text)):]
			end := pick(g, parsers.Stopped, parsers.Cut)
			whole, pieces := scan(o, reply, end), scan(o, reply, end, 1)
			pieces.Torn = whole.Torn
			if diff := gocmp.Diff(whole, pieces); diff != "" {
				t.Fatalf("%s\n%q (-whole +byte by byte):\n%s", o.Syntax, reply, diff)
			}
		}
	}
	if derived == 0 {
		t.Error("no template was of use")
	}
}

func TestWorkIsLinearInADerivedSyntax(t *testing.T) {
	for unit, template := range map[string]chatTemplate{
		`@@use stop @@args {"a": "`: signs, "@@use stop @@args {} x ": signs, "Run stop(": plainWords, "Run stop() no\n": plainWords,
		`<job id="stop"><field id="a">`: plainTags, `<job id="stop"><field id="a"></field> `: plainTags,
	} {
		passes := func(size int) float64 {
			s := parsers.NewScanner(template.options(t, offered()), discard)
			s.Write(parsers.Content, []byte(strings.Repeat(unit, size/len(unit))))
			s.Close(parsers.Stopped)
			return float64(s.Work()) / float64(size)
		}
		if short, long := passes(20_000), passes(80_000); long > 2*short {
			t.Errorf("%q: %.1f passes for each byte, and %.1f of a text four times as long", unit, short, long)
		}
	}
}

func TestACopyInAForeignDialectNeverCounts(t *testing.T) {
	const gemma = "call:stop{}"
	for _, c := range []struct {
		template      chatTemplate
		asked, copied string
		counts        bool
	}{
		{chatTemplate{write: hermes}, "", stopCall, true},
		{chatTemplate{write: hermes}, "", "stop()", true},
		{chatTemplate{write: hermes}, "", gemma, false},
		{chatTemplate{write: renderers[3].write}, "", gemma, true},
		{signs, "", "@@use stop @@args {} @@end", true},
		{signs, "", stopCall, false},
		{signs, "hermes", stopCall, true},
	} {
		o := answering(c.template.options(t, offered()), "tool", c.copied, "user", "Again.")
		o.AskedDialect = c.asked
		if got := parse(o, c.copied, parsers.Stopped); (got.Calls != nil) != c.counts {
			t.Errorf("with %s, %q gives %+v", o.Syntax, c.copied, got)
		}
	}
}

func TestProseCostsNoAllocationInADerivedSyntax(t *testing.T) {
	s := parsers.NewScanner(signs.options(t, offered()), discard)
	defer s.Close(parsers.Stopped)
	text := []byte(spokenProse + `She said "it's me@home", or “'so'”.` + "\n")
	s.Write(parsers.Content, text)
	if n := testing.AllocsPerRun(10, func() {
		for piece := range slices.Chunk(text, 4) {
			s.Write(parsers.Content, piece)
		}
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
