package proxy

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// instruments are a server's metrics. No label takes its value from a client or from a reply.
type instruments struct {
	set                  *metrics.Set
	calls, retries       *metrics.Counter
	addedDelay, duration *metrics.PrometheusHistogram
}

func newInstruments(open *budget) *instruments {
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

func (m *instruments) write(w io.Writer) {
	m.set.WritePrometheus(w)
	metrics.WriteProcessMetrics(w)
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (m *instruments) count(name, label, value string) {
	m.set.GetOrCreateCounter(name + "{" + label + `="` + labelEscaper.Replace(value) + `"}`).Inc()
}

func (m *instruments) countReport(r *chat.Request) {
	report := r.Report
	m.retries.Add(report.Retries)
	for _, call := range report.Recovered {
		if call.Dialect != "" {
			m.count("toolhoist_calls_recovered_total", "dialect", call.Dialect)
		}
		for _, repair := range call.Repairs {
			m.count("toolhoist_repairs_total", "repair", repair)
		}
	}
	for _, dropped := range report.Dropped {
		m.count("toolhoist_drops_total", "reason", string(dropped.Reason))
	}
	for _, change := range report.Adapted {
		m.count("toolhoist_adaptations_total", "change", change)
	}
	if decision := report.Quorum; decision != nil { // the model is then a configured name
		m.set.GetOrCreateCounter(fmt.Sprintf(`toolhoist_quorum_decisions_total{model="%s",decided_by="%s",reason="%s"}`,
			labelEscaper.Replace(r.Model), decision.DecidedBy, decision.Reason)).Inc()
	}
}

// observe writes the request's one line of log and counts it.
func (x *exchange) observe() {
	x.fileTrace()
	m, took := x.server.metrics, time.Since(x.began)
	route, code, level := "other", x.status(), zerolog.InfoLevel
	if x.protocol != nil {
		route = x.protocol.Name()
	}
	if code >= http.StatusBadRequest && code != statusHungUp {
		level = zerolog.WarnLevel
	}
	m.set.GetOrCreateCounter(`toolhoist_requests_total{route="` + route + `",status="` + strconv.Itoa(code) + `"}`).Inc()

	line := x.server.log.WithLevel(level).Int("status", code)
	if name := x.keyName(); name != "" {
		line.Str("key", name)
		m.set.GetOrCreateCounter(`toolhoist_key_requests_total{key="` + labelEscaper.Replace(name) + `",status="` + strconv.Itoa(code) + `"}`).Inc()
	}
	if r := x.request; r != nil {
		m.countReport(r)
		x.countModel(r, code)
		m.calls.Add(x.calls)
		m.duration.Update(took.Seconds())
		if x.answered {
			m.addedDelay.Update(x.delay.Seconds())
		}
		logReport(line.Str("model", r.ShortModel()).Bool("stream", r.Stream).Int("calls", x.calls), r.Report)
		if len(x.tools) > 0 {
			line.Strs("tools", x.tools)
		}
	} else {
		line.Bytes("method", x.http.Method()).Bytes("path", x.http.Path()[:min(len(x.http.Path()), 256)])
	}
	if f := x.failure; f != nil {
		// The messages of the other errors may quote the request or the model.
		line.Str("error", f.Code)
		if f.Body == nil && f.Status >= http.StatusInternalServerError {
			line.Str("cause", f.Message)
		}
	}
	line.Str("request_id", x.requestID())
	if parent := x.header.Get("Traceparent"); parent != "" {
		line.Str("traceparent", parent[:min(len(parent), maxRequestID)])
	}
	if x.backendsID != "" {
		line.Str("backend_request_id", x.backendsID)
	}
	line.Float64("ms", float64(took.Microseconds())/1000).Msg(route)
}

func logReport(line *zerolog.Event, report *chat.Report) {
	var dialects, dropped []string
	recovered := 0
	for _, call := range report.Recovered {
		if call.Dialect != "" {
			recovered++
			if !slices.Contains(dialects, call.Dialect) {
				dialects = append(dialects, call.Dialect)
			}
		}
	}
	for _, d := range report.Dropped {
		dropped = append(dropped, string(d.Reason))
	}
	line.Int("recovered", recovered)
	if len(dialects) > 0 {
		line.Str("dialect", strings.Join(dialects, ","))
	}
	if len(dropped) > 0 {
		line.Strs("dropped", dropped)
	}
	if report.Retries > 0 {
		line.Int("retries", report.Retries)
	}
	if steps := report.Failovers; len(steps) > 0 {
		line.Str("failover", steps[0].Reason).Str("fallback", steps[len(steps)-1].To)
	}
	if decision := report.Quorum; decision != nil {
		line.Str("decided_by", decision.DecidedBy).Str("reason", decision.Reason).Strs("by", decision.Models)
	}
}
