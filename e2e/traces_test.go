//go:build e2e

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// tracingProxy starts toolhoist serve with some flags, and with its traces going to a collector. The queue is
// short, an export never times out, and the variable of headers is malformed.
func tracingProxy(t *testing.T, collector string, flags ...string) *rig.Server {
	t.Helper()
	addr := rig.FreeAddr(t)
	cmd := rig.Command(t, rig.Binary(t), append([]string{"serve", "--listen", addr}, flags...)...)
	cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector, "OTEL_SERVICE_NAME=rover-proxy",
		"OTEL_BSP_MAX_QUEUE_SIZE=8", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=8", "OTEL_EXPORTER_OTLP_TIMEOUT=600000",
		"OTEL_BSP_EXPORT_TIMEOUT=600000", "OTEL_EXPORTER_OTLP_HEADERS=Bearer collectors-key")
	return rig.Start(t, cmd, addr, "/healthz")
}

func TestTheCollectorsReceiverGetsARetriedTurnUnderTheCallersTrace(t *testing.T) {
	t.Parallel()
	const trace, callersSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	addr, readyAddr := rig.FreeAddr(t), rig.FreeAddr(t)
	receiver := rig.Start(t, rig.Command(t, "otlp-receiver", addr, readyAddr), readyAddr, "/")
	script := rig.Script{
		Pieces:    []string{"One moment.", "<tool_call>", `{"name": "get_weather", "arguments": {"location": "Tok`},
		Otherwise: callUnderSchema,
	}
	proxy := tracingProxy(t, "http://"+addr, "--backend", rig.Llama(t, script.Write(t)).URL)
	respondOverHTTP(t, proxy.URL+"/v1/chat/completions", http.Header{"Traceparent": {"00-" + trace + "-" + callersSpan + "-01"}},
		`"model":"scripted","messages":[{"role":"user","content":"Weather in Tokyo?"}],"tools":[{"type":"function",
		"function":{"name":"get_weather","parameters":{"type":"object","properties":{"location":{"type":"string"}}}}}]`)
	proxy.Terminate(t) // which sends the spans that wait for their batch
	proxy.Wait(t)

	received := receiver.Log(t)
	spans := gjson.Get(received, "..#.resourceSpans.0.scopeSpans.0.spans|@flatten").Array()
	attribute := func(span gjson.Result, key string) string {
		return span.Get(fmt.Sprintf(`attributes.#(key==%q).value.@values.0`, key)).String()
	}
	if len(spans) != 3 {
		t.Fatalf("%d spans arrived, want 3", len(spans))
	}
	var got [][]string
	for _, span := range spans { // in the order in which they ended
		hasUsage := fmt.Sprint(attribute(span, "gen_ai.usage.output_tokens") != "")
		got = append(got, []string{
			span.Get("name").Str, span.Get("traceId").Str, span.Get("parentSpanId").Str,
			attribute(span, "toolhoist.purpose"), attribute(span, "toolhoist.retries"), hasUsage,
		})
	}
	turn := spans[2].Get("spanId").Str
	want := [][]string{
		{"chat scripted", trace, turn, "first", "", "true"},
		{"chat scripted", trace, turn, "under_schema", "", "true"},
		{"chat scripted", trace, callersSpan, "", "1", "false"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("name, trace, parent, purpose, retries and usage (-want +got):\n%s", diff)
	}
	if !strings.Contains(received, "rover-proxy") || regexp.MustCompile("Tokyo|location|moment").MatchString(received) {
		t.Error("the spans lack the service's name, or hold the conversation")
	}
	if log := proxy.Log(t); !strings.Contains(log, "ignoring an OTEL_ variable") || strings.Contains(log, "collectors-key") {
		t.Error("the log does not tell of the malformed headers, or repeats them")
	}
}

func TestNoRequestWaitsForAStalledCollector(t *testing.T) {
	t.Parallel()
	var asked atomic.Bool
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		asked.Store(true)
		<-r.Context().Done()
	}))
	t.Cleanup(collector.Close)
	proxy := tracingProxy(t, collector.URL, "--backend", newReplica(t).backendURL)
	for range 30 { // several times what the queue holds
		respondOverHTTP(t, proxy.URL+"/v1/responses", http.Header{}, `"input":"Hello."`)
	}
	rig.Eventually(t, "an export", asked.Load)
	proxy.Terminate(t)
	if code := proxy.Wait(t); code != 0 || !strings.Contains(proxy.Log(t), "the last traces were not sent") {
		t.Errorf("the proxy exited with %d, or did not say that traces were lost", code)
	}
}
