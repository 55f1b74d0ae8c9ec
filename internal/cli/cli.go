// Package cli defines toolhoist's commands and flags.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

// version is set by the linker in release builds.
var version string

// Streams are a command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// A command is a struct of flags with the method Run(context.Context, *Streams) error.
type commands struct {
	Version kong.VersionFlag `help:"Print the version and exit." env:"-"`

	Serve    serveCommand    `cmd:"" help:"Run the proxy between an agent and a backend."`
	Diagnose diagnoseCommand `cmd:"" help:"Test an endpoint's tool calling and name the fix.${absent}"`
	Tools    toolsCommand    `cmd:"" help:"Print the tools of ROS 2 interfaces, MCP servers or other lists as OpenAI's.${absent}"`
	Bench    benchCommand    `cmd:"" help:"Grade models with and without the proxy.${absent}"`
	Tune     tuneCommand     `cmd:"" help:"Find the settings and the persona with which a model calls best.${absent}"`
	Parse    parseCommand    `cmd:"" help:"Show what the proxy would make of a reply."`
	Dialects dialectsCommand `cmd:"" help:"List the tool-call syntaxes that are understood."`
	Health   healthCommand   `cmd:"" help:"Exit with 0 if a running proxy is healthy."`
}

// Exit codes beside 0.
const (
	exitFault     = 1 // the command ran and found a fault
	exitCannotRun = 2
)

// errFault ends a command with exitFault. On its own it prints nothing; wrapped, the whole error is printed. Any other
// error ends a command with exitCannotRun.
var errFault = errors.New("failed")

// exited carries kong's wish to exit, after --help or --version, out of its parser.
type exited int

// Main runs the command that args name and returns the exit code. Cancelling ctx interrupts the command.
func Main(ctx context.Context, args []string, streams *Streams) (code int) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case exited:
			code = int(r)
		default:
			panic(r)
		}
	}()
	parser := newParser(&commands{},
		kong.Writers(streams.Out, streams.Err),
		kong.Exit(func(code int) { panic(exited(code)) }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(streams),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(streams.Err, "toolhoist: %v\nSee toolhoist --help.\n", redactArguments(err, args))
		return exitCannotRun
	}
	err = command.Run()
	if err != nil && err.Error() != errFault.Error() {
		fmt.Fprintf(streams.Err, "toolhoist: %v\n", err)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFault):
		return exitFault
	}
	return exitCannotRun
}

func currentVersion() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "dev"
}
