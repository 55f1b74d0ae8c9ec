package reply_test

import (
	"iter"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/toolhoist/toolhoist/fixtures"
	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/reply"
	"github.com/toolhoist/toolhoist/parsers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// received is what a client gets of a reply.
type received struct {
	Content, Reasoning, Finish string
	Calls                      []string // name and arguments
	marked                     []string
}

func hoist(t *testing.T, x record.Exchange, r *chat.Request, cut func(string) []string) received {
	t.Helper()
	stream := reply.ReadRecorded(t.Context(), x.Play(cut), r.WithOwnReport(), reply.Policy{}, &x)
	defer stream.Close()
	var folded completions.Folded
	err := stream.Play(func(e *chat.Event) error {
		if utf8.ValidString(x.Reply+x.Reasoning) && !utf8.Valid(e.Text) {
			t.Errorf("half a character went out: %q", e.Text)
		}
		return folded.Add(e)
	})
	if err != nil {
		t.Fatal(err)
	}
	c := folded.Choices[0]
	got := received{Content: string(c.Content), Reasoning: string(c.Reasoning), Finish: c.Reason}
	ids := map[string]bool{"": true}
	for _, call := range c.Calls {
		if ids[call.ID] || !gjson.Valid(call.Arguments) || !gjson.Parse(call.Arguments).IsObject() {
			t.Errorf("call with the id %q and the arguments %s", call.ID, call.Arguments)
		}
		ids[call.ID] = true
		got.Calls = append(got.Calls, call.Name+canonical.JSON(call.Arguments))
		if call.Origin != parsers.Unmarked {
			got.marked = append(got.marked, got.Calls[len(got.Calls)-1])
		}
	}
	return got
}

func check(t *testing.T, how string, x record.Exchange, got received) {
	t.Helper()
	want := received{Content: x.Want.Content, Finish: x.Want.Finish}
	for _, call := range x.Want.Calls {
		want.Calls = append(want.Calls, call.Name+canonical.JSON(string(call.Arguments)))
	}
	if x.Want.MayDrop && len(got.Calls) == 0 {
		want.Calls, x.Finish = nil, strings.Replace(x.Finish, chat.ToolCalls, chat.Stop, 1)
	}
	for _, finish := range []string{map[bool]string{true: chat.ToolCalls}[len(want.Calls) > 0], x.Finish, chat.Stop} {
		if want.Finish == "" {
			want.Finish = finish
		}
	}
	if want.Content != x.Reply {
		want.Content = strings.Join(strings.Fields(want.Content), " ")
		got.Content = strings.Join(strings.Fields(got.Content), " ")
	}
	if !strings.Contains(got.Reasoning, x.Want.Reasoning) {
		t.Fatalf("%s: the reasoning %q lacks %q", how, got.Reasoning, x.Want.Reasoning)
	}
	got.Reasoning, got.marked = "", nil
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(received{})); diff != "" {
		t.Fatalf("%s: %q (-want +got):\n%s", how, x.Reply, diff)
	}
}

func byteByByte(text string) (pieces []string) {
	for i := range len(text) {
		pieces = append(pieces, text[i:i+1])
	}
	return pieces
}

func splitAt(offset int) func(string) []string {
	return func(text string) []string {
		return []string{text[:min(offset, len(text))], text[min(offset, len(text)):]}
	}
}

// offsets yields every offset below n, but in the tail of a long text, which mostly repeats, only every 37th.
func offsets(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for offset := range n {
			if (offset < 600 || offset%37 == 0) && !yield(offset) {
				return
			}
		}
	}
}

// TestCases feeds each case whole, byte by byte, split at every offset and cut off at every offset.
func TestCases(t *testing.T) {
	cases, err := record.Cases(fixtures.Cases)
	if err != nil || len(cases) == 0 {
		t.Fatalf("%d cases, error %v", len(cases), err)
	}
	for _, x := range cases {
		t.Run(x.ID, func(t *testing.T) {
			r, err := x.ChatRequest()
			if err != nil || x.Want == nil {
				t.Fatalf("the case needs a valid request and a want: %v", err)
			}
			whole := hoist(t, x, r, nil)
			check(t, "unstreamed", x, whole)
			if x.Stream != nil && !*x.Stream {
				return
			}
			bytewise := hoist(t, x, r, byteByByte)
			check(t, "byte by byte", x, bytewise)
			if bytewise.Content != whole.Content {
				t.Fatalf("the content is %q streamed and %q unstreamed", bytewise.Content, whole.Content)
			}
			for offset := range offsets(max(len(x.Reply), len(x.Reasoning)) + 1) {
				if diff := cmp.Diff(bytewise, hoist(t, x, r, splitAt(offset)), cmp.AllowUnexported(received{})); diff != "" {
					t.Fatalf("split at %d (-byte by byte +split):\n%s", offset, diff)
				}
			}
			// These begin with a whole call, which only the text after it refutes or adds to.
			goesOn := x.Want.MayDrop || strings.HasPrefix(x.ID, "exact-") || x.ID == "hard-tool-code-conditional"
			if !goesOn {
				checkCuts(t, x, r, whole)
			}
		})
	}
}

// checkCuts holds that a reply which was cut off gives no call that the whole reply lacks. An unmarked call that ends
// the shortened text is one by the rules, so for those it holds only where the whole reply has calls too.
func checkCuts(t *testing.T, x record.Exchange, r *chat.Request, whole received) {
	t.Helper()
	reasoning, content := x.Reasoning, x.Reply
	x.Calls, x.Finish = nil, chat.Length
	for offset := range offsets(len(reasoning) + len(content)) {
		x.Reasoning, x.Reply = reasoning[:min(offset, len(reasoning))], content[:max(0, offset-len(reasoning))]
		got := hoist(t, x, r, splitAt(0))
		calls := got.marked
		if len(whole.Calls) > 0 {
			calls = got.Calls
		}
		for _, call := range calls {
			if !slices.Contains(whole.Calls, call) {
				t.Fatalf("cut off after %q, it gives %s, which is not among %v", x.Reasoning+x.Reply, call, whole.Calls)
			}
		}
	}
}
