package translate_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
)

func build(t *testing.T, r *translate.Request) *chat.Request {
	t.Helper()
	built, err := r.Build(nil)
	if err != nil {
		t.Fatal(err)
	}
	return built
}

// outline gives each message as its role and content, with the names of its calls or of the call that it answers.
func outline(r *chat.Request) (lines []string) {
	names := map[string]string{}
	for _, message := range gjson.Parse(r.Messages).Array() {
		line := message.Get("role").Str + " " + message.Get("content").String()
		for _, call := range message.Get("tool_calls").Array() {
			names[call.Get("id").Str] = call.Get("function.name").Str
			line += " +" + call.Get("function.name").Str
		}
		if id := message.Get("tool_call_id"); id.Exists() {
			line += " for " + names[id.Str]
		}
		lines = append(lines, line)
	}
	return lines
}

func text(s string) translate.Part { return translate.Part{Text: s} }

func TestConversations(t *testing.T) {
	for name, c := range map[string]struct {
		add  func(*translate.Request)
		want []string
	}{
		"a turn is one message, and its results follow in the calls' order": {func(r *translate.Request) {
			r.Call("1", "a", "")
			r.Assistant("Wait.")
			r.Call("2", "b", "")
			r.Assistant("Now.")
			r.User(text("Hurry."))
			r.Result("2", "", text("B"))
			r.Result("1", "", text("A"))
		}, []string{"assistant Wait.\nNow. +a +b", "tool A for a", "tool B for b", "user Hurry."}},
		"results pair by name, and then by order": {func(r *translate.Request) {
			r.Call("", "a", "")
			r.Call("", "b", "")
			r.Call("", "c", "")
			r.Result("", "c", text("C"))
			r.Result("", "", text("A"))
			r.Result("stripped", "", text("B"))
		}, []string{"assistant  +a +b +c", "tool A for a", "tool B for b", "tool C for c"}},
		"an id that comes again belongs to the latest turn": {func(r *translate.Request) {
			r.Call("0", "a", "")
			r.User(text("Stop."))
			r.Call("0", "b", "")
			r.Call("0", "c", "")
			r.Result("0", "", text("B"))
			r.Result("0", "", text("C"))
		}, []string{
			"assistant  +a", "tool No result was given. for a", "user Stop.", "assistant  +b +c", "tool B for b", "tool C for c",
		}},
		"another call's result is labelled text": {func(r *translate.Request) {
			r.Call("1", "a", "")
			r.Result("trimmed", "", text("Old"))
			r.Result("1", "", text("A"))
		}, []string{"assistant  +a", "tool A for a", "user " + chat.ResultLabel + "Old"}},
		"a result's image follows the results": {func(r *translate.Request) {
			r.Call("1", "a", "")
			r.Call("2", "b", "")
			r.Result("1", "", text("A"), translate.Part{Image: "u"})
			r.Result("2", "")
		}, []string{
			"assistant  +a +b", "tool A for a", "tool  for b", `user [{"type":"text","text":"From a tool's result:\n"},{"type":"image_url","image_url":{"url":"u"}}]`,
		}},
		"only neighbouring instructions merge": {func(r *translate.Request) {
			r.System("One.")
			r.System("Two.")
			r.User(text("Hi, "), text("you."))
			r.System("Three.")
		}, []string{"system One.\n\nTwo.", "user Hi, you.", "system Three."}},
	} {
		var r translate.Request
		c.add(&r)
		if diff := cmp.Diff(c.want, outline(build(t, &r))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestALongerHistoryKeepsItsBeginning(t *testing.T) {
	history := func(turns int) string {
		var r translate.Request
		for range turns {
			r.Call("", "a", "{}")
			r.Result("", "", text("A"))
		}
		return build(t, &r).Messages
	}
	if short, long := history(2), history(3); !strings.HasPrefix(long, strings.TrimSuffix(short, "]")) {
		t.Errorf("%s\ndoes not begin with\n%s", long, short)
	}
}

func TestOnlyWhatAppliesIsSent(t *testing.T) {
	r := translate.Request{
		Model: "m", Stream: true, SingleCall: true, ToolChoice: chat.ToolChoice{Required: true},
		Format: translate.Format{Schema: `{"type":"object"}`},
	}
	r.User(text("Hi"))
	r.Set("temperature", "0")
	r.Set("top_p", "")
	built, err := r.Build(chat.Header{{Name: "Anthropic-Beta"}, {Name: "Authorization"}, {Name: "X-Api-Key"}, {Name: "Accept"}})
	if err != nil {
		t.Fatal(err)
	}
	want := `{"model":"m","messages":[{"role":"user","content":"Hi"}],"stream":true,"stream_options":{"include_usage":true},` +
		`"response_format":{"type":"json_schema","json_schema":{"name":"response","schema":{"type":"object"}}},"temperature":0}`
	if string(built.Body) != want || !cmp.Equal(built.Header, chat.Header{{Name: "Authorization"}}) {
		t.Errorf("the body is %s, and the headers are %v", built.Body, built.Header)
	}
}

func TestTheFirstFaultIsNamed(t *testing.T) {
	root, err := translate.Parse([]byte(` {"n": 1.5, "n": 5.0, "list": [{"a": null}, {"a": 7}, 3]}`))
	if err != nil || root.Get("n").Int() != 5 || root.Get("absent").Get("too").Text() != "" || root.Err() != nil {
		t.Fatal(err, root.Err())
	}
	for item := range root.Get("list").Items() {
		item.Get("a").Text()
	}
	fault, _ := errors.AsType[*chat.Error](root.Err())
	if fault == nil || fault.Param != "list[1].a" || fault.Message != `"list[1].a" must be a string` {
		t.Errorf("the fault is %+v", fault)
	}
}

func TestReadUsage(t *testing.T) {
	got := translate.ReadUsage(`{"prompt_tokens":9,"completion_tokens":4,"prompt_tokens_details":{"cached_tokens":7},` +
		`"completion_tokens_details":{"reasoning_tokens":2}}`)
	if want := (translate.Usage{Input: 9, Cached: 7, Output: 4, Reasoning: 2}); got != want {
		t.Errorf("got %+v", got)
	}
}
