//go:build e2e

package report_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench"
	"github.com/toolhoist/toolhoist/e2e/internal/chromium"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

const suite = `
name: radio
surfaces:
  - name: radio
    persona: You are a <b>radio</b>.
    tools:
      - name: play
        description: Plays R&B & more.
        parameters: {type: object, properties: {genre: {type: string, description: Such as R&B}}}
    scenarios:
      - {id: jazz, user: Play jazz, tool: play, arguments: {genre: jazz}}
      - {id: soul, user: Play R&B, tool: play, arguments: {genre: R&B}}
      - {id: folk, user: Play folk, tool: play, arguments: {genre: folk}}
      - {id: hello, user: Hello, tool: none}
`

var longName = "hf.co/" + strings.Repeat("a_very_long_name_", 8) + "Q4_K_M.gguf"

// respond plays what was asked for, as text. The model "worse" mishears R&B, and "hesitant" is slow to speak.
func respond(request gjson.Result) fake.Reply {
	model := request.Get("model").Str
	genre, plays := strings.CutPrefix(request.Get("messages.@reverse.0.content").Str, "Play ")
	switch {
	case !plays && model == "hesitant":
		time.Sleep(firstWordLimit)
		fallthrough
	case !plays:
		return fake.Reply{Content: "Hello."}
	case model == "worse" && genre == "R&B":
		genre = `D\u0026B`
	}
	return fake.Reply{Content: `<tool_call>{"name": "play", "arguments": {"genre": "` + genre + `"}}</tool_call>`}
}

const firstWordLimit = time.Second

func options(t *testing.T, respond func(gjson.Result) fake.Reply, models ...string) bench.Options {
	t.Helper()
	backend := httptest.NewServer(fake.Backend{Models: models, Respond: respond})
	t.Cleanup(backend.Close)
	o := bench.Options{Backend: backend.URL, Models: models, Out: t.TempDir(), VoiceFirstWord: firstWordLimit}
	o.Suite = filepath.Join(t.TempDir(), "radio.yaml")
	if err := os.WriteFile(o.Suite, []byte(suite), 0o600); err != nil {
		t.Fatal(err)
	}
	return o
}

// run returns the address of the report. A run may fail its gate, or be interrupted.
func run(ctx context.Context, t *testing.T, o bench.Options) string {
	t.Helper()
	err := bench.Run(ctx, o, io.Discard, io.Discard)
	if err != nil && !errors.Is(err, bench.ErrFailedTask) && ctx.Err() == nil {
		t.Fatal(err)
	}
	return "file://" + filepath.Join(o.Out, "report.html")
}

// onFirstScreen is the text of the elements that match and lie wholly in the window.
func onFirstScreen(b *chromium.Tab, selector string) string {
	return b.Evaluate(fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.getBoundingClientRect().bottom <= innerHeight)
		.map(e => e.innerText.replace(/\s+/g, " ")).join("|")`, selector))
}

func expect(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from %q", want, got)
		}
	}
}

func emulate(t *testing.T, b *chromium.Tab, media, scheme string) {
	t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(b.Ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media, Features: features})
	if err != nil {
		t.Fatal(err)
	}
}

// save keeps a picture or a PDF, if that is wanted.
func save(t *testing.T, b *chromium.Tab, name string, take chromedp.Action[[]byte]) {
	t.Helper()
	folder := os.Getenv("E2E_PICTURES")
	if folder == "" {
		return
	}
	content, err := chromedp.Run(b.Ctx, take)
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, name), content, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
