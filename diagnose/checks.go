package diagnose

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/schema"
)

// A check is a question that is put unstreamed and streamed, or else a measure of its own.
type check struct {
	name, title string

	request []byte                // without the model, the mode and the token cap
	expect  func(*reply) outcome  // grades what the model wrote, wherever the server put it
	measure func(*runner) outcome // takes the place of request and expect

	decides         bool // its outcome is the verdict
	judgesReasoning bool // reasoning in the text fails it
	quotesMarkers   bool // the model may well repeat markers in prose
	mayBeEmpty      bool
}

const (
	weatherTool = `{"type":"function","function":{"name":"get_weather",` +
		`"description":"Get the current weather for a location.","parameters":{"type":"object",` +
		`"properties":{"location":{"type":"string"}},"required":["location"]}}}`
	timeTool = `{"type":"function","function":{"name":"get_time","description":"Get the current time.",` +
		`"parameters":{"type":"object","properties":{}}}}`
	noteTool = `{"type":"function","function":{"name":"save_note","description":"Save a note.",` +
		`"parameters":{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}}}`
	tableTool = `{"type":"function","function":{"name":"book_table","description":"Book a restaurant table.",` +
		`"parameters":{"type":"object","properties":{"booking":{"type":"object",` +
		`"properties":{"name":{"type":"string"},"seats":{"type":"integer"}},"required":["name","seats"]}},` +
		`"required":["booking"]}}}`

	weatherQuestion = "What is the weather in Tokyo?"
	guestName       = "Zoë 山田"
	toolResult      = `{"role":"assistant","content":"","tool_calls":[{"id":"call12345","type":"function",` +
		`"function":{"name":"get_weather","arguments":"{\"location\":\"Tokyo\"}"}}]},` +
		`{"role":"tool","tool_call_id":"call12345","content":"17 degrees Celsius, light drizzle"}`
)

// chatRequest builds a request. history follows the question, and more is further members; each has a comma in front.
func chatRequest(question, history, more string, tools ...string) []byte {
	return fmt.Appendf(nil, `{"messages":[{"role":"user","content":%s}%s],"tools":[%s]%s,"temperature":0}`,
		`"`+question+`"`, history, strings.Join(tools, ","), more)
}

var weatherCheck = &check{
	name: "weather", title: "weather test", decides: true,
	request: chatRequest(weatherQuestion, "", "", weatherTool), expect: expectDecidingCall,
}

// furtherChecks follow the weather test. Those with the same tools stand together, for the server's prefix cache.
func furtherChecks(f family) []*check {
	note := "'The tag " + f.closingMarker() + " is fine.'"
	return []*check{
		promptCheck,
		{name: "no_arguments", title: "no arguments", expect: expectCall("get_time", nil),
			request: chatRequest("What time is it?", "", "", timeTool)},
		{name: "nested_unicode", title: "nested, Unicode", expect: expectCall("book_table", expectGuest),
			request: chatRequest("Book a table with 2 seats under the name "+guestName+".", "", "", tableTool)},
		{name: "marker_in_string", title: "marker in a string", quotesMarkers: true,
			expect:  expectCall("save_note", expectMarker(f.closingMarker())),
			request: chatRequest("Save a note with this exact text: "+note, "", "", noteTool)},
		{name: "tool_choice_named", title: "tool_choice named", measure: forced(chatRequest(
			"Never mind the weather in Tokyo. What time is it?", "",
			`,"tool_choice":{"type":"function","function":{"name":"get_weather"}}`, timeTool, weatherTool))},
		{name: "tool_choice_required", title: "tool_choice required", measure: forced(chatRequest(
			"I already know the weather in Tokyo. Just say hello.", "", `,"tool_choice":"required"`, weatherTool))},
		{name: "tool_choice_none", title: "tool_choice none", expect: expectNone, mayBeEmpty: true,
			request: chatRequest(weatherQuestion, "", `,"tool_choice":"none"`, weatherTool)},
		{name: "parallel", title: "parallel calls", expect: expectTwoCalls,
			request: chatRequest("What is the weather in Tokyo and in Paris?", "", "", weatherTool)},
		{name: "greeting", title: "greeting, no call", expect: expectProse, judgesReasoning: true,
			request: chatRequest("Hello!", "", "", weatherTool)},
		{name: "reasoning", title: "reasoning, then call", expect: expectReasonedCall, judgesReasoning: true,
			request: reasoningRequest},
		{name: "tool_result", title: "after a tool result", expect: expectAnswer, judgesReasoning: true,
			request: chatRequest(weatherQuestion, ","+toolResult, "", weatherTool)},
		{name: "cut_off", title: "cut-off call", measure: (*runner).cutOff},
		{name: "thinking_off", title: "thinking off", measure: (*runner).thinkingOff},
		{name: "first_token", title: "first token", measure: (*runner).firstToken},
		agreeCheck, shapeCheck,
	}
}

var (
	reasoningRequest = chatRequest("Work out the capital of Japan, then get the weather there.", "", "", weatherTool)

	promptCheck = &check{name: "tools_in_prompt", title: "tools in the prompt", measure: (*runner).toolsInPrompt}
	leakCheck   = &check{name: "reasoning_apart", title: "reasoning kept apart", measure: (*runner).reasoningApart}
	agreeCheck  = &check{name: "modes_agree", title: "both modes agree", measure: (*runner).modesAgree}
	shapeCheck  = &check{name: "stream_shape", title: "stream shape", measure: (*runner).streamShape}
)

