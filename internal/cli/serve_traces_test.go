package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestWhichVariablesAskForTraces(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318 "
	for variables, want := range map[string]string{
		"SERVICE_NAME=robot": "false <nil>",
		endpoint:             "true <nil>",
		"EXPORTER_OTLP_TRACES_ENDPOINT=https://127.0.0.1/v1/traces": "true <nil>",
		"TRACES_EXPORTER=otlp":                   "true <nil>",
		endpoint + "SDK_DISABLED=TRUE":           "false <nil>",
		endpoint + "TRACES_EXPORTER=none":        "false <nil>",
		"TRACES_EXPORTER=zipkin":                 "must be otlp or none",
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc": "not gRPC",
		"EXPORTER_OTLP_ENDPOINT=localhost:4318":  "with its scheme",
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf": "true <nil>",
	} {
		t.Run(variables, func(t *testing.T) {
			for _, variable := range os.Environ() {
				if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
					t.Setenv(name, "")
				}
			}
			for variable := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("OTEL_"+name, value)
			}
			if got := fmt.Sprint(tracesAreWanted()); !strings.Contains(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
