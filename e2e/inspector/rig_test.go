//go:build e2e

package inspector_test

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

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
