//go:build e2e

// Package report_test reads the pages of bench and tune in Chromium. With E2E_PICTURES set to a folder, it saves pictures
// of them there.
package report_test

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench"
	"github.com/toolhoist/toolhoist/e2e/internal/chromium"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func TestTheFirstScreenAnswers(t *testing.T) {
	before, o := options(t, respond, "good"), options(t, respond, "worse")
	run(t.Context(), t, before)
	o.Baseline = before.Out
	b := chromium.Open(t, run(t.Context(), t, o))
	for _, width := range []int64{375, 1280} {
		b.Do(chromedp.EmulateViewport(width, 660))
		expect(t, onFirstScreen(b, ".finding"), "worse", "25.0 raw", "90.0 proxied", "Fails the gate",
			"1 task that passed in the baseline: radio/soul", "live")
	}
	save(t, b, "one.png", chromedp.CaptureScreenshot())

	o.Models = []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "worse"}
	b.Do(chromedp.Navigate(run(t.Context(), t, o)))
	expect(t, onFirstScreen(b, ".answer"), "Best a, with 100.0 proxied and 25.0 raw. It ties with b.",
		"Regressed worse on radio/soul")
}

func TestAnInterruptedRunNeverWins(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	b := chromium.Open(t, run(ctx, t, options(t, func(request gjson.Result) fake.Reply {
		model, user := request.Get("model").Str, request.Get("messages.1.content").Str
		if model == "stopped" && user == "Play folk" {
			interrupt()
		}
		if model == "mute" {
			return fake.Reply{Content: "No."}
		}
		return respond(request)
	}, "mute", "worse", "stopped", "waiting")))
	save(t, b, "interrupted.png", chromedp.FullScreenshot(100))
	expect(t, onFirstScreen(b, ".answer"), "Best worse", "Interrupted stopped, after 2 of 4 tasks", "Did not start waiting")
	b.ShowsOnly(".finding h2", "worse|mute|stopped [unfinished]")
	b.ShowsOnly(".finding.good", "")
	last := b.Text(".finding:last-child") + b.Text("#latency")
	expect(t, last, "100.0", "Interrupted after 2 of 4 tasks")
	if strings.Contains(last, "meets the live-voice") || strings.Contains(b.Text("#latency"), "stopped") {
		t.Errorf("the interrupted run is judged or plotted: %s", last)
	}
}

func TestTheScattersCornerAgreesWithTheVerdict(t *testing.T) {
	o := options(t, respond, "good", "twin", "hesitant", "worse", longName)
	o.VoiceScore = 95
	b := chromium.Open(t, run(t.Context(), t, o))
	const inCorner = `[...document.querySelectorAll(".dot")].filter(dot => {
		const zone = document.querySelector(".zone").getBoundingClientRect(), at = dot.getBoundingClientRect();
		return at.left + at.width / 2 <= zone.right && at.top + at.height / 2 <= zone.bottom;
	}).map(dot => dot.title)`
	if got, want := b.Evaluate(inCorner), "good,twin,"+longName; got != want {
		t.Errorf("the corner holds %s, want %s", got, want)
	}
	if ready := strings.Count(b.Text(".finding"), "meets the live-voice limits"); ready != 3 {
		t.Errorf("%d runs are ready", ready)
	}
	const unreadable = `[...document.querySelectorAll(".scatter li, .scatter .x")].filter((label, _, all) => {
		const a = label.getBoundingClientRect(), overlaps = b => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
			Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
		return label.scrollWidth > label.clientWidth || all.some(other => other != label && overlaps(other.getBoundingClientRect()));
	}).map(label => label.innerText)`
	for _, width := range []int64{1280, 375} {
		b.Do(chromedp.EmulateViewport(width, 720))
		expect(t, b.Text(".scatter li"), "good", "twin", longName, "too slow", "inaccurate")
		if got := b.Evaluate(unreadable); got != "" {
			t.Errorf("at %d pixels these labels are covered or cut: %s", width, got)
		}
	}
}

