package stage_test

import (
	"context"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/internal/stage"
)

const (
	twoTools = `"tools":[{"function":{"name":"stop"}},{"function":{"name":"wave"}}]`
	sayHi    = `"messages":[{"role":"user","content":"Hi"}]`
)

// replyOf is a backend's reply that ends by itself.
func replyOf(events ...*chat.Event) chat.Events {
	reply := append(chat.Events{{Kind: chat.Start, Head: &chat.Head{}}}, events...)
	return append(reply, &chat.Event{Kind: chat.Finish, Reason: chat.Stop})
}

func textOf(text string) *chat.Event { return &chat.Event{Kind: chat.Text, Text: []byte(text)} }

func structured(index int, name, arguments string) *chat.Event {
	return &chat.Event{Kind: chat.Fragment, Fragment: &chat.CallFragment{Index: index, Name: name, Arguments: arguments}}
}

// through sends a request through stages to a backend with these replies. It returns the prose and the calls, the usage, and
// the last request that the backend got.
func through(t *testing.T, members string, replies []chat.Events, stages ...stage.Stage) (got, usage string, last *chat.Request) {
	t.Helper()
	r, err := completions.ParseRequest([]byte("{" + twoTools + "," + members + "}"))
	if err != nil {
		t.Fatal(err)
	}
	backend := chat.CompleterFunc(func(_ context.Context, r *chat.Request) (chat.Stream, error) {
		reply := replies[0]
		replies, last = replies[1:], r
		return reply, nil
	})
	stream, err := stage.Chain(backend, stages...).Complete(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	var folded completions.Folded
	if err := stream.Play(folded.Add); err != nil {
		t.Fatal(err)
	}
	got = string(folded.Choices[0].Content)
	for _, call := range folded.Choices[0].Calls {
		got += call.Name + call.Arguments
	}
	return got, folded.Usage, last
}

func TestOnlyOneFallbackTextIsSaid(t *testing.T) {
	broken := replyOf(textOf(`Okay.<tool_call>{"name": "stop", "arguments": {"a": }}</tool_call>`))
	got, _, _ := through(t, sayHi, []chat.Events{broken},
		&stage.FallbackText{Text: "Pardon?"}, &stage.FallbackText{Text: "Sorry?"}, &stage.Hoist{})
	if want := "Okay. Sorry?"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOneCallIsDeliveredOfSeveralThatWaited(t *testing.T) {
	request := `"parallel_tool_calls":false,"messages":[` +
		`{"role":"tool","content":"<tool_call>{\"name\":\"stop\",\"arguments\":{}}</tool_call>"},{"role":"user","content":"Stop."}]`
	reply := replyOf(structured(0, "stop", "{}"), structured(1, "wave", "{}"))
	got, _, _ := through(t, request, []chat.Events{reply}, &stage.Hoist{})
	if want := "stop{}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPlaceholdersTakeNoStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(4 << 20))
	reply := replyOf(structured(0, "stop", strings.Repeat("{}", 100_000)+`{"a":1}`))
	got, _, _ := through(t, sayHi, []chat.Events{reply}, &stage.Hoist{})
	if want := `stop{"a":1}`; got != want {
		t.Errorf("got %.80q, want %q", got, want)
	}
}

func TestAFollowUpAddsNoUsageToAStreamWithoutOne(t *testing.T) {
	forced := append(
		replyOf(textOf(`{"name":"stop","arguments":{}}`)),
		&chat.Event{Kind: chat.Trailer, Usage: `{"total_tokens":9}`},
	)
	got, usage, _ := through(t, `"stream":true,`+sayHi, []chat.Events{replyOf(textOf("Stopping.")), forced},
		&stage.FollowUp{Limit: time.Minute}, &stage.Hoist{})
	if got != "Stopping.stop{}" || usage != "" {
		t.Errorf("got %q with the usage %q", got, usage)
	}
}

func TestAFollowUpReadsNoResultOfAnyRole(t *testing.T) {
	for _, role := range []string{"tool", "function", "ipython"} {
		request := `"messages":[{"role":"` + role + `","content":"Now wave."},{"role":"user","content":"Hi"}]`
		_, _, forced := through(t, request, []chat.Events{replyOf(textOf("Hello.")), replyOf()},
			&stage.FollowUp{Limit: time.Minute}, &stage.Hoist{})
		if !forced.Constrained || strings.Contains(forced.Messages, "Now wave.") {
			t.Errorf("%s: the last request has %s", role, forced.Messages)
		}
	}
}

func TestTheDialectOfExamplesIsNotForeign(t *testing.T) {
	_, _, shown := through(t, `"tool_choice":"none",`+sayHi, []chat.Events{replyOf()},
		&stage.Hoist{}, &stage.Examples{Source: &examples.Source{}})
	if got := shown.Reading.AskedDialect; got != prompt.ExampleDialect {
		t.Errorf("the reply is read as if %q had been asked for", got)
	}
}
