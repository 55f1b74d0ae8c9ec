package reply_test

import (
	"math"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/reply"
)

const (
	someTools = `"tools":[{"function":{"name":"stop"}},{"function":{"name":"wave"}},` +
		`{"function":{"name":"pay","parameters":{"properties":{"sum":{"type":"number","maximum":50}}}}}]`
	sayHi = `"messages":[{"role":"user","content":"Hi"}]`
)

func text(text string) *chat.Event { return &chat.Event{Kind: chat.Text, Text: []byte(text)} }

func written(name, arguments string) string {
	return `<tool_call>{"name": "` + name + `", "arguments": ` + arguments + "}</tool_call>\n"
}

func structured(index int, name, arguments string) *chat.Event {
	return &chat.Event{Kind: chat.Fragment, Fragment: &chat.CallFragment{Index: index, Name: name, Arguments: arguments}}
}

// read returns what a client gets of raw events: prose and calls in order, with | where the backend's finish came, and ! at
// the end if a call was lost.
func read(t *testing.T, members string, policy reply.Policy, finish string, events ...*chat.Event) (got string) {
	t.Helper()
	r, err := completions.ParseRequest([]byte("{" + someTools + "," + members + "}"))
	if err != nil {
		t.Fatal(err)
	}
	raw := append(chat.Events{{Kind: chat.Start, Head: &chat.Head{}}}, events...)
	raw = append(raw, &chat.Event{Kind: chat.Flush}, &chat.Event{Kind: chat.Finish, Reason: finish})
	err = reply.Read(t.Context(), raw, r, &policy, reply.Conditions{}).Play(func(e *chat.Event) error {
		switch {
		case e.Kind == chat.Text:
			got += strings.TrimSpace(string(e.Text))
		case e.Kind == chat.Call:
			got += e.Call.Name + " "
		case e.Kind == chat.Flush:
			got += "|"
		case e.LostCall:
			got += "!"
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestTheCallsOfAReplyAreASequence(t *testing.T) {
	stop, wave, broken, misfit := written(
		"stop",
		"{}",
	), written(
		"wave",
		"{}",
	), written(
		"pay",
		`{"sum": 2 * 9}`,
	), written(
		"pay",
		`{"sum": 500}`,
	)
	pay := written("pay", `{"sum": 18}`)
	safe, guarded := reply.Policy{Safe: []string{"stop"}}, reply.Policy{Guarded: []string{"pay"}}
	for name, c := range map[string]struct {
		policy        reply.Policy
		reply, finish string
		want          string
	}{
		"after a lost call":                {reply: broken + wave, want: "!"},
		"before a lost call":               {reply: wave + broken, want: "wave !"},
		"a second go":                      {reply: broken + pay + wave, want: "pay wave "},
		"a second go after a skipped call": {reply: broken + wave + pay + stop, want: "pay "},
		"after a misfit that goes out":     {reply: misfit + wave, want: "pay wave "},
		"after a strict misfit":            {policy: reply.Policy{Strict: true}, reply: misfit + wave, want: "wave !"},
		"after a guarded misfit":           {policy: guarded, reply: misfit + wave, want: "!"},
		"a safe call after a lost one":     {policy: safe, reply: broken + wave + stop, want: "stop !"},
		"32 steps":                         {reply: strings.Repeat(wave, 32), want: strings.Repeat("wave ", 32)},
		"33 steps are a loop":              {reply: strings.Repeat(wave, 33), want: "wave "},
		"three steps and a cut":            {reply: strings.Repeat(wave, 3), finish: chat.Length, want: "wave wave wave "},
		"four steps and a cut are a loop":  {reply: strings.Repeat(pay, 4) + pay[:43], finish: chat.Length, want: "pay "},
		"a safe call overtakes no other":   {policy: safe, reply: wave + wave + stop, want: "wave wave stop "},
		"a safe call is in a loop even so": {policy: safe, reply: strings.Repeat(stop, 40), want: "stop "},
	} {
		if c.finish == "" {
			c.finish = chat.Stop
		}
		if got := strings.ReplaceAll(read(t, sayHi, c.policy, c.finish, text(c.reply)), "|", ""); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// likely is a text with the logprobs of its one token.
func likely(written string, p float64) chat.Events {
	var tokens completions.GatheredLogprobs
	logprob := strconv.FormatFloat(math.Log(p), 'f', -1, 64)
	tokens.Add(
		&chat.Extra{Choice: []byte(`,"logprobs":{"content":[{"token":` + chat.Quote(written) + `,"logprob":` + logprob + `}]}`)},
	)
	return chat.Events{{Kind: chat.Unknown, Extra: tokens.Extra()}, text(written)}
}

func TestASafeCallWaitsForNothing(t *testing.T) {
	stop, wave := written("stop", "{}")+"Halt.", written("wave", "{}")
	policy := reply.Policy{Safe: []string{"stop"}, MinConfidence: 0.7}
	for want, events := range map[string]chat.Events{
		"stop Halt.|":      likely(stop, 0.1),
		"wave stop Halt.|": append(likely(wave, 0.9), likely(stop, 0.1)...),
		"stop Halt.|!":     append(likely(wave, 0.1), likely(stop, 0.1)...),
		"Hi.|wave ":        likely(wave+"Hi.", 0.9),
	} {
		if got := read(t, sayHi, policy, chat.Stop, events...); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOneCallIsDeliveredOfSeveralThatWaited(t *testing.T) {
	request := `"parallel_tool_calls":false,"messages":[` +
		`{"role":"tool","content":"<tool_call>{\"name\":\"stop\",\"arguments\":{}}</tool_call>"},{"role":"user","content":"Stop."}]`
	got := read(t, request, reply.Policy{}, chat.Stop, structured(0, "stop", "{}"), structured(1, "wave", "{}"))
	if want := "|stop "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPlaceholdersTakeNoStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(4 << 20))
	got := read(t, sayHi, reply.Policy{}, chat.Stop, structured(0, "stop", strings.Repeat("{}", 100_000)+`{"a":1}`))
	if want := "stop |"; got != want {
		t.Errorf("got %.80q, want %q", got, want)
	}
}

func TestAStructuredCallOverrulesAnUnmarkedOneThatOpenedTheStream(t *testing.T) {
	shown := text("pay(sum=5)\nThat is how it looks.\nNow I wave.")
	got := read(t, sayHi, reply.Policy{}, chat.ToolCalls, shown, structured(0, "wave", "{}"))
	if strings.Contains(got, "pay ") || !strings.HasSuffix(got, "wave ") {
		t.Errorf("got %q", got)
	}
}
