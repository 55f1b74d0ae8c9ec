package proxy

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/chat"
)

func (m *instruments) countReport(r *chat.Request) {
	report := r.Report
	m.retries.Add(report.Retries)
	for _, call := range report.Recovered {
		if call.Dialect != "" {
			m.counter("toolhoist_calls_recovered_total", "dialect", call.Dialect).Inc()
		}
		for _, repair := range call.Repairs {
			m.counter("toolhoist_repairs_total", "repair", repair).Inc()
		}
	}
	for _, dropped := range report.Dropped {
		m.counter("toolhoist_drops_total", "reason", string(dropped.Reason)).Inc()
	}
	for _, change := range report.Adapted {
		m.counter("toolhoist_adaptations_total", "change", change).Inc()
	}
	if decision := report.Quorum; decision != nil { // the model is then a configured name
		m.counter("toolhoist_quorum_decisions_total",
			"model", r.Model, "decided_by", decision.DecidedBy, "reason", decision.Reason).Inc()
	}
}

// countModel counts a request under its model, if that is a configured name. Any other is the client's to make up.
func (x *exchange) countModel(r *chat.Request, status int) {
	if x.routing.routes[r.Model] == nil {
		return
	}
	m := x.server.metrics
	m.counter("toolhoist_model_requests_total", "model", r.Model, "status", strconv.Itoa(status)).Inc()
	m.counter("toolhoist_model_calls_total", "model", r.Model).Add(x.calls)
	m.counter("toolhoist_model_drops_total", "model", r.Model).Add(len(r.Report.Dropped))
	m.counter("toolhoist_model_retries_total", "model", r.Model).Add(r.Report.Retries)
	if x.answered {
		m.set.GetOrCreatePrometheusHistogramExt(series("toolhoist_model_first_output_seconds", "model", r.Model),
			[]float64{0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30}).Update(x.firstOutput.Seconds())
	}
	for _, step := range r.Report.Failovers {
		m.counter("toolhoist_failovers_total", "model", step.From, "reason", step.Reason).Inc()
	}
}

// observe writes the request's one line of log and counts it.
func (x *exchange) observe() {
	x.fileTrace()
	x.endSpan()
	m, took := x.server.metrics, time.Since(x.began)
	route, code, level := "other", x.status(), zerolog.InfoLevel
	if x.protocol != nil {
		route = x.protocol.Name()
	}
	if code >= http.StatusBadRequest && code != statusHungUp {
		level = zerolog.WarnLevel
	}
	m.counter("toolhoist_requests_total", "route", route, "status", strconv.Itoa(code)).Inc()

	line := x.server.log.WithLevel(level).Int("status", code)
	if name := x.keyName(); name != "" {
		line.Str("key", name)
		m.counter("toolhoist_key_requests_total", "key", name, "status", strconv.Itoa(code)).Inc()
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
		if address := x.asked.Load(); address != nil {
			line.Str("backend", *address)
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
	if x.span != nil {
		line.Str("trace_id", x.span.TraceID())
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
