//go:build !slim

package tracing

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Tracer begins turns. It is safe for concurrent use.
type Tracer struct {
	spans       trace.Tracer
	withContent bool
}

// New returns nil without a provider. Unless withContent is set, no span holds what a user or a model said.
func New(provider trace.TracerProvider, withContent bool) *Tracer {
	if provider == nil {
		return nil
	}
	return &Tracer{provider.Tracer("github.com/toolhoist/toolhoist", trace.WithSchemaURL(semconv.SchemaURL)), withContent}
}

// Turn is the span of one request. Attempt may be called from any goroutine, and the other methods from one.
type Turn struct {
	tracer *Tracer
	ctx    context.Context // holds span
	span   trace.Span
	began  time.Time

	spoke, called bool
	finish        string
	said          *output // nil unless content is captured
}

// Begin starts a turn's span under the caller's traceparent. r is nil for a request that was refused unread.
func (t *Tracer) Begin(arrival Arrival, r *chat.Request) *Turn {
	name, attributes := "chat", []attribute.KeyValue{
		semconv.GenAIOperationNameChat, semconv.GenAIProviderNameKey.String("toolhoist"),
		attribute.String("toolhoist.protocol", arrival.Protocol),
		attribute.String("toolhoist.request_id", label(arrival.RequestID)),
	}
	if arrival.Key != "" {
		attributes = append(attributes, attribute.String("toolhoist.key", label(arrival.Key)))
	}
	if r != nil {
		name = spanName(r)
		attributes = append(attributes, semconv.GenAIRequestModel(label(r.Model)), semconv.GenAIRequestStream(r.Stream))
	}
	caller := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{
		"traceparent": arrival.Header.Get("Traceparent"), "tracestate": arrival.Header.Get("Tracestate"),
	})
	turn := &Turn{tracer: t, began: arrival.Began}
	turn.ctx, turn.span = t.spans.Start(caller, name,
		trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(arrival.Began), trace.WithAttributes(attributes...))
	if r != nil && turn.capturesContent() {
		turn.said = newOutput()
		turn.span.SetAttributes(inputMessages(r.Messages))
	}
	return turn
}

func spanName(r *chat.Request) string { return strings.TrimSpace("chat " + label(r.Model)) }

// label makes an attribute of a name that came from outside. It is a copy, so that a queued span does not keep the body, and
// valid UTF-8, or the exporter would lose the whole batch.
func label(text string) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), 128)], "\uFFFD"))
}

func (t *Turn) capturesContent() bool { return t.tracer.withContent && t.span.IsRecording() }

// TraceID is the id of the trace, in hex.
func (t *Turn) TraceID() string { return t.span.SpanContext().TraceID().String() }

// Deliver notes an event that is going to the client.
func (t *Turn) Deliver(e *chat.Event) {
	t.said.add(e)
	switch {
	case e.Kind == chat.Text && !t.spoke:
		t.spoke = true
		t.span.SetAttributes(attribute.Float64("toolhoist.time_to_first_word", time.Since(t.began).Seconds()))
	case e.Kind == chat.Call:
		if !t.called {
			t.called = true
			t.span.SetAttributes(attribute.Float64("toolhoist.time_to_first_call", time.Since(t.began).Seconds()))
		}
		t.span.AddEvent("toolhoist.call", trace.WithAttributes(describeCall(e.Call)...))
	case e.Kind == chat.Finish && e.Choice == 0:
		t.finish = label(e.Reason)
	}
}

func describeCall(call *chat.ToolCall) []attribute.KeyValue {
	attributes := []attribute.KeyValue{semconv.GenAIToolCallID(label(call.ID)), attribute.Bool("toolhoist.misfit", call.Misfit)}
	if call.Offered { // any other name is the model's own text
		attributes = append(attributes, semconv.GenAIToolName(label(call.Name)))
	}
	return attributes
}

// End closes the span. failure and report may be nil.
func (t *Turn) End(status int, failure *chat.Error, report *chat.Report) {
	t.span.SetAttributes(semconv.HTTPResponseStatusCode(status))
	if report != nil && t.span.IsRecording() {
		t.span.SetAttributes(describeReport(report)...)
	}
	if failure != nil { // its message may quote the conversation
		t.span.SetAttributes(semconv.ErrorTypeKey.String(failure.Code))
	}
	if status >= http.StatusInternalServerError { // by the conventions, a server has not failed by refusing a request
		t.span.SetStatus(codes.Error, "")
	}
	endWithReply(t.span, t.finish, t.said)
}

func endWithReply(span trace.Span, finish string, said *output) {
	if finish != "" {
		span.SetAttributes(semconv.GenAIResponseFinishReasons(finish))
	}
	if said != nil {
		span.SetAttributes(said.messages(finish))
	}
	span.End()
}

func describeReport(report *chat.Report) []attribute.KeyValue {
	lists := map[string][]string{}
	add := func(name string, words ...string) {
		for _, word := range words {
			if word != "" && !slices.Contains(lists[name], word) {
				lists[name] = append(lists[name], word)
			}
		}
	}
	add("adaptations", report.Adapted...)
	for _, call := range report.Recovered {
		add("dialects", call.Dialect)
		add("repairs", call.Repairs...)
	}
	for _, dropped := range report.Dropped {
		add("drops", string(dropped.Reason))
	}
	for _, step := range report.Failovers {
		add("failovers", step.Reason)
	}
	attributes := []attribute.KeyValue{
		attribute.Int("toolhoist.retries", report.Retries), attribute.Bool("toolhoist.fallback_text", report.Fallback),
	}
	for name, words := range lists {
		attributes = append(attributes, attribute.StringSlice("toolhoist."+name, words))
	}
	if report.Quorum != nil {
		attributes = append(attributes, attribute.String("toolhoist.decided_by", report.Quorum.DecidedBy))
	}
	return attributes
}
