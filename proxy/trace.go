package proxy

import (
	"cmp"
	"net/http"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/inspect"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/tracing"
)

const (
	requestIDHeader = "X-Request-Id"
	maxRequestID    = 128
)

// requestID is the client's id for the request, or else one of the proxy's. It ties the log to the recording.
func (x *exchange) requestID() string {
	if x.id == "" {
		given := x.header.Get(requestIDHeader)
		x.id = given[:min(len(given), maxRequestID)]
	}
	if x.id == "" {
		x.id = "req_" + chat.NewID()
	}
	return x.id
}

// echoRequestID leaves a backend's own id alone, since its provider will ask for that. The log then has both.
func (x *exchange) echoRequestID() {
	header := &x.http.Response.Header
	given, backends := x.header.Get(requestIDHeader), header.Peek(requestIDHeader)
	if backends == nil {
		header.Set(requestIDHeader, cmp.Or(given, x.requestID()))
	} else if string(backends) != given {
		x.backendsID = string(backends[:min(len(backends), maxRequestID)])
	}
}

func (x *exchange) isRecorded() bool { return x.routing != nil && x.routing.config.Record != nil }

// beginTrace starts the trace, if anything is going to read it and it has not begun.
func (x *exchange) beginTrace() {
	inspector := x.server.inspector
	if x.trace != nil || inspector == nil && !x.isRecorded() {
		return
	}
	limit := inspect.MaxText
	if x.isRecorded() {
		limit = 0
	}
	x.trace = record.NewTrace(record.History{
		RequestID: x.requestID(), Protocol: x.protocol.Name(), Path: string(x.http.Path()),
		Key: x.keyName(), KeyHeaders: x.keyHeaders(), Began: x.began, Body: x.body, OnSocket: x.http.IsGet(),
	}, limit)
	if inspector != nil {
		x.inspected = inspector.Add(x.trace)
	}
}

// report is nil for a request that was not read.
func (x *exchange) report() *chat.Report {
	if x.request == nil {
		return nil
	}
	return x.request.Report
}

// endTrace ends the trace and records it. A stream does so before its last event, at which a client stops reading.
func (x *exchange) endTrace() {
	if x.trace == nil {
		return
	}
	if !x.trace.End(x.status(), x.failure, x.report()) || !x.isRecorded() {
		return
	}
	x.server.recorder.record(x.routing.config.Record, x.requestID(), x.trace.History().Exchanges())
}

// isFailedChat reports whether a chat request has failed, perhaps before its turn began. It leaves out those of strangers,
// who must not be able to fill the inspector or the collector.
func (x *exchange) isFailedChat() bool {
	isLetIn := x.refusal == nil && x.status() != http.StatusUnauthorized
	return x.protocol != nil && x.failure != nil && isLetIn
}

// fileTrace leaves the trace to the inspector.
func (x *exchange) fileTrace() {
	if x.isFailedChat() {
		x.beginTrace()
	}
	x.endTrace()
	if x.inspected != nil {
		x.server.inspector.Finish(x.inspected)
	}
}

// beginSpan starts the turn's span, if spans are exported and it has not begun.
func (x *exchange) beginSpan() {
	if tracer := x.server.tracer; tracer != nil && x.span == nil {
		x.span = tracer.Begin(tracing.Arrival{
			Began: x.began, Header: x.header, Protocol: x.protocol.Name(), RequestID: x.requestID(), Key: x.keyName(),
		}, x.request)
	}
}

func (x *exchange) endSpan() {
	if x.isFailedChat() {
		x.beginSpan()
	}
	if x.span != nil {
		x.span.End(x.status(), x.failure, x.report())
	}
}
