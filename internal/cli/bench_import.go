//go:build !slim

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/toolhoist/toolhoist/bench"
)

// initFlags are those with which bench writes a suite.
type initFlags struct {
	Init    string            `group:"Writing a suite" placeholder:"FILE" help:"Write a starter suite, or a copy of --suite, and exit."`
	Import  fileList          `group:"Writing a suite" placeholder:"FILE" help:"Make it of tool lists, ROS 2 interfaces, CSV, recordings or BFCL's files."`
	Sources bench.ToolSources `group:"Writing a suite" embed:""`
	Sample  int               `group:"Writing a suite" placeholder:"N" help:"Draw N of each of BFCL's categories, by --seed."`

	Generate      int    `group:"Writing a suite" placeholder:"N" help:"Write N scenarios for the imported tools, by --seed."`
	Writer        string `group:"Writing a suite" placeholder:"MODEL" help:"The model that words them; without one they are plain sentences."`
	WriterBackend string `group:"Writing a suite" placeholder:"URL" help:"Its server, if that is not --backend."`
	WriterKey     string `group:"Writing a suite" placeholder:"KEY" help:"That server's key."`
}

func (f *initFlags) imports() bool {
	return len(f.Import) > 0 || f.Sources.HasServer() || f.Generate != 0
}

func (f *initFlags) checkInit() error {
	switch {
	case len(f.Import) > 0 && f.Init == "":
		return errors.New("--import needs --init FILE, the suite to write")
	case f.imports() && f.Init == "":
		return errors.New("--generate, --mcp and --mcp-command need --init FILE, the suite to write")
	case f.Writer != "" && f.Generate == 0 && f.Init != "":
		return errors.New("--writer goes with --generate N")
	case f.Sample != 0 && len(f.Import) == 0:
		return errors.New("--sample goes with --import")
	}
	return nil
}

// fileList is a flag that takes every word up to the next flag, so that a shell's wildcard can follow it.
type fileList []string

// Decode implements kong.MapperValue.
func (l *fileList) Decode(ctx *kong.DecodeContext) error {
	first, err := ctx.Scan.PopValue("file")
	if err != nil {
		return err
	}
	for _, token := range append([]kong.Token{first}, ctx.Scan.PopWhile(kong.Token.IsValue)...) {
		*l = append(*l, fmt.Sprint(token.Value))
	}
	return nil
}

func (c *benchCommand) writeSuite(ctx context.Context, streams *Streams) error {
	if !c.imports() {
		return bench.Init(c.Init, c.Suite)
	}
	options := bench.ImportOptions{
		Files: c.Import, Sources: c.Sources, Suite: c.Suite, Categories: c.Surface, Sample: c.Sample, Seed: c.Seed,
	}
	options.Generate = c.Generate
	if c.Generate > 0 && c.Writer+c.WriterBackend != "" {
		var err error
		if options.Writer, err = c.writer(); err != nil {
			return err
		}
	}
	switch len(c.Persona) {
	case 0:
	case 1:
		options.Persona = c.Persona[0]
	default:
		return errors.New("--import takes one --persona")
	}
	return bench.Import(ctx, c.Init, options, streams.Err)
}

// writer never sends --backend's key to another server.
func (c *benchCommand) writer() (bench.Options, error) {
	options, err := c.options()
	if c.WriterBackend != "" {
		options.Backend, options.Key = c.WriterBackend, ""
	}
	options.Key = cmp.Or(c.WriterKey, options.Key)
	if c.Writer != "" {
		options.Models = []string{c.Writer}
	}
	if err == nil && options.Backend == "" {
		err = errors.New("--writer needs --writer-backend URL, the server that has the model")
	}
	return options, err
}
