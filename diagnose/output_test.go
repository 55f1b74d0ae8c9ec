package diagnose

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/canonical"
)

func TestKeysAreSentAndNeverPrinted(t *testing.T) {
	const key, other = "sk-Zq7/Jx9+Kw3", "Vb5Yn8Qr2"
	echo := "keys " + key + " " + other + " "
	servers := map[string]http.Handler{
		"in text":      startBackend(saying(echo + hermesCall)),
		"at a cut":     startBackend(saying(echo + strings.Repeat("x", excerpt/2-38) + echo + strings.Repeat("y", excerpt))),
		"in arguments": startBackend(always(calling("get_weather", `{"city":"`+echo+`"}`))),
		"in a refusal": startBackend(refusing(400, echo+"tools are not supported")),
		"in a 401":     answering(401, "text/plain", echo),
		"as a model":   fake.Backend{Models: []string{key}, Respond: saying(hermesCall)},
	}
	for name, server := range servers {
		t.Run(name, func(t *testing.T) {
			url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				got := r.Header.Get("Authorization")
				if got != "Bearer "+key {
					t.Errorf("%s came with Authorization %q", r.URL, got)
				}
				w.Header().Set("X-Echo", echo)
				server.ServeHTTP(w, r)
			}))
			for _, options := range []Options{
				{URL: url, Key: key, Header: http.Header{"X-Api-Key": {other}}, Verbose: true},
				{URL: url, Header: http.Header{"X-Api-Key": {other}, "Authorization": {"Bearer " + key}}, JSON: true},
			} {
				options.Quick = true
				got := run(t, options)
				all := fmt.Sprint(got.out, got.log, got.err)
				for _, piece := range []string{"Zq7", "Jx9", "Kw3", "Vb5", "Qr2"} {
					at := strings.Index(all, piece)
					if at >= 0 {
						t.Fatalf("part of a key is printed: %s", all[max(0, at-200):at+3])
					}
				}
				contains(t, all, "[hidden]")
			}
		})
	}
}

func TestADummyKeyLeavesOtherWordsAlone(t *testing.T) {
	got := newSecrets("x", nil).Hide("mixtral: bad key x")
	if got != "mixtral: bad key [hidden]" {
		t.Errorf("got %q", got)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a redirect was followed")
	}))
	url := serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect))
	for _, model := range []string{"", "tiny"} {
		got := run(t, Options{URL: url, Key: "secret-key", Model: model})
		contains(t, fmt.Sprint(got.err), "redirects (307) to "+elsewhere)
	}
}

func TestTextFromTheServerCannotControlTheTerminal(t *testing.T) {
	const nasty = "\x1b]0;title\a\x1b[2J\u009b\u202e\r"
	for _, respond := range []script{
		saying(nasty + "\nVerdict: ok\n" + hermesCall), always(calling("f\u009b", nasty)),
		always(failing(500, nasty)), refusing(400, nasty),
	} {
		server := withRoute(fake.Backend{Models: []string{nasty}, Respond: respond}, "/version", `{"version":"\u001b[2J"}`)
		got := run(t, Options{URL: serve(t, server), Verbose: true, Quick: true})
		all := fmt.Sprint(got.out, got.log, got.err)
		at := strings.IndexAny(all, "\x1b\a\u009b\u202e\r")
		if at >= 0 {
			t.Errorf("a control character is printed: %q", all[max(0, at-80):at+1])
		}
		if strings.Contains(got.out, "\nVerdict: ok") {
			t.Errorf("the model's text passes for a verdict:\n%s", got.out)
		}
	}
}

func TestTheReportFitsEightyColumns(t *testing.T) {
	got := run(t, Options{Demo: true})
	contains(t, got.out, "scripted backend", "Verdict: leak", "toolhoist serve --demo")
	for line := range strings.Lines(got.out) {
		if columns(strings.TrimSuffix(line, "\n")) > 80 {
			t.Errorf("too long: %s", line)
		}
	}
	if got.log != "" {
		t.Errorf("progress was written to what is no terminal: %q", got.log)
	}
}

func TestThePrintedCurlRepeatsTheRequest(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	const awkward = `it's $HOME, ` + "`id`" + `, {\"a\", \\ 山田}`
	type request struct{ Body, Key, Extra, Plain string }
	var first, last atomic.Pointer[request]
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.HasSuffix(r.URL.Path, "/completions") {
			last.Store(&request{canonical.JSON(string(body)), r.Header.Get("Authorization"), r.Header.Get("Api-Key"),
				r.Header.Get("X-Note")})
			first.CompareAndSwap(nil, last.Load())
		}
		fake.Reply{Content: hermesCall}.Send(w, gjson.ParseBytes(body))
	}))
	options := Options{
		URL: url, Model: "o'model", Key: "key-one", KeyVariable: "MY_KEY", Quick: true,
		Request: chatRequest(awkward, "", "", weatherTool), Header: http.Header{"Api-Key": {"key-two"}, "X-Note": {awkward}},
	}
	printed := reportOn(t, options).Get("checks.0.curl").Str
	last.Store(nil)
	shell := exec.CommandContext(t.Context(), "sh", "-c", printed)
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "MY_KEY=key-one", "API_KEY=key-two"}
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s\n%v: %s", printed, err, out)
	}
	if diff := cmp.Diff(first.Load(), last.Load()); diff != "" {
		t.Errorf("%s\n(-diagnose +curl):\n%s", printed, diff)
	}
}
