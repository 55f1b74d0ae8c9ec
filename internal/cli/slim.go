//go:build slim

package cli

import (
	"errors"
	"fmt"

	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel/trace"
)

// The slim build leaves out the commands that need openai-go or the MCP SDK: over half of the binary and of its build time.
const (
	versionSuffix = " (slim)"
	absentNote    = " Not in this slim build."
)

const howToGet = `To get it, run "go install ." in toolhoist's source, without -tags slim, ` +
	`or use an archive without "slim" in its name.`

// absentCommand takes any flags and arguments, so that whatever was typed gets the same answer.
type absentCommand struct {
	Arguments []string `arg:"" optional:"" passthrough:"all" help:"Ignored."`
}

func (absentCommand) Help() string { return howToGet }

func errAbsent(command string) error {
	return fmt.Errorf("this is the slim build, which leaves out %s.\n%s", command, howToGet)
}

// exportTraces is left out too, since OpenTelemetry's exporter brings gRPC and protobuf along even for HTTP.
func exportTraces(zerolog.Logger) (trace.TracerProvider, func(), error) {
	return nil, nil, errors.New("this is the slim build, which leaves out their export. " + howToGet)
}

type diagnoseCommand struct{ absentCommand }

func (diagnoseCommand) Run() error { return errAbsent("diagnose") }

type toolsCommand struct{ absentCommand }

func (toolsCommand) Run() error { return errAbsent("tools") }

type benchCommand struct{ absentCommand }

func (benchCommand) Run() error { return errAbsent("bench") }

type tuneCommand struct{ absentCommand }

func (tuneCommand) Run() error { return errAbsent("tune") }
