//go:build !slim

package cli

import (
	"context"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"
)

// flushTimeout is how long a stop waits for the collector.
const flushTimeout = 2 * time.Second

// exportTraces sends spans in batches, in the background. While the collector is down, a bounded queue drops the excess.
func exportTraces(log zerolog.Logger) (provider trace.TracerProvider, flush func(), err error) {
	seldom := log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { seldom.Warn().Err(err).Msg("cannot send traces") }))
	// The library's own log would repeat a malformed variable, and the headers hold the collector's key.
	withoutValues := funcr.Options{RenderArgsHook: func([]any) []any { return nil }}
	warn := func(_, cause string) { log.Warn().Str("cause", cause).Msg("ignoring an OTEL_ variable") }
	otel.SetLogger(funcr.New(warn, withoutValues))

	exporter, err := otlptracehttp.New(context.Background())
	if err != nil {
		return nil, nil, err
	}
	self, err := resource.New(context.Background(),
		resource.WithAttributes(semconv.ServiceName("toolhoist"), semconv.ServiceVersion(currentVersion())),
		resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil { // it holds what could be read
		log.Warn().Err(err).Msg("the traces lack some attributes of the service")
	}
	sdk := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(self))
	return sdk, func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := sdk.Shutdown(ctx); err != nil {
			log.Warn().Err(err).Msg("the last traces were not sent")
		}
	}, nil
}
