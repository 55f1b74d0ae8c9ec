//go:build e2e

package inspector_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/proxy"
)

// tab is a page in a browser of its own.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func open(t *testing.T, url string) *tab {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("this test needs chromium on the PATH. Install it: apt-get install chromium")
	}
	// chromedp switches the sandbox off for root alone, under whom Chromium would not start with it.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.StartTimeout(rig.Patience), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP *.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := context.WithTimeout(context.Background(), 3*rig.Patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &tab{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate(url))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) evaluate(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()",
		chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// text is what is visible of the elements that match, joined by "|".
func (b *tab) text(selector string) string {
	b.t.Helper()
	return b.evaluate(fmt.Sprintf(
		`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join("|")`, selector))
}

func (b *tab) await(selector, want string, matches func(got, want string) bool) {
	b.t.Helper()
	var got string
	defer func() {
		if !matches(got, want) {
			b.t.Logf("%s shows %q", selector, got)
		}
	}()
	rig.Eventually(b.t, fmt.Sprintf("%s to show %q", selector, want), func() bool {
		got = b.text(selector)
		return matches(got, want)
	})
}

// shows waits until the text is among that of the elements, and showsOnly until it is all of it.
func (b *tab) shows(selector, want string) {
	b.t.Helper()
	b.await(selector, want, strings.Contains)
}

func (b *tab) showsOnly(selector, want string) {
	b.t.Helper()
	b.await(selector, want, func(got, want string) bool { return got == want })
}

func backend(t *testing.T, handler http.Handler) string {
	t.Helper()
	base, stop, err := fake.Start(handler)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return base
}

// serve starts a proxy with the inspector on, and returns its origin.
func serve(t *testing.T, config proxy.Config) string {
	t.Helper()
	config.Inspect = true
	server, err := proxy.New(config)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Shutdown(t.Context()) })
	return "http://" + listener.Addr().String()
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
