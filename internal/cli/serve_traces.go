package cli

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/toolhoist/toolhoist/proxy"
)

// attachTraces follows OpenTelemetry's standard variables. A cluster often sets those for every program, so a value that
// toolhoist cannot follow costs only the traces. flush sends the spans that are still waiting.
func (s *service) attachTraces(config *proxy.Config) (flush func()) {
	wanted, err := tracesAreWanted()
	if wanted && err == nil {
		config.Traces, flush, err = exportTraces(s.log)
	}
	if err != nil {
		s.log.Warn().Err(err).Msg("sending no traces")
	}
	if config.Traces == nil {
		return func() {}
	}
	switch otelSetting("INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT") {
	case "true", "span_only", "span_and_event":
		config.TraceContent = true
		s.log.Warn().Msg("sending traces, with conversations")
	default:
		s.log.Info().Msg("sending traces")
	}
	return flush
}

// otelSetting returns the first of some OTEL_ variables that is set, in lower case.
func otelSetting(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, strings.ToLower(strings.TrimSpace(os.Getenv("OTEL_"+name))))
	}
	return value
}

// tracesAreWanted gives an error if they are wanted in a way that is not to be had. No error repeats a value.
func tracesAreWanted() (bool, error) {
	exporter := otelSetting("TRACES_EXPORTER")
	endpoint := otelSetting("EXPORTER_OTLP_TRACES_ENDPOINT", "EXPORTER_OTLP_ENDPOINT")
	address, err := url.Parse(endpoint)
	isURL := err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
	switch {
	case otelSetting("SDK_DISABLED") == "true", exporter == "none", exporter == "" && endpoint == "":
		return false, nil
	case exporter != "" && !strings.Contains(exporter, "otlp"):
		return true, errors.New("OTEL_TRACES_EXPORTER must be otlp or none")
	case otelSetting("EXPORTER_OTLP_TRACES_PROTOCOL", "EXPORTER_OTLP_PROTOCOL") == "grpc":
		return true, errors.New("toolhoist sends OTLP over HTTP, not gRPC: set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, " +
			"and give the collector's HTTP port, usually 4318")
	case endpoint != "" && !isURL:
		return true, errors.New("the OTLP endpoint must be a URL with its scheme, such as http://localhost:4318")
	}
	return true, nil
}
