//go:build e2e

// Package inspector_test drives the page of serve --inspect in Chromium. With E2E_PICTURES set to a folder, it saves
// pictures of the page there.
package inspector_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/chromium"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/proxy"
)

const (
	headlines = "#list a > .line"
	lightTool = `"tools":[{"type":"function","function":{"name":"set_light"}}]`
)

func question(model, text string) string {
	return `{"model":` + chat.Quote(model) + `,"stream":true,"messages":[{"role":"user","content":` + chat.Quote(text) + `}],` +
		lightTool + "}"
}

func TestReadingFilteringAndSaving(t *testing.T) {
	origin := serveTour(t, "")
	b := chromium.Open(t, origin+"/inspect")
	b.ShowsOnly("#count", "5 requests")
	b.Shows("#wrote .reasoning", "softer light")
	b.Shows("#wrote pre .call", "{'name': 'set_light'")
	b.Shows("#wrote pre .markup", "</think>")
	b.Shows("#got .call", `"kitchen"`)
	b.Shows("#did", "single quotes")
	b.Shows("#timeline", "first token")

	b.Click("#wrong")
	b.ShowsOnly(headlines, "Turn the porch light off.|Read me the whole manual.")
	b.Shows("#wrote", "Attempt 2")
	b.Shows("#wrote pre .dropped", "?? porch")
	b.Click("#list li:last-child a")
	b.Shows("#got .bad", "exceeds the context size")

	id := b.Text(".facts code")
	for button, file := range map[string][2]string{"#save-curl": {".sh", "curl "}, "#save-recording": {".jsonl", `{"version":1`}} {
		if saved := string(
			download(t, b, button, id+file[0]),
		); !strings.HasPrefix(saved, file[1]) ||
			!strings.Contains(saved, "whole manual") {
			t.Errorf("%s saves %.200s", button, saved)
		}
	}

	b.Click("#wrong")
	post(t, origin+"/v1/chat/completions", question("other", "Hello?"), "X-Request-Id", "call-77")
	b.ShowsOnly("#count", "6 requests")
	b.ShowsOnly("#detail h2", "Hello?")
	b.Do(chromedp.SendKeys(chromedp.CSS("#model"), "o"))
	b.ShowsOnly(headlines, "Hello?")
	b.Do(chromedp.Navigate(origin + "/inspect?request_id=" + id))
	b.ShowsOnly(headlines, "Read me the whole manual.")
	b.Do(chromedp.SendKeys(chromedp.CSS("#search"), "!"))
	b.Shows("#detail", "No request matches")
}

