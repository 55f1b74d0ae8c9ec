package proxy

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// fragment is a chunk with one piece of set_timer's call. more is further members, each with a comma after it.
func fragment(more, name, arguments string) string {
	return chunk(fmt.Sprintf(`{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}`, more, name, arguments), "null")
}

func TestStructuredCallsArriveOnceAndExactly(t *testing.T) {
	const a, b, name = `"index":0,"id":"a",`, `"index":0,"id":"b",`, "set_timer"
	const first, second = `{"minutes":1}`, `{"minutes":2}`
	one, two := name+first, name+second
	cutOff := chunk("{}", `"length"`) + "data: [DONE]\n\n"
	for title, c := range map[string]struct {
		events []string
		want   outcome
	}{
		"whole in each delta":   {append(slices.Repeat([]string{fragment(a, name, first)}, 3), ending), calls("", one)},
		"whole, with no id":     {append(slices.Repeat([]string{fragment("", name, first)}, 3), ending), calls("", one)},
		"whole again, respelt":  {[]string{fragment(a, name, first), fragment(a, "", `{"minutes": 1e0}`), ending}, calls("", one)},
		"pieces, then whole":    {[]string{fragment(a, name, first[:4]), fragment(a, "", first[4:]), fragment(a, name, first), ending}, calls("", one)},
		"two calls, both again": {append(slices.Repeat([]string{fragment(a, name, first), fragment(b, name, second)}, 2), ending), calls("", one, two)},
		"two ids, equal calls":  {[]string{fragment(a, name, first), fragment(b, name, first), ending}, calls("", one, one)},
		"cumulative":            {[]string{fragment(a, name, first[:2]), fragment(a, name, first[:7]), fragment(a, name, first), ending}, calls("", one)},
		"cumulative, two steps": {[]string{fragment(a, name, first[:11]), fragment(a, "", first), ending}, calls("", one)},
		"cumulative, with a brace": {[]string{fragment(a, "get_weather", `{"location":"x}`), fragment(a, "get_weather", `{"location":"x}y`),
			fragment(a, "get_weather", `{"location":"x}y"}`), ending}, calls("", `get_weather{"location":"x}y"}`)},
		"nested like cumulative": {[]string{fragment(a, "other", `{"a":`), fragment(a, "", `{"a":1}`), fragment(a, "", "}"), ending}, calls("", `other{"a":{"a":1}}`)},
		"nested, and cut off":    {[]string{fragment(a, "other", `{"a":`), fragment(a, "", `{"a":1}`), cutOff}, outcome{Finish: "length"}},
		"two objects":            {[]string{fragment(a, name, first+second), ending}, calls("", one, two)},
		"placeholder, by name":   {[]string{fragment(a, name, "{}"), fragment(a, name, first), ending}, calls("", one)},
		"two placeholders": {[]string{fragment(a, name, "{}"), fragment(`"index":1,`, name, "{}"), fragment(a, "", first),
			fragment(`"index":1,`, "", second), ending}, calls("", one, two)},
		"placeholder, cut off": {[]string{fragment(a, name, "{}"), cutOff}, outcome{Finish: "length"}},
		"placeholder, broken":  {[]string{fragment(a, name, "{}")}, outcome{Error: "backend_broke_off"}},
	} {
		t.Run(title, func(t *testing.T) { proxyFor(t, pushing(c.events...), Backend{}).ask(streamed).is(t, c.want) })
	}
}

func TestStructuredArgumentAfterAnEarlyBraceIsNotLost(t *testing.T) {
	backend := pushing(fragment(`"index":0,`, "set_timer", `{"minutes"`), fragment(`"index":0,`, "", `:1}`),
		fragment(`"index":0,`, "", `, "label": "tea"}`), ending)
	got := proxyFor(t, backend, Backend{}).ask(with(streamed, "tools.1.function.parameters.properties.label", "{}"))
	lacks(t, strings.Join(got.Calls, ""), `set_timer{"minutes":1}`)
}

func TestCustomCallsPassUntouched(t *testing.T) {
	backend := pushing(
		chunk(`{"tool_calls":[{"index":0,"id":"k","type":"custom","custom":{"name":"sql","input":"SELECT "}}]}`, "null"),
		chunk(`{"tool_calls":[{"index":0,"custom":{"input":"\"a\""}}]}`, "null"), ending)
	bothWays(t, with(question, "tools", `[{"type":"custom","custom":{"name":"sql"}}]`), func(t *testing.T, body string) {
		got := proxyFor(t, backend, Backend{Retries: 1}).ask(body)
		contains(t, got.raw, `"id":"k","type":"custom","custom":{"name":"sql","input":"SELECT \"a\""}}`)
		equal(t, "finish", got.Finish, "tool_calls")
	})
}

func TestLoops(t *testing.T) {
	const timer, timerCall = `<tool_call>{"name":"set_timer","arguments":{"minutes":1}}</tool_call>`, `set_timer{"minutes":1}`
	for name, c := range map[string]struct {
		reply   fake.Reply
		want    []string
		dropped int64
	}{
		"32 are meant":        {fake.Reply{Content: strings.Repeat(timer, 32)}, slices.Repeat([]string{timerCall}, 32), 0},
		"33 are not":          {fake.Reply{Content: strings.Repeat(timer, 33) + leakedCall + "Done."}, []string{timerCall}, 32},
		"four, cut off":       {fake.Reply{Content: strings.Repeat(timer, 4) + leakedCall, Finish: "length"}, []string{timerCall, weatherCall}, 3},
		"a cycle":             {fake.Reply{Content: strings.Repeat(timer+leakedCall, 100)}, []string{timerCall, weatherCall}, 63},
		"the order is kept":   {fake.Reply{Content: timer + timer + leakedCall}, []string{timerCall, timerCall, weatherCall}, 0},
		"spelt in other ways": {fake.Reply{Content: strings.Repeat(timer+strings.Replace(timer, ":1", ":1.0", 1), 2), Finish: "length"}, []string{timerCall}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, question, func(t *testing.T, body string) {
				got := proxyFor(t, replying(c.reply), Backend{}).ask(body)
				got.is(t, calls("", c.want...))
				equal(t, "reported", got.report.Get(`dropped.#(reason=="loop")#|#`).Int(), c.dropped)
			})
		})
	}
}

