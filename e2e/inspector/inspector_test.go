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

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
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
	b := open(t, origin+"/inspect")
	b.showsOnly("#count", "5 requests")
	b.shows("#wrote .reasoning", "softer light")
	b.shows("#wrote pre .call", "{'name': 'set_light'")
	b.shows("#wrote pre .markup", "</think>")
	b.shows("#got .call", `"kitchen"`)
	b.shows("#did", "single quotes")
	b.shows("#timeline", "first token")

	b.click("#wrong")
	b.showsOnly(headlines, "Turn the porch light off.|Read me the whole manual.")
	b.shows("#wrote", "Attempt 2")
	b.shows("#wrote pre .dropped", "?? porch")
	b.click(`#list a[href="#1"]`)
	b.shows("#got .bad", "exceeds the context size")

	folder := t.TempDir()
	download := browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder}
	if _, err := chromedp.Call(b.ctx, browser.SetDownloadBehavior, download); err != nil {
		t.Fatal(err)
	}
	id := b.text(".facts code")
	for button, file := range map[string][2]string{"#save-curl": {".sh", "curl "}, "#save-recording": {".jsonl", `{"version":1`}} {
		b.click(button)
		rig.Eventually(t, "the file of "+button, func() bool {
			saved, _ := os.ReadFile(filepath.Join(folder, id+file[0]))
			return strings.HasPrefix(string(saved), file[1]) && strings.Contains(string(saved), "whole manual")
		})
	}

	b.click("#wrong")
	post(t, origin+"/v1/chat/completions", question("other", "Hello?"), "X-Request-Id", "call-77")
	b.showsOnly("#count", "6 requests")
	b.showsOnly("#detail h2", "Hello?")
	b.do(chromedp.SendKeys(chromedp.CSS("#model"), "o"))
	b.showsOnly(headlines, "Hello?")
	b.do(chromedp.Navigate(origin + "/inspect?request_id=" + id))
	b.showsOnly(headlines, "Read me the whole manual.")
	b.do(chromedp.SendKeys(chromedp.CSS("#id"), "!"))
	b.shows("#detail", "No request matches")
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
	b := open(t, origin+"/inspect")
	b.shows("#detail", "No chat request has come yet")
	var client sync.WaitGroup
	defer client.Wait()
	finish := sync.OnceFunc(func() { close(proceed) })
	defer finish()
	client.Go(func() { post(t, origin+"/v1/chat/completions", question("m", "Count.")) })
	b.showsOnly("#got pre", "One")
	b.showsOnly("#list .tag", "open")
	finish()
	b.showsOnly("#got pre", "One two.")
	b.showsOnly("#list .tag", "")
}

func TestTextStaysText(t *testing.T) {
	const html = `</pre></script><img src=x onerror="document.title='ran'"><b>bold</b>`
	reply := fake.Reply{Reasoning: html, Content: html + "\u202e" +
		`<tool_call>{"name": "set_light", "arguments": {"room": ` + chat.Quote(html) + `}}</tool_call>`}
	origin := serve(t, proxy.Config{Backend: proxy.Backend{
		URL: backend(t, fake.Backend{Respond: func(gjson.Result) fake.Reply { return reply }}),
	}})
	post(t, origin+"/v1/chat/completions", question(html, html), "X-Request-Id", html)
	b := open(t, origin+"/inspect")
	for _, selector := range []string{headlines, "#list .meta", "#detail h2", ".facts code", "#wrote", "#got .prose", "#timeline"} {
		b.shows(selector, html)
	}
	b.shows("#wrote", `\u202e`)
	if got := b.evaluate(`[document.title, document.querySelectorAll("img, b").length]`); got != "toolhoist inspector,0" {
		t.Errorf("the title and the number of elements from the text are %s", got)
	}
}

func TestThePageAsksForTheKey(t *testing.T) {
	b := open(t, serveTour(t, "the-key")+"/inspect")
	b.shows("#login", "Enter the key")
	b.do(chromedp.SendKeys(chromedp.CSS("#key"), "another\r"))
	b.shows("#refused", "not the key")
	b.showsOnly(headlines, "")
	b.do(chromedp.SendKeys(chromedp.CSS("#key"), "the-key\r"))
	b.showsOnly("#count", "5 requests")
	b.do(chromedp.Reload())
	b.showsOnly("#count", "5 requests")
}

func TestAnotherOriginCannotRead(t *testing.T) {
	origin := serveTour(t, "")
	other := backend(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><a href="%s/inspect">Inspect</a>`, origin)
	}))
	b := open(t, other)
	if got := b.evaluate(`fetch("` + origin + `/inspect/requests").then(r => r.text(), () => "refused")`); got != "refused" {
		t.Errorf("the other page read %.100s", got)
	}
	if _, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS("a"))); err != nil {
		t.Fatal(err)
	}
	b.showsOnly("#count", "5 requests")
}

func TestLightAndDarkWideAndNarrow(t *testing.T) {
	origin := serveTour(t, "")
	b := open(t, origin+"/inspect")
	backgrounds := map[string]bool{}
	for _, scheme := range []string{"light", "dark"} {
		media := emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
			t.Fatal(err)
		}
		backgrounds[b.evaluate("getComputedStyle(document.body).backgroundColor")] = true

		b.do(chromedp.EmulateViewport(1280, 660, chromedp.EmulateScale(1.5)))
		b.shows("#wrote", "softer light")
		b.look(scheme + "-wide")

		b.do(chromedp.EmulateViewport(375, 1250))
		b.showsOnly("#wrote", "")
		b.look(scheme + "-narrow-list")
		b.click(`#list a[href="#4"]`)
		b.shows("#wrote", "Attempt 2")
		b.showsOnly(headlines, "")
		b.look(scheme + "-narrow")
		b.click(".back")
		b.shows(headlines, "Good morning")
	}
	if len(backgrounds) != 2 {
		t.Errorf("both schemes have the background %v", backgrounds)
	}
}

func TestConfidenceAndFailoverShow(t *testing.T) {
	const call = `<tool_call>{"name": "set_light", "arguments": {}}</tool_call>`
	replying := func(reply fake.Reply) string {
		return backend(t, fake.Backend{Respond: func(gjson.Result) fake.Reply { return reply }})
	}
	unsure := fake.Reply{Content: call, Tokens: []chat.Token{{Text: call, Logprob: -0.693}}}
	origin := serve(t, proxy.Config{Models: map[string]proxy.Backend{
		"small": {URL: replying(unsure), MinConfidence: 0.9, Fallback: "big"},
		"big":   {URL: replying(fake.Reply{Content: "Which light?"})},
	}})
	post(t, origin+"/v1/chat/completions", question("small", "Light."))
	b := open(t, origin+"/inspect")
	b.shows("#did", "50.0% for set_light, withheld")
	b.shows("#did", "small was unsure, so big was asked")
	b.showsOnly("#timeline .line", "1. small|2. big|client")
	b.showsOnly("#got pre", "Which light?")
	b.look("confidence")
}

// look checks that nothing has to be scrolled sideways, and saves a picture if that is wanted.
func (b *tab) look(name string) {
	b.t.Helper()
	const tooWide = `[...document.querySelectorAll("html, nav, article, section")].filter(e => e.scrollWidth > e.clientWidth)`
	if found := b.evaluate(tooWide + ".map(e => e.id || e.tagName)"); found != "" {
		b.t.Errorf("%s: %s is wider than its place", name, found)
	}
	folder := os.Getenv("E2E_PICTURES")
	if folder == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, "inspector-"+name+".png"), picture, 0o644)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}
