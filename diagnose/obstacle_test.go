package diagnose

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func answering(status int, contentType, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

func serveTLS(t *testing.T, handler http.Handler) *httptest.Server {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestEachObstacleHasItsOwnMessage(t *testing.T) {
	const json = "application/json"
	secure := serveTLS(t, startBackend(healthy)).URL
	fine := serve(t, startBackend(healthy))
	denied := serve(t, answering(401, json, `{"error":{"message":"Invalid API Key"}}`))
	loading := serve(t, answering(503, json, `{"error":{"message":"Loading model"}}`))
	lacking := serve(t, startBackend(always(failing(404, "model 'big' not found"))))
	hung := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	tests := map[string]Options{
		"wants a key":                    {URL: denied},
		"refused the key":                {URL: denied, Key: "wrong-key", Model: "tiny"},
		"still loading (HTTP 503":        {URL: loading},
		"try again in a moment":          {URL: loading, Model: "tiny"},
		"is not ready":                   {URL: serve(t, answering(502, "text/plain", "Bad Gateway"))},
		"limiting requests":              {URL: serve(t, startBackend(always(failing(429, "slow down"))))},
		"most servers have it at":        {URL: serve(t, http.NotFoundHandler()) + "/api"},
		"no OpenAI-compatible API":       {URL: serve(t, http.NotFoundHandler()), Model: "tiny"},
		"a web page":                     {URL: serve(t, answering(200, "text/html", "<html>")), Model: "tiny"},
		"lists no models":                {URL: serve(t, fake.Backend{})},
		"--all: one two":                 {URL: serve(t, fake.Backend{Models: []string{"one", "two"}})},
		`not know the model "big"`:       {URL: lacking, Model: "big"},
		"with or without tools":          {URL: serve(t, startBackend(always(failing(500, "out of memory"))))},
		"--cacert FILE, or use -k":       {URL: secure},
		"begin the URL with https://":    {URL: strings.Replace(secure, "https", "http", 1)},
		"begin the URL with http://":     {URL: strings.Replace(fine, "http", "https", 1)},
		"raise --max-time":               {URL: hung, MaxTime: 50 * time.Millisecond},
		"not JSON: line 2":               {URL: fine, Request: []byte("{\n\"a\": x}")},
		`has no "messages"`:              {URL: fine, Request: []byte(`[1]`)},
		`has no "tools"`:                 {URL: fine, Request: []byte(`{"messages":[{}]}`)},
		"cannot read the CA certificate": {URL: fine, CACert: filepath.Join(t.TempDir(), "none.pem")},
	}
	closed := httptest.NewServer(nil) // last, so that no other server takes its port
	closed.Close()
	tests["nothing is listening"] = Options{URL: closed.URL}
	for want, options := range tests {
		t.Run(want, func(t *testing.T) {
			got := run(t, options)
			if got.err == nil || got.works || got.out != "" {
				t.Fatalf("got %+v, want only an error", got)
			}
			contains(t, got.err.Error(), want)
		})
	}
}

func TestTLSSettingsReachTheProxyAndTheCommands(t *testing.T) {
	server := serveTLS(t, demoBackend())
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(caFile, certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	report := reportOn(t, Options{URL: server.URL, Quick: true, CACert: caFile})
	contains(t, report.Get("serve_command").Str, "--cacert "+caFile)
	contains(t, report.Get("checks.0.curl").Str, "--cacert "+caFile)
	report = reportOn(t, Options{URL: server.URL, Quick: true, Insecure: true})
	contains(t, report.Get("serve_command").Str, "--insecure")
	contains(t, report.Get("checks.0.curl").Str, " -k")
}

func TestAServerThatDiesIsNotAskedAgainAndAgain(t *testing.T) {
	report := reportOn(t, Options{URL: serve(t, chatHandler(func(request gjson.Result, w http.ResponseWriter) {
		if !strings.Contains(request.Raw, weatherQuestion) {
			panic(http.ErrAbortHandler)
		}
		healthy(request).Send(w, request)
	}))})
	got := strings.Join(checksWith(report, "raw", failed), " ")
	if got != "no_arguments" {
		t.Errorf("failed: %s\n%s", got, report)
	}
	contains(t, report.Get("summary").Str, "stopped answering")
}

func TestAnInterruptedRunGivesNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	url := serve(t, startBackend(func(request gjson.Result) fake.Reply {
		if strings.Contains(request.Raw, "Paris") {
			cancel()
		}
		return healthy(request)
	}))
	var out strings.Builder
	if works, err := Run(ctx, Options{URL: url}, &out, io.Discard); works || err == nil || out.Len() > 0 {
		t.Errorf("works = %v, err = %v, output %q", works, err, out.String())
	}
}