func TestLoopCancelsTheBackend(t *testing.T) {
	closed := make(chan bool)
	p := proxyFor(t, chatOnly(func(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
		for i := range 33 {
			push(w, fragment(fmt.Sprintf(`"index":%d,`, i), "get_weather", `{"location":"Tokyo"}`))
		}
		<-r.Context().Done()
		close(closed)
	}), Backend{})
	p.ask(streamed).is(t, calls("", weatherCall))
	await(t, "the backend's connection to close", closed)
}

func TestRetryMendsOnlyTheCallThatWasTried(t *testing.T) {
	const timer = `{"name":"set_timer","arguments":{"minutes":5}}`
	strictTimer := with(question, "tools.1.function.strict", "true")
	for name, c := range map[string]struct {
		body, first, second string
		want                outcome
	}{
		"the first of two":           {question, brokenTimer + brokenWeather, callAsJSON, says("")},
		"another tool, marked":       {question, brokenTimer, leakedCall, says("")},
		"a tool that is not allowed": {allowing("auto"), "Hi." + brokenWeather, timer, says("Hi.")},
		"unreadable":                 {question, `Hi.<tool_call>{"name": "set_timer", "arguments": ?!}</tool_call>`, callAsJSON, says("Hi.")},
		"unreadable, and mended":     {question, `<tool_call>{"name": "set_timer", "arguments": ?!}</tool_call>Hi.`, timer, calls("Hi.", `set_timer{"minutes":5}`)},
		"talk about markup":          {question, "Write <tool_call>{…}</tool_call>\nfirst.", callAsJSON, outcome{}},
		"a strict tool":              {strictTimer, misfit, misfit, says("")},
		"a strict tool, not mended":  {strictTimer, misfit, timer, says("")},
		"not allowed":                {allowing("auto"), leakedCall, "Sunny.", says("Sunny.")},
		"not allowed, but one due":   {allowing("required"), leakedCall, timer, calls("", `set_timer{"minutes":5}`)},
		"not allowed twice":          {allowing("required"), leakedCall, callAsJSON, says("")},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, c.body, func(t *testing.T, body string) {
				backend := replying(fake.Reply{Content: c.first}, fake.Reply{Content: c.second})
				got := proxyFor(t, backend, Backend{Retries: 1}).ask(body)
				if c.want.Finish == "" {
					equal(t, "requests", len(backend.seen()), 1)
					return
				}
				got.is(t, c.want)
				lacks(t, backend.last().Get("response_format").Raw, "get_weather")
			})
		})
	}
}

func allowing(mode string) string {
	const list = `[{"type":"function","function":{"name":"set_timer"}}]`
	return with(question, "tool_choice", `{"type":"allowed_tools","allowed_tools":{"mode":"`+mode+`","tools":`+list+`}}`)
}

func TestRawRetryKeepsToTheCallThatHadBegun(t *testing.T) {
	failing := pushing(
		fragment(`"index":0,`, "set_timer", `{"minu`),
		`data: {"error":{"message":"Failed to parse input"}}`+"\n\n",
	)
	got := proxyFor(t, inTurn(failing, member(leakedCall)), Backend{Retries: 1}).ask(streamed)
	got.is(t, outcome{Error: "Failed to parse input"})
}

func TestMisfitThatGoesOutIsReported(t *testing.T) {
	bothWays(t, question, func(t *testing.T, body string) {
		got := proxyFor(t, member(misfit+leakedCall), Backend{}).ask(body)
		equal(t, "misfits", got.report.Get("misfits").Raw, `[{"name":"set_timer"}]`)
	})
}

func TestFallbackTextFollowsADroppedCall(t *testing.T) {
	for name, c := range map[string]struct {
		body, first, second string
		want                outcome
	}{
		"unreadable":       {question, "Okay." + junk, junk, says("Okay. Sorry?")},
		"declined":         {question, "Okay." + brokenTimer, declined, says("Okay. Sorry?")},
		"not wanted":       {with(question, "tool_choice", `"none"`), "Okay." + leakedCall, "", says("Okay. Sorry?")},
		"mended":           {question, "Okay." + junk, callAsJSON, calls("Okay.", weatherCall)},
		"one of two":       {question, "Okay." + leakedCall + junk, "", calls("Okay.", weatherCall)},
		"declined in turn": {question, junk, declined, says("Hello there.")},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, c.body, func(t *testing.T, body string) {
				backend := replying(fake.Reply{Content: c.first}, fake.Reply{Content: c.second})
				proxyFor(t, backend, Backend{Retries: 1, FallbackText: "Sorry?"}).ask(body).is(t, c.want)
			})
		})
	}
}

func TestAnswerFiledAsReasoning(t *testing.T) {
	p := proxyFor(t, replying(fake.Reply{Reasoning: "At nine."}), Backend{})
	bothWays(t, question, func(t *testing.T, body string) {
		p.ask(with(body, "reasoning_effort", `"none"`)).is(t, says("At nine."))
		p.ask(with(body, "reasoning_effort", `"low"`)).is(t, says(""))
	})
}