func TestAnOpenedTurnShowsWhatTheModelWasGiven(t *testing.T) {
	b := chromium.Open(t, run(t.Context(), t, options(t, respond, "worse")))
	b.Click(".failures button")
	b.Shows("aside .opening", "You are a <b>radio</b>.")
	b.Click("aside .tools summary")
	save(t, b, "turn.png", chromedp.CaptureScreenshot())
	expect(t, b.Text("aside .opening"), "play Plays R&B & more.", "Such as R&B")
	expect(t, b.Text("aside .call"), `"D&B"`)
	// The model's own text stays as it was written.
	shown := b.Text(".failures, aside > p, aside .sides p, aside .call, aside .opening")
	if strings.Contains(shown, "u0026") || !strings.Contains(shown, `play(genre: "R&B")`) {
		t.Errorf("the page shows %s", shown)
	}
}

func TestTheGridIsOneTabStop(t *testing.T) {
	b := chromium.Open(t, run(t.Context(), t, options(t, respond, "good", "worse")))
	const focused = `document.activeElement.closest(".heat") ? document.activeElement.popoverTargetElement.id : "outside"`
	b.Evaluate(`document.querySelector(".failures button").focus()`)
	for _, step := range [][2]string{
		{kb.Tab, "reply-0-0"}, {kb.ArrowLeft, "reply-0-0"}, {kb.ArrowRight, "reply-0-1"}, {kb.ArrowDown, "reply-1-1"},
		{kb.End, "reply-1-3"}, {kb.ArrowUp, "reply-0-3"}, {kb.Home, "reply-0-0"}, {kb.ArrowRight, "reply-0-1"},
		{kb.Enter, "outside"}, {kb.Escape, "reply-0-1"}, {kb.Tab, "outside"},
	} {
		b.Do(chromedp.KeyEvent(step[0]))
		if got := b.Evaluate(focused); got != step[1] {
			t.Fatalf("after the key %q the focus is on %s, want %s", step[0], got, step[1])
		}
	}
}

func TestThePagesFitAPhoneAndASheetOfPaper(t *testing.T) {
	long := options(t, respond, longName, "worse", "good")
	tuned := bench.TuneOptions{Options: options(t, respond, longName), Try: []string{"examples"}}
	if err := bench.Tune(t.Context(), tuned, io.Discard, io.Discard); err != nil {
		t.Fatal(err)
	}
	b := chromium.Open(t, "about:blank")
	for name, address := range map[string]string{
		"long": run(t.Context(), t, long),
		"demo": run(t.Context(), t, bench.Options{Demo: true, Out: t.TempDir()}),
		"tune": "file://" + filepath.Join(tuned.Out, "tune.html"),
	} {
		b.Do(chromedp.Navigate(address))
		for _, view := range []struct {
			name, media, scheme string
			width               int64
			mustFit             string
		}{
			{"wide", "screen", "light", 1280, "html, .scroll"},
			{"narrow", "screen", "dark", 375, "html"},
			{"paper", "print", "dark", 700, "html, .scroll"}, // A4 within its margins
		} {
			emulate(t, b, view.media, view.scheme)
			b.Do(chromedp.EmulateViewport(view.width, 720))
			save(t, b, name+"-"+view.name+".png", chromedp.FullScreenshot(100))
			tooWide := `[...document.querySelectorAll("` + view.mustFit + `")].filter(e => e.scrollWidth > e.clientWidth)`
			if got := b.Evaluate(tooWide + ".map(e => e.innerText.slice(0, 40))"); got != "" {
				t.Errorf("%s, %s: too wide: %q", name, view.name, got)
			}
		}
		save(t, b, name+".pdf", chromedp.PrintToPDF())
		if got := b.Evaluate("getComputedStyle(document.body).backgroundColor"); got != "rgb(255, 255, 255)" {
			t.Errorf("%s prints on %s", name, got)
		}
		if got := b.Evaluate(`[...document.querySelectorAll(".failures table")].every(e => e.checkVisibility())`); got != "true" {
			t.Errorf("%s prints without some of its failures", name)
		}
		emulate(t, b, "screen", "light")
	}
}