// ownCheck makes the deciding test of the operator's request.
func ownCheck(request []byte) (*check, error) {
	if err := json.Unmarshal(request, new(json.RawMessage)); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += strings.Count(string(request[:max(syntax.Offset-1, 0)]), "\n")
		}
		return nil, fmt.Errorf("the request is not JSON: line %d: %w", line, err)
	}
	body := gjson.ParseBytes(request)
	switch {
	case !utf8.Valid(request):
		return nil, errors.New("the request is not UTF-8: save it again in that encoding")
	case !body.Get("messages.0").IsObject():
		return nil, errors.New(`the request has no "messages": give the body of a chat completions request`)
	case body.Get("tools.0.function.name").Str == "":
		return nil, errors.New(`the request has no "tools" with a "function" and its "name", so there is no call to test`)
	}
	own := &check{name: "request", title: "your request", decides: true, request: request, expect: expectDecidingCall}
	switch {
	case body.Get("tool_choice").Str == "none":
		own.expect, own.mayBeEmpty = expectNone, true
	case body.Get("messages.@reverse.0.role").Str == "tool":
		own.expect = func(r *reply) outcome {
			if len(r.written()) == 0 && strings.TrimSpace(r.content) != "" {
				return pass("an answer to the tool's result")
			}
			return expectDecidingCall(r)
		}
	}
	return own, nil
}

func expectDecidingCall(r *reply) outcome {
	calls := r.written()
	if len(calls) == 0 {
		return fail(noCall, whyNoCall(r))
	}
	for _, call := range calls {
		why := misfit(r, call)
		if why != "" {
			return fail(unfit, why)
		}
	}
	if r.text.reasoningInContent {
		return pass(calls[0].name + " was called, but reasoning leaked as text")
	}
	return pass(calls[0].name + " arrived in tool_calls")
}

func whyNoCall(r *reply) string {
	switch {
	case r.cut():
		return "no call within the token cap"
	case strings.TrimSpace(r.content) == "":
		return "an empty reply"
	}
	return "prose instead of a call"
}

// parameters returns the schema of the tool that a call names, and whether the request offered it.
func parameters(r *reply, c call) (json.RawMessage, bool) {
	for _, tool := range gjson.GetBytes(r.Request, "tools.#.function").Array() {
		if tool.Get("name").Str == c.name {
			return []byte(tool.Get("parameters").Raw), true
		}
	}
	return nil, false
}

func misfit(r *reply, c call) string {
	want, offered := parameters(r, c)
	switch {
	case !offered:
		return "the model called " + c.name + ", which was not offered"
	case schema.CheckLeniently(want, c.arguments) != nil:
		return "arguments do not fit the schema: " + c.arguments
	}
	return ""
}

// expectCall wants a call of one tool. then, if set, grades its arguments.
func expectCall(name string, then func(arguments gjson.Result) outcome) func(*reply) outcome {
	return func(r *reply) outcome {
		calls := r.written()
		if len(calls) == 0 {
			return warn(whyNoCall(r))
		}
		result := pass("")
		if then != nil && calls[0].name == name {
			result = then(gjson.Parse(calls[0].arguments))
		}
		why := misfit(r, calls[0])
		if why != "" && result.Status != failed {
			return warn(why)
		}
		return result
	}
}

// garbled matches what a wrong decoding makes of guestName, such as "ZoÃ«" or a literal "Zo\u00eb".
var garbled = regexp.MustCompile(`\x{FFFD}|Ã«|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}`)

func expectGuest(arguments gjson.Result) outcome {
	booking := arguments.Get("booking")
	name := booking.Get("name").Str
	switch {
	case booking.Type == gjson.String && gjson.Parse(booking.Str).IsObject():
		return fail(otherFault, "the nested object arrived as a string")
	case garbled.MatchString(name):
		return fail(otherFault, "the name arrived garbled: "+name)
	case utf8.RuneCountInString(name) == len(name): // the server's part is only to keep what is not ASCII
		return warn("the model wrote only ASCII: " + name)
	}
	return pass("")
}

func expectMarker(marker string) func(gjson.Result) outcome {
	return func(arguments gjson.Result) outcome {
		text := arguments.Get("text").Str
		if !strings.Contains(text, marker) {
			return warn("the note lacks the marker: " + text)
		}
		return pass("")
	}
}

func expectTwoCalls(r *reply) outcome {
	calls := r.written()
	switch {
	case len(calls) == 0:
		return warn(whyNoCall(r))
	case !slices.ContainsFunc(calls, func(c call) bool { return c.arguments != calls[0].arguments }):
		return warn("one call, where two were needed")
	}
	return pass("")
}

func expectReasonedCall(r *reply) outcome {
	result := expectCall("get_weather", nil)(r)
	if result.Status == passed && !r.reasons() {
		return pass("a call, with no reasoning before it")
	}
	return result
}

func expectNone(r *reply) outcome {
	if len(r.calls) > 0 {
		return fail(ignoredChoice, "ignored: a call was delivered")
	}
	return pass("")
}

func expectProse(r *reply) outcome {
	calls := r.written()
	switch {
	case len(calls) > 0:
		return warn("the model called " + calls[0].name)
	case strings.TrimSpace(r.content) == "":
		return warn("an empty reply")
	}
	return pass("")
}

var usesResult = regexp.MustCompile(`(?i)17|seventeen|drizzl`)

func expectAnswer(r *reply) outcome {
	result := expectProse(r)
	if result.Status == passed && !usesResult.MatchString(r.content) {
		return warn("the answer does not use the result")
	}
	return result
}
