//go:build e2e

// Package chromium drives a page in a real browser.
package chromium

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// Tab is a page in a browser of its own.
type Tab struct {
	t   *testing.T
	Ctx context.Context // for chromedp
}

// Open starts a browser that ends with the test, and loads url in a window of 1280 by 720.
func Open(t *testing.T, url string) *Tab {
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
	b := &Tab{t, ctx}
	b.Do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate(url))
	return b
}

// Do runs the steps, and ends the test if one fails.
func (b *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.Ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// Click clicks the first element that matches.
func (b *Tab) Click(selector string) {
	b.t.Helper()
	b.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Evaluate gives the value of a JavaScript expression, or of its promise, as text.
func (b *Tab) Evaluate(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.Ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()",
		chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// Text is what is visible of the elements that match, joined by "|".
func (b *Tab) Text(selector string) string {
	b.t.Helper()
	return b.Evaluate(fmt.Sprintf(
		`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join("|")`, selector))
}

// Await waits until the text of the elements matches.
func (b *Tab) Await(selector, want string, matches func(got, want string) bool) {
	b.t.Helper()
	var got string
	defer func() {
		if !matches(got, want) {
			b.t.Logf("%s shows %q", selector, got)
		}
	}()
	rig.Eventually(b.t, fmt.Sprintf("%s to show %q", selector, want), func() bool {
		got = b.Text(selector)
		return matches(got, want)
	})
}

// Shows waits until the text is among that of the elements.
func (b *Tab) Shows(selector, want string) {
	b.t.Helper()
	b.Await(selector, want, strings.Contains)
}

// ShowsOnly waits until the text is all that the elements show.
func (b *Tab) ShowsOnly(selector, want string) {
	b.t.Helper()
	b.Await(selector, want, func(got, want string) bool { return got == want })
}
