//go:build e2e

package inspector_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/chromium"
	"github.com/toolhoist/toolhoist/e2e/internal/rig"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/proxy"
)

func backend(t *testing.T, handler http.Handler) string {
	t.Helper()
	base, stop, err := fake.Start(handler)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return base
}

// replying starts a backend that always gives one reply.
func replying(t *testing.T, reply fake.Reply) string {
	t.Helper()
	return backend(t, fake.Backend{Respond: func(gjson.Result) fake.Reply { return reply }})
}

// serve starts a proxy with the inspector on, and returns its origin.
func serve(t *testing.T, config proxy.Config) string {
	t.Helper()
	origin, _ := serveAt(t, "127.0.0.1:0", config)
	return origin
}

func serveAt(t *testing.T, address string, config proxy.Config) (origin string, stop func()) {
	t.Helper()
	config.Inspect = true
	server, err := proxy.New(config)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	stop = sync.OnceFunc(func() { _ = server.Shutdown(t.Context()) })
	t.Cleanup(stop)
	return "http://" + listener.Addr().String(), stop
}

// allowDownloads returns the folder in which the page's files land.
func allowDownloads(t *testing.T, b *chromium.Tab) string {
	t.Helper()
	folder := t.TempDir()
	download := browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder}
	if _, err := chromedp.Call(b.Ctx, browser.SetDownloadBehavior, download); err != nil {
		t.Fatal(err)
	}
	return folder
}

// download clicks a button, and returns the file that it saves.
func download(t *testing.T, b *chromium.Tab, button, name string) (saved []byte) {
	t.Helper()
	path := filepath.Join(allowDownloads(t, b), name)
	b.Click(button)
	rig.Eventually(t, "the file of "+button, func() bool {
		saved, _ = os.ReadFile(path)
		return len(saved) > 0
	})
	return saved
}

// is checks the value of a JavaScript expression.
func is(t *testing.T, b *chromium.Tab, expression, want string) {
	t.Helper()
	if got := b.Evaluate(expression); got != want {
		t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// post sends a request, with headers as pairs of a name and a value, and reads its reply.
func post(t *testing.T, url, body string, header ...string) {
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
}

// serveTour starts a proxy that has answered the demo's requests.
func serveTour(t *testing.T, key string) string {
	t.Helper()
	origin := serve(t, proxy.Config{APIKey: key, Backend: proxy.Backend{URL: backend(t, fake.Demo()), Retries: 1}})
	for _, stop := range fake.Tour() {
		post(t, origin+stop.Path, stop.Body, "Authorization", "Bearer "+key)
	}
	return origin
}
