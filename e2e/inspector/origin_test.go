//go:build e2e

package inspector_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/toolhoist/toolhoist/e2e/internal/chromium"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/proxy"
)

func TestOnlyAListedPageUsesTheProxy(t *testing.T) {
	var reached atomic.Int64
	demo := fake.Demo()
	origin := serve(t, proxy.Config{
		AllowOrigins: []string{"http://app.example:*"},
		Backend: proxy.Backend{URL: backend(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery == "page" {
				reached.Add(1)
			}
			demo.ServeHTTP(w, r)
		}))},
	})
	page := backend(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>") }))
	chat, body := origin+"/v1/chat/completions?page", question("demo", "Hello?")
	uses := fmt.Sprintf(`Promise.all([
		fetch(%[1]q, {method: "POST", body: %[2]q, headers: {Authorization: "Bearer k", "Content-Type": "application/json"}})
			.then(r => r.headers.has("X-Request-Id") && r.status, () => "refused"),
		fetch(%[1]q, {method: "POST", body: %[2]q, mode: "no-cors"}).then(() => "sent"),
		new Promise(done => Object.assign(new WebSocket(%[3]q), {onopen: () => done("open"), onerror: () => done("refused")})),
	])`, chat, body, strings.Replace(origin, "http", "ws", 1)+"/v1/responses")

	b := chromium.Open(t, strings.Replace(page, "127.0.0.1", "other.example", 1))
	if got := b.Evaluate(uses); got != "refused,sent,refused" || reached.Load() != 0 {
		t.Errorf("another site's page got %s, and reached the backend %d times", got, reached.Load())
	}
	b.Do(chromedp.Navigate(strings.Replace(page, "127.0.0.1", "app.example", 1)))
	if got := b.Evaluate(uses); got != "200,sent,open" || reached.Load() == 0 {
		t.Errorf("the listed page got %s, and reached the backend %d times", got, reached.Load())
	}
}