func TestAStreamShowsWhileItIsOpen(t *testing.T) {
	proceed := make(chan bool)
	pausing := backend(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/chat/completions" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"One"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		<-proceed
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":" two."},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	origin := serve(t, proxy.Config{Backend: proxy.Backend{URL: pausing}})
	b := chromium.Open(t, origin+"/inspect")
	b.Shows("#detail", "No chat request has come yet")
	var client sync.WaitGroup
	defer client.Wait()
	finish := sync.OnceFunc(func() { close(proceed) })
	defer finish()
	client.Go(func() { post(t, origin+"/v1/chat/completions", question("m", "Count.")) })
	b.ShowsOnly("#got pre", "One")
	b.ShowsOnly("#list .tag", "open")
	finish()
	b.ShowsOnly("#got pre", "One two.")
	b.ShowsOnly("#list .tag", "")
}

func TestTextStaysText(t *testing.T) {
	const html = `</pre></script><img src=x onerror="document.title='ran'"><b>bold</b>`
	reply := fake.Reply{Reasoning: html, Content: html + "\u202e" +
		`<tool_call>{"name": "set_light", "arguments": {"room": ` + chat.Quote(html) + `}}</tool_call>`}
	origin := serve(t, proxy.Config{Backend: proxy.Backend{
		URL: backend(t, fake.Backend{Respond: func(gjson.Result) fake.Reply { return reply }}),
	}})
	post(t, origin+"/v1/chat/completions", question(html, html), "X-Request-Id", html)
	b := chromium.Open(t, origin+"/inspect")
	for _, selector := range []string{headlines, "#list .meta", "#detail h2", ".facts code", "#wrote", "#got .prose", "#timeline"} {
		b.Shows(selector, html)
	}
	b.Shows("#wrote", `\u202e`)
	if got := b.Evaluate(`[document.title, document.querySelectorAll("img, b").length]`); got != "toolhoist inspector,0" {
		t.Errorf("the title and the number of elements from the text are %s", got)
	}
}

func TestThePageAsksForTheKey(t *testing.T) {
	b := chromium.Open(t, serveTour(t, "the-key")+"/inspect")
	b.Shows("#login", "Enter the key")
	b.Do(chromedp.SendKeys(chromedp.CSS("#key"), "another\r"))
	b.Shows("#refused", "not the key")
	b.ShowsOnly(headlines, "")
	b.Do(chromedp.SendKeys(chromedp.CSS("#key"), "the-key\r"))
	b.ShowsOnly("#count", "5 requests")
	b.Do(chromedp.Reload())
	b.ShowsOnly("#count", "5 requests")
}

func TestAnotherOriginCannotRead(t *testing.T) {
	origin := serveTour(t, "")
	other := backend(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><a href="%s/inspect">Inspect</a>`, origin)
	}))
	b := chromium.Open(t, other)
	if got := b.Evaluate(`fetch("` + origin + `/inspect/requests").then(r => r.text(), () => "refused")`); got != "refused" {
		t.Errorf("the other page read %.100s", got)
	}
	if _, err := chromedp.RunResponse(b.Ctx, chromedp.Click(chromedp.CSS("a"))); err != nil {
		t.Fatal(err)
	}
	b.ShowsOnly("#count", "5 requests")
}

func TestLightAndDarkWideAndNarrow(t *testing.T) {
	origin := serveTour(t, "")
	b := chromium.Open(t, origin+"/inspect")
	backgrounds := map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		media := emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		}
		if _, err := chromedp.Call(b.Ctx, emulation.SetEmulatedMedia, media); err != nil {
			t.Fatal(err)
		}
		backgrounds[b.Evaluate("getComputedStyle(document.body).backgroundColor")] = true

		b.Do(chromedp.EmulateViewport(1280, 660, chromedp.EmulateScale(1.5)))
		b.Shows("#wrote", "softer light")
		look(t, b, scheme+"-wide")

		b.Do(chromedp.EmulateViewport(375, 1250))
		b.ShowsOnly("#wrote", "")
		look(t, b, scheme+"-narrow-list")
		b.Click("#list li:nth-child(2) a")
		b.Shows("#wrote", "Attempt 2")
		b.ShowsOnly(headlines, "")
		look(t, b, scheme+"-narrow")
		b.Click(".back")
		b.Shows(headlines, "Good morning")
	}
	if len(backgrounds) != 2 {
		t.Errorf("both schemes have the background %v", backgrounds)
	}
}

func TestConfidenceAndFailoverShow(t *testing.T) {
	const call = `<tool_call>{"name": "set_light", "arguments": {}}</tool_call>`
	unsure := fake.Reply{Content: call, Tokens: []chat.Token{{Text: call, Logprob: -0.693}}}
	origin := serve(t, proxy.Config{Models: map[string]proxy.Backend{
		"small": {URL: replying(t, unsure), MinConfidence: 0.9, Fallback: "big"},
		"big":   {URL: replying(t, fake.Reply{Content: "Which light?"})},
	}})
	post(t, origin+"/v1/chat/completions", question("small", "Light."))
	b := chromium.Open(t, origin+"/inspect")
	b.Shows("#did", "50.0% for set_light, withheld")
	b.Shows("#did", "small was unsure, so big was asked")
	b.ShowsOnly("#timeline .line", "1. small|2. big|client")
	b.ShowsOnly("#got pre", "Which light?")
	look(t, b, "confidence")
}

// look checks that nothing has to be scrolled sideways, and saves a picture if that is wanted.
func look(t *testing.T, b *chromium.Tab, name string) {
	t.Helper()
	const tooWide = `[...document.querySelectorAll("html, nav, article, section")].filter(e => e.scrollWidth > e.clientWidth)`
	if found := b.Evaluate(tooWide + ".map(e => e.id || e.tagName)"); found != "" {
		t.Errorf("%s: %s is wider than its place", name, found)
	}
	folder := os.Getenv("E2E_PICTURES")
	if folder == "" {
		return
	}
	picture, err := chromedp.Run(b.Ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, "inspector-"+name+".png"), picture, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
