package proxy

import (
	"strconv"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// countModel counts a request under its model, if that is a configured name. Any other is the client's to make up.
func (x *exchange) countModel(r *chat.Request, status int) {
	if x.routing.routes[r.Model] == nil {
		return
	}
	set, model := x.server.metrics.set, `model="`+labelEscaper.Replace(r.Model)+`"`
	set.GetOrCreateCounter(`toolhoist_model_requests_total{` + model + `,status="` + strconv.Itoa(status) + `"}`).Inc()
	set.GetOrCreateCounter(`toolhoist_model_calls_total{` + model + `}`).Add(x.calls)
	set.GetOrCreateCounter(`toolhoist_model_drops_total{` + model + `}`).Add(len(r.Report.Dropped))
	set.GetOrCreateCounter(`toolhoist_model_retries_total{` + model + `}`).Add(r.Report.Retries)
	if x.answered {
		set.GetOrCreatePrometheusHistogramExt(`toolhoist_model_first_output_seconds{`+model+`}`,
			[]float64{0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30}).Update(x.firstOutput.Seconds())
	}
	for _, step := range r.Report.Failovers {
		set.GetOrCreateCounter(
			`toolhoist_failovers_total{model="` + labelEscaper.Replace(step.From) + `",reason="` + step.Reason + `"}`).Inc()
	}
}
