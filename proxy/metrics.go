package proxy

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/VictoriaMetrics/metrics"
)

// metricHelp says what each metric measures, by its name after "toolhoist_".
var metricHelp = map[string]string{
	"adaptations_total":          "Changes made to requests so that a backend takes them.",
	"added_delay_seconds":        "The time from the first byte of an answer to the first text or whole call sent.",
	"attempts_total":             "Requests to a model, by their purpose.",
	"calls_recovered_total":      "Delivered calls that were found in text.",
	"calls_total":                "Delivered calls.",
	"chat_duration_seconds":      "The time of whole chat requests.",
	"drops_total":                "Calls and markup that were neither delivered nor spoken.",
	"failovers_total":            "Turns left to another replica or to a fallback.",
	"key_requests_total":         "The requests of each named key.",
	"model_calls_total":          "Delivered calls, by the configured model.",
	"model_drops_total":          "Drops, by the configured model.",
	"model_first_output_seconds": "The time from a request to its first text or call.",
	"model_requests_total":       "Chat requests, by the configured model.",
	"model_retries_total":        "Retries, by the configured model.",
	"open_requests":              "Requests that are open now.",
	"quorum_decisions_total":     "The decisions of each quorum.",
	"recordings_lost_total":      "Requests that --record could not write.",
	"repairs_total":              "Repairs made to delivered calls.",
	"requests_total":             "Requests. A stream that broke counts under its error's status.",
	"retries_total":              "Further requests that turns sent to mend a reply.",
	"stored_bytes":               "The size of the stored responses.",
}

// instruments are a server's metrics. No label takes its value from a client or from a reply.
type instruments struct {
	set                  *metrics.Set
	calls, retries       *metrics.Counter
	addedDelay, duration *metrics.PrometheusHistogram
}

func newInstruments(open *budget) *instruments {
	metrics.ExposeMetadata(true)
	set := metrics.NewSet()
	set.NewGauge("toolhoist_open_requests", func() float64 { return float64(open.used.Load()) })
	return &instruments{
		set:     set,
		calls:   set.NewCounter("toolhoist_calls_total"),
		retries: set.NewCounter("toolhoist_retries_total"),
		addedDelay: set.NewPrometheusHistogramExt("toolhoist_added_delay_seconds",
			[]float64{0.0001, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10}),
		duration: set.NewPrometheusHistogramExt("toolhoist_chat_duration_seconds",
			[]float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120}),
	}
}

// write fills in the HELP lines, which the library leaves empty.
func (m *instruments) write(w io.Writer) {
	var page bytes.Buffer
	m.set.WritePrometheus(&page)
	metrics.WriteProcessMetrics(&page)
	for line := range strings.Lines(page.String()) {
		if name, isHelp := strings.CutPrefix(strings.TrimSpace(line), "# HELP "); isHelp {
			help := cmp.Or(metricHelp[strings.TrimPrefix(name, "toolhoist_")], "A measure of the process or of Go's runtime.")
			line = fmt.Sprintf("# HELP %s %s\n", name, help)
		}
		_, _ = io.WriteString(w, line) // writes to memory
	}
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// series names a metric with its labels, which are pairs of a name and a value.
func series(name string, labels ...string) string {
	text := append(make([]byte, 0, 128), name...)
	for i, separator := 0, byte('{'); i < len(labels); i, separator = i+2, ',' {
		text = append(append(text, separator), labels[i]...)
		text = append(append(append(text, `="`...), labelEscaper.Replace(labels[i+1])...), '"')
	}
	return string(append(text, '}'))
}

func (m *instruments) counter(name string, labels ...string) *metrics.Counter {
	return m.set.GetOrCreateCounter(series(name, labels...))
}
