//go:build e2e

package rig

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const (
	chatPath   = "/v1/chat/completions"
	renderOnly = "_debug_render_only"
)

// Tap stands in front of a backend, changes nothing, and remembers the last chat request that was no probe.
type Tap struct {
	URL string

	backend *Server
	mu      sync.Mutex
	last    []byte
}

// NewTap starts a tap on backend.
func NewTap(t *testing.T, backend *Server) *Tap {
	t.Helper()
	target, err := url.Parse(backend.URL)
	if err != nil {
		t.Fatal(err)
	}
	relay := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		// llama-server closes a connection after a stream without saying so, which would fail the next POST.
		Transport:     &http.Transport{DisableKeepAlives: true},
		FlushInterval: -1,
		ErrorLog:      log.New(t.Output(), "tap: ", 0),
	}
	tap := &Tap{backend: backend}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		isProbe := gjson.GetBytes(body, renderOnly).Bool() || gjson.GetBytes(body, "max_tokens").Int() == 1
		if r.URL.Path == chatPath && !isProbe {
			tap.mu.Lock()
			tap.last = body
			tap.mu.Unlock()
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	tap.URL = server.URL
	return tap
}

// Request returns the body of the last chat request.
func (tap *Tap) Request() []byte {
	tap.mu.Lock()
	defer tap.mu.Unlock()
	return tap.last
}

// Prompt returns the last chat request as the backend itself renders it for the model.
func (tap *Tap) Prompt(t *testing.T) string {
	t.Helper()
	if tap.backend.name != "ollama" {
		return post(t, tap.backend.URL+"/apply-template", tap.Request()).Get("prompt").String()
	}
	body, err := sjson.SetBytes(tap.Request(), renderOnly, true)
	if err == nil {
		body, err = sjson.SetBytes(body, "stream", false)
	}
	if err != nil {
		t.Fatal(err)
	}
	return post(t, tap.backend.URL+chatPath, body).Get("_debug_info.rendered_template").String()
}

func post(t *testing.T, url string, body []byte) gjson.Result {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("POST %s %s: status %d, error %v: %s", url, body, response.StatusCode, err, reply)
	}
	return gjson.ParseBytes(reply)
}
