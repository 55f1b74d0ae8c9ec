//go:build e2e

package inspector_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/toolhoist/toolhoist/e2e/internal/chromium"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/proxy"
)

const chatPath = "/v1/chat/completions"

func plainConfig(t *testing.T) proxy.Config {
	t.Helper()
	return proxy.Config{Backend: proxy.Backend{URL: replying(t, fake.Reply{Content: "Hi."})}}
}

func TestARestartIsToldAndNoLinkLeadsElsewhere(t *testing.T) {
	config := plainConfig(t)
	origin, stop := serveAt(t, "127.0.0.1:0", config)
	post(t, origin+chatPath, question("m", "Before."))
	b := chromium.Open(t, origin+"/inspect")
	b.Click("#list a")
	b.ShowsOnly("#detail h2", "Before.")

	stop()
	b.Shows("#notice", "has not answered since")
	serveAt(t, strings.TrimPrefix(origin, "http://"), config)
	post(t, origin+chatPath, question("m", "After."))
	b.Shows("#notice", "restarted at")
	b.ShowsOnly(headlines, "After.")
	b.ShowsOnly("#detail h2", "Before.")
	b.Click("#save-recording")
	b.ShowsOnly("#toast", "This request is no longer kept.")
	look(t, b, "restarted")
	b.Click("#dismiss")
	b.ShowsOnly("#notice", "")
	b.Do(chromedp.Reload())
	b.Shows("#detail", "from before toolhoist last started")
}

func TestAFrozenProxyIsNotLive(t *testing.T) {
	target, _ := url.Parse(serveTour(t, ""))
	forward := httputil.NewSingleHostReverseProxy(target)
	var frozen atomic.Bool
	front := backend(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if frozen.Load() {
			<-r.Context().Done()
			return
		}
		forward.ServeHTTP(w, r)
	}))
	b := chromium.Open(t, strings.TrimSuffix(front, "/v1")+"/inspect")
	b.ShowsOnly("#count", "5 requests")
	frozen.Store(true)
	b.ShowsOnly("#live", "Offline")
	b.Shows("#notice", "has not answered since")
	frozen.Store(false)
	b.ShowsOnly("#live", "Live")
	b.ShowsOnly("#notice", "")
}

func TestARequestIDOpensThatRequestAlone(t *testing.T) {
	origin := serve(t, plainConfig(t))
	post(t, origin+chatPath, question("m", "Seventy-nine."), "X-Request-Id", "turn-79")
	b := chromium.Open(t, origin+"/inspect?request_id=turn-7")
	b.Shows("#detail", "No request matches")
	post(t, origin+chatPath, question("m", "Seven."), "X-Request-Id", "turn-7")
	post(t, origin+chatPath, question("m", "Seventy."), "X-Request-Id", "turn-70")
	b.ShowsOnly("#count", "1 of 3 requests")
	b.ShowsOnly("#detail h2", "Seven.")

	b.Do(chromedp.Navigate(origin+"/inspect"), chromedp.SendKeys(chromedp.CSS("#search"), "turn-7"))
	b.ShowsOnly(headlines, "Seventy.|Seven.|Seventy-nine.")
	b.ShowsOnly("#detail h2", "Seven.")
}

func TestFiltersAreInTheAddressAndALinkCanBeCopied(t *testing.T) {
	config := plainConfig(t)
	config.Backend.URL, config.Backend.Retries, config.AllowHosts = backend(t, fake.Demo()), 1, []string{"robot.example"}
	origin := serve(t, config)
	for _, stop := range fake.Tour() {
		post(t, origin+stop.Path, stop.Body)
	}
	// The second is no secure context, and so has no navigator.clipboard.
	for _, page := range []string{origin + "/inspect", strings.Replace(origin, "127.0.0.1", "robot.example", 1) + "/inspect"} {
		b := chromium.Open(t, page)
		b.ShowsOnly("#count", "5 requests")
		b.Click("#wrong")
		b.Do(chromedp.SendKeys(chromedp.CSS("#model"), "d"), chromedp.SendKeys(chromedp.CSS("#search"), "the"))
		b.ShowsOnly(headlines, "Turn the porch light off.|Read me the whole manual.")
		is(t, b, "location.search", "?search=the&model=demo&wrong=1")
		b.ShowsOnly("#detail h2", "Turn the porch light off.")
		b.Click("#copy-link")
		b.ShowsOnly("#toast", "Copied")

		b.Evaluate(`document.getElementById("search").select()`)
		b.Do(chromedp.KeyEvent(kb.Paste))
		link := b.Evaluate(`document.getElementById("search").value`)
		if !strings.HasPrefix(link, page+"?search=the&model=demo&wrong=1#") {
			t.Fatalf("the link is %q", link)
		}
		b.Do(chromedp.Navigate(link))
		b.ShowsOnly("#count", "2 of 5 requests")
		b.ShowsOnly("#detail h2", "Turn the porch light off.")
		is(t, b, `["search", "model"].map(id => document.getElementById(id).value) + "," + wrong.checked`, "the,demo,true")
	}
}

func TestTheListHasAllThatIsKeptAndIsOneTabStop(t *testing.T) {
	origin := serve(t, plainConfig(t))
	for i := range 501 {
		post(t, origin+chatPath, question("m", fmt.Sprint("Turn ", i)))
	}
	b := chromium.Open(t, origin+"/inspect")
	b.ShowsOnly("#count", "500 requests")
	b.ShowsOnly("#detail h2", "Turn 500")
	const focused = `document.activeElement.id || document.activeElement.firstChild.textContent`
	b.Evaluate(`document.getElementById("live").focus()`)
	b.Do(chromedp.KeyEvent(kb.Tab))
	is(t, b, focused, "Turn 500")
	b.Do(chromedp.KeyEvent(kb.ArrowDown))
	b.ShowsOnly("#detail h2", "Turn 499")
	b.Do(chromedp.KeyEvent(kb.End), chromedp.KeyEvent(kb.ArrowUp))
	b.ShowsOnly("#detail h2", "Turn 2")
	is(t, b, focused, "Turn 2")
	b.Do(chromedp.KeyEvent(kb.Tab))
	is(t, b, focused, "copy-link")
}

func TestKeysInAnyScriptOpenWhatIsTheirs(t *testing.T) {
	config := plainConfig(t)
	config.APIKey, config.Keys = "Schlüssel-鍵", map[string]proxy.Key{"rover-1": {Secret: "ключ-1"}, "rover-2": {Secret: "key-2"}}
	origin := serve(t, config)
	post(t, origin+chatPath, question("m", "From one."), "X-Api-Key", "ключ-1")
	post(t, origin+chatPath, question("m", "From two."), "X-Api-Key", "key-2")
	openWith := func(key string) *chromium.Tab {
		b := chromium.Open(t, origin+"/inspect")
		b.Shows("#login", "Enter the key")
		b.Do(chromedp.SendKeys(chromedp.CSS("#key"), key+"\r"))
		return b
	}
	openWith("ключ-1").ShowsOnly(headlines, "From one.")

	b := openWith(config.APIKey)
	b.ShowsOnly(headlines, "From two.|From one.")
	b.Shows(".facts", "key rover-2")
	b.Do(chromedp.SendKeys(chromedp.CSS("#caller"), "r"))
	b.ShowsOnly("#list .meta .line", "rover-1 · m · Chat Completions")
	is(t, b, "location.search", "?key=rover-1")
	look(t, b, "keys")
}
