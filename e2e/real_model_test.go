//go:build e2e

package e2e_test

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// utterances are what callers say, each with the city whose weather it asks for, if any.
var utterances = []struct{ words, city string }{
	{"What is the weather in Tokyo?", "Tokyo"},
	{"Is it raining in London right now?", "London"},
	{"How hot is it in Cairo today?", "Cairo"},
	{"Check the weather in Oslo for me.", "Oslo"},
	{"Do I need a coat in Chicago?", "Chicago"},
	{"Weather for Hanoi, please.", "Hanoi"},
	{"I'm flying to Lima. What's it like outside there?", "Lima"},
	{"Tell me the current temperature in Berlin.", "Berlin"},
	{"Is it sunny in Sydney?", "Sydney"},
	{"Could you look up the conditions in Nairobi?", "Nairobi"},
	{"Hello there!", ""},
	{"What is seven times eight?", ""},
	{"Tell me a short joke.", ""},
	{"Thanks, that is all.", ""},
	{"Who wrote Hamlet?", ""},
}

var (
	spokenMarkup = regexp.MustCompile(`tool_call|tool_response|"arguments"|<\|`)
	spokenResult = regexp.MustCompile(`\b18\b|drizzl`)
)

// tally counts conversations.
type tally struct {
	Refused  int // the request failed
	Called   int // get_weather was called for the right city
	Answered int // after that call, the reply used its result and called nothing more
	Needless int // a call where none was asked for
	Silent   int // a reply with neither text nor a call
	Markup   int // markup in a reply's text
}

func (n *tally) converse(t *testing.T, url, words, city string) {
	t.Helper()
	a := newAgent(url, true)
	a.request.Messages[len(a.request.Messages)-1] = openai.UserMessage(words)
	a.request.Temperature, a.request.MaxTokens = openai.Float(0), openai.Int(64)
	first, err := a.turn(t.Context())
	refusal := new(openai.Error)
	if errors.As(err, &refusal) {
		n.Refused++
		return
	} else if err != nil {
		t.Fatal(err)
	}
	var second received
	last := &first
	switch {
	case len(first.Calls) == 0:
	case city == "":
		n.Needless++
	case strings.HasPrefix(first.Calls[0], `get_weather{"location":"`+city):
		n.Called++
		last = &second
		second = a.mustTurn(t)
		if len(second.Calls) == 0 && spokenResult.MatchString(second.Text) {
			n.Answered++
		}
	}
	if last.Text == "" && len(last.Calls) == 0 {
		n.Silent++
	}
	if spokenMarkup.MatchString(first.Text + second.Text) {
		n.Markup++
	}
	t.Logf("%q: %q, then %q", words, first, second)
}

// TestRealModelWithoutToolTemplate measures the table in docs/benchmarks.md.
func TestRealModelWithoutToolTemplate(t *testing.T) {
	model := os.Getenv("E2E_MODEL")
	if model == "" {
		t.Skip("set E2E_MODEL to the absolute path of a GGUF file, such as one from scripts/hf-to-gguf.py")
	}
	backends := map[string]starter{"llama-server": llama(), "no-jinja": llama("--no-jinja"), "ollama": ollama()}
	for name, start := range backends {
		t.Run(name, func(t *testing.T) {
			backend := start(t, model)
			converseAll := func(url string) (n tally) {
				for _, u := range utterances {
					n.converse(t, url, u.words, u.city)
				}
				return n
			}
			raw, proxied := converseAll(backend.URL), converseAll(rig.Proxy(t, backend.URL).URL)
			t.Logf("raw     %+v", raw)
			t.Logf("proxied %+v", proxied)
			if proxied.Refused+proxied.Silent+proxied.Markup > 0 || proxied.Answered <= raw.Answered {
				t.Error("proxied, want no refusal, silence or markup, and more calls followed by an answer than raw")
			}
		})
	}
}
