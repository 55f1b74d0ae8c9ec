package cli

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/valyala/fasthttp/fasthttputil"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/proxy"
)

const demoRequest = `{"model":"` + fake.DemoModel + `","messages":[{"role":"user","content":"What is the weather in Tokyo?"}],` +
	`"tools":[{"type":"function","function":{"name":"get_weather",` +
	`"parameters":{"type":"object","properties":{"location":{"type":"string"}}}}}]}`

const demoText = `
The backend is a script, not a model. Asked directly, it leaks a think block and a call into "content":

%s

Through toolhoist, the text is clean and the call is in "tool_calls":

%s

See that request, and a few others, at %s

Press Ctrl-C to stop.

`

func printDemo(w io.Writer, backend, proxied string, needsKey bool) {
	curl := func(base, options string) string {
		url, body := term.Quote(base+"/chat/completions"), term.Quote(demoRequest)
		return fmt.Sprintf("curl -s %s%s -H 'Content-Type: application/json' -d %s", url, options, body)
	}
	var key string
	if needsKey {
		key = ` -H "Authorization: Bearer $TOOLHOIST_API_KEY"`
	}
	fmt.Fprintf(w, demoText, curl(backend, ""), curl(proxied, key), inspectorURL(proxied))
}

func inspectorURL(base string) string { return strings.TrimSuffix(base, "/v1") + "/inspect" }

// sendDemoRequests gives the inspector something to show. They go through the real proxy, but stay out of the recording.
func (s *service) sendDemoRequests(config proxy.Config) error {
	unrecorded := config
	unrecorded.Record = nil
	if err := s.server.Reload(unrecorded); err != nil {
		return err
	}
	listener := fasthttputil.NewInmemoryListener() // the real one may want a certificate to be trusted
	go func() { _ = s.server.Serve(listener) }()   // until Shutdown
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return listener.Dial() },
		DisableKeepAlives: true,
	}}
	for _, sample := range fake.Tour() {
		request, err := http.NewRequest(http.MethodPost, "http://demo"+sample.Path, strings.NewReader(sample.Body))
		if err != nil {
			return err
		}
		if config.APIKey != "" {
			request.Header.Set("Authorization", "Bearer "+config.APIKey)
		}
		response, err := client.Do(request)
		if err != nil {
			return fmt.Errorf("the demo's own request failed: %w", err)
		}
		_, _ = io.Copy(io.Discard, response.Body) // the inspector shows how it ended
		response.Body.Close()
	}
	return s.server.Reload(config)
}
