package inspect

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolhoist/toolhoist/fixtures"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/parsers"
)

func marked(content string, tools *parsers.Toolset, whole bool) []span {
	return mark(&record.Attempt{
		Reply:   record.Reply{Content: []byte(content), Finish: chat.Stop},
		Reading: parsers.Options{Tools: tools}, Whole: &whole, End: 1,
	}, "", func(*parsers.Call) kind { return call })
}

func TestMark(t *testing.T) {
	const call = `<tool_call>{"name": "go", "arguments": {"to": "Tokyo"}}</tool_call>`
	tools := parsers.NewToolset([]parsers.Tool{{Name: "go"}})
	for content, want := range map[string]string{
		"Plain é.":                         "prose(Plain é.)",
		"<think>Hm.</think>Yes." + call:    "markup(<think>)reasoning(Hm.)markup(</think>)prose(Yes.)call(" + call + ")",
		"<think>Hm.</think>" + call:        "markup(<think>)reasoning(Hm.)markup(</think>)call(" + call + ")",
		call + "Tokyo":                     "call(" + call + ")prose(Tokyo)",
		"Oh.<tool_call>\n?!\n</tool_call>": "prose(Oh.)dropped(<tool_call>\n?!\n</tool_call>)",
		"Hm.</think>Yes.":                  "reasoning(Hm.)markup(</think>)prose(Yes.)",
		`go(to="Rome")`:                    `call(go(to="Rome"))`,
	} {
		var got string
		for _, s := range marked(content, tools, true) {
			got += fmt.Sprintf("%s(%s)", s.Kind, s.Text)
		}
		if got != want {
			t.Errorf("%q:\n got %q\nwant %q", content, got, want)
		}
	}
}

// For every case, the spans are the whole text, and those called prose are what the scanner lets out.
func TestMarkAgreesWithTheParser(t *testing.T) {
	cases, err := record.Cases(fixtures.Cases)
	if err != nil {
		t.Fatal(err)
	}
	withoutSpace := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for _, c := range cases {
		r, err := c.ChatRequest()
		if err != nil {
			t.Fatal(err)
		}
		var all, gotProse, wantProse string
		var gotCall, wantCall bool
		scanner := parsers.NewScanner(parsers.Options{Tools: r.Toolset}, func(e parsers.Event) {
			if e.Kind == parsers.Prose {
				wantProse += string(e.Text)
			}
			wantCall = wantCall || e.Kind == parsers.Called && e.Call.Origin != parsers.InReasoning
		})
		scanner.Write(parsers.Content, []byte(c.Reply))
		scanner.Close(parsers.Stopped)
		for _, s := range marked(c.Reply, r.Toolset, false) {
			all, gotCall = all+s.Text, gotCall || s.Kind == "call"
			if s.Kind == "prose" {
				gotProse += s.Text
			}
		}
		if all != c.Reply || withoutSpace(gotProse) != withoutSpace(wantProse) || wantCall && !gotCall {
			t.Errorf("%s: %q", c.ID, marked(c.Reply, r.Toolset, false))
		}
	}
}

func finished(in *Inspector, body []byte, limit int, reply string) *request {
	trace := record.NewTrace(record.History{Began: time.Now(), Body: body}, limit)
	entry := in.Add(trace)
	attempt := trace.Begin(record.Attempt{Route: "m"}, &chat.Request{Body: body})
	said := &chat.Event{Kind: chat.Text, Text: []byte(reply)}
	trace.Hear(attempt, said)
	trace.Deliver(said)
	trace.End(http.StatusOK, nil, nil)
	in.Finish(entry)
	return entry.request()
}

func TestWhatIsKeptIsBounded(t *testing.T) {
	var in Inspector
	for range 2 * maxRequests {
		finished(&in, []byte("{}"), MaxText, "Hi.")
	}
	if kept := in.latest(""); len(kept) != maxRequests || kept[0].number != in.last {
		t.Errorf("%d are kept, from number %d", len(kept), kept[0].number)
	}
	large := make([]byte, 1<<20)
	for range 100 {
		finished(&in, large, MaxText, "Hi.")
	}
	if kept := len(in.latest("")); kept*len(large) > maxBytes || kept < 16 {
		t.Errorf("%d requests of 1 MiB are kept", kept)
	}
	r := finished(&in, make([]byte, 8<<20), MaxText, "Hi.")
	if r.size() > 8<<10 || r.canRecord() || string(r.Delivered.Content) != "Hi." {
		t.Errorf("a huge request takes %d bytes, and its reply is %q", r.size(), r.Delivered.Content)
	}
	for _, limit := range []int{MaxText, 0} {
		if r := finished(&in, []byte("{}"), limit, strings.Repeat("x", 8<<20)); r.size() > 3*MaxText || !r.isShortened() {
			t.Errorf("under the limit %d, a huge reply takes %d bytes", limit, r.size())
		}
	}
}
