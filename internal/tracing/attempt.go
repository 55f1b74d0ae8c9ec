//go:build !slim

package tracing

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// Attempt is the span of one request to a backend. Only these have the usage, so that a sum over a trace counts it once.
type Attempt struct {
	ctx   context.Context // holds span
	span  trace.Span
	began time.Time

	finish string
	said   *output // nil unless content is captured
}

// Attempt starts a child of the turn's span.
func (t *Turn) Attempt(a turn.Attempt) *Attempt {
	attempt := &Attempt{began: time.Now()}
	attempt.ctx, attempt.span = t.tracer.spans.Start(t.ctx, spanName(a.Request), trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(semconv.GenAIOperationNameChat, semconv.GenAIProviderNameOpenAI)) // the API, whoever serves it
	if attempt.span.IsRecording() {
		attempt.span.SetAttributes(describeAttempt(a)...)
	}
	if t.tracer.withContent && attempt.span.IsRecording() {
		attempt.said = newOutput()
	}
	return attempt
}

func describeAttempt(a turn.Attempt) []attribute.KeyValue {
	host, portText, _ := net.SplitHostPort(a.Address)
	port, _ := strconv.Atoi(portText)
	attributes := []attribute.KeyValue{
		semconv.GenAIRequestModel(label(a.Request.Model)), semconv.ServerAddress(host), semconv.ServerPort(port),
		attribute.String("toolhoist.purpose", a.Purpose),
	}
	if a.Model != "" {
		attributes = append(attributes, attribute.String("toolhoist.model", label(a.Model)))
	}
	for field, value := range gjson.Parse(chat.View(a.Request.Body)).All() {
		if value.Type != gjson.Number {
			continue
		}
		switch field.Str {
		case "temperature":
			attributes = append(attributes, semconv.GenAIRequestTemperature(value.Num))
		case "top_p":
			attributes = append(attributes, semconv.GenAIRequestTopP(value.Num))
		case "seed":
			attributes = append(attributes, semconv.GenAIRequestSeed(int(value.Int())))
		case "max_tokens", "max_completion_tokens":
			attributes = append(attributes, semconv.GenAIRequestMaxTokens(int(value.Int())))
		}
	}
	return attributes
}

// Outgoing returns a copy of the request whose traceparent is this span, so that the backend's own spans come under it.
func (a *Attempt) Outgoing(r *chat.Request) *chat.Request {
	fields := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(a.ctx, fields)
	if len(fields) == 0 {
		return r
	}
	sent := *r
	sent.Header = slices.Clone(r.Header).Without(func(name string) bool { return name == "Traceparent" })
	sent.Header = append(sent.Header, chat.HeaderField{Name: "Traceparent", Value: fields["traceparent"]})
	return &sent
}

// Hear notes a raw event.
func (a *Attempt) Hear(e *chat.Event) {
	a.said.add(e)
	switch {
	case e.Kind == chat.Start:
		a.span.SetAttributes(semconv.GenAIResponseID(label(e.Head.ID)), semconv.GenAIResponseModel(label(e.Head.Model)))
		if !e.Head.Whole {
			a.span.SetAttributes(semconv.GenAIResponseTimeToFirstChunk(time.Since(a.began).Seconds()))
		}
	case e.Kind == chat.Finish && e.Choice == 0:
		a.finish = label(e.Reason)
	}
	if e.Usage == "" {
		return
	}
	for path, key := range usageKeys {
		if count := gjson.Get(e.Usage, path); count.Type == gjson.Number {
			a.span.SetAttributes(key.Int64(count.Int()))
		}
	}
}

var usageKeys = map[string]attribute.Key{
	"prompt_tokens":                       semconv.GenAIUsageInputTokensKey,
	"completion_tokens":                   semconv.GenAIUsageOutputTokensKey,
	"prompt_tokens_details.cached_tokens": semconv.GenAIUsageCacheReadInputTokensKey,
}

// End closes the span with the error that cut the attempt short, if any. Only the first call counts.
func (a *Attempt) End(err error) {
	if !a.span.IsRecording() {
		return
	}
	failure, hasFailed := errors.AsType[*chat.Error](err)
	switch {
	case err == nil, a.finish != "", errors.Is(err, chat.ErrEnough):
	case hasFailed:
		a.span.SetAttributes(semconv.ErrorTypeKey.String(failure.Code), semconv.HTTPResponseStatusCode(failure.Status))
		a.span.SetStatus(codes.Error, "")
	default: // the client has left, or a quorum has its answer
		a.span.SetAttributes(attribute.Bool("toolhoist.cancelled", true))
	}
	endWithReply(a.span, a.finish, a.said)
}
