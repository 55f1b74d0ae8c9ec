package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/bfcl"
	"github.com/toolhoist/toolhoist/bench/internal/generate"
	"github.com/toolhoist/toolhoist/bench/internal/importer"
	"github.com/toolhoist/toolhoist/internal/ros"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/internal/toolsource"
)

// ImportOptions says what Import makes a suite from.
type ImportOptions struct {
	// Files are tool lists, ROS 2 interfaces, tables and recordings, or else BFCL's wheel, folder or files.
	Files []string
	// Sources says where ROS 2 types are, and which MCP servers to ask for their tools.
	Sources ToolSources
	// Suite, if set, is the suite that the new one begins as a copy of.
	Suite string
	// Persona is a file with the system prompt that goes with the tool lists.
	Persona string

	// Categories are those of BFCL to keep; all if empty. Sample, unless zero, is how many tasks Seed draws from each.
	Categories []string
	Sample     int
	Seed       int64

	// Generate is how many scenarios to write for the tools, by Seed. Writer, if it has a Backend, is the model that words
	// them: the first of its Models, or the backend's only one.
	Generate int
	Writer   Options
}

// ToolSources has the flags of toolhoist tools as its fields.
type ToolSources = toolsource.Options

// Import writes a suite to a new file, and what its user should know to log.
func Import(ctx context.Context, path string, o ImportOptions, log io.Writer) error {
	if _, err := os.Lstat(path); err == nil { // found now, it does not cost the writer's work
		return fmt.Errorf("%s exists, and --init never replaces a file", term.Safe(path))
	}
	text, notes, err := o.convert(ctx, log)
	if err != nil {
		return errors.New(term.Safe(err.Error()))
	}
	s, err := parseSuite(text, stem(path))
	if err != nil {
		return fmt.Errorf("the imported suite is not valid: %s", term.Safe(err.Error()))
	}
	if err := createSuite(path, text); err != nil {
		return err
	}
	needNoCall := 0
	for _, t := range s.Tasks {
		if !t.NeedsCall {
			needNoCall++
		}
	}
	for _, note := range append(notes, fmt.Sprintf("Tasks: %d, with no call expected in %d.", len(s.Tasks), needNoCall)) {
		fmt.Fprintln(log, term.Safe(note))
	}
	return nil
}

func (o ImportOptions) convert(ctx context.Context, log io.Writer) (text []byte, notes []string, err error) {
	others := slices.DeleteFunc(slices.Clone(o.Files), holdsBFCL)
	isBFCL := len(others) < len(o.Files)
	switch {
	case o.Sample < 0:
		return nil, nil, errors.New("--sample cannot be negative")
	case o.Generate < 0:
		return nil, nil, errors.New("--generate cannot be negative")
	case isBFCL && o.Generate > 0:
		return nil, nil, errors.New("--generate needs tools, and a folder without .action or .srv files is taken for BFCL's")
	case isBFCL && len(others) > 0:
		return nil, nil, fmt.Errorf("BFCL's tasks make a suite of their own, and %s is none of its files", others[0])
	case isBFCL && (o.Suite+o.Persona != "" || o.Sources.HasServer()):
		return nil, nil, errors.New("BFCL's tasks make a suite of their own, without --suite, --persona or an MCP server")
	case isBFCL:
		text, err = bfcl.Import(o.Files, bfcl.Choice{Categories: o.Categories, Sample: o.Sample, Seed: o.Seed})
		return text, nil, err
	case o.Sample > 0 || len(o.Categories) > 0:
		return nil, nil, errors.New("with --import, --sample and --surface choose among BFCL's tasks only")
	}
	in := importer.Input{Sources: toolsource.Sources{Paths: o.Files, Options: o.Sources}}
	if o.Suite != "" {
		base, err := openSuite(o.Suite)
		if err != nil {
			return nil, nil, err
		}
		in.Base = []byte(base.source)
	}
	if o.Persona != "" {
		in.Persona, err = readPersona(o.Persona)
		if err != nil {
			return nil, nil, err
		}
	}
	in.Generate = generate.Options{Count: o.Generate, Seed: o.Seed}
	if o.Writer.Backend != "" {
		conn, err := connectWriter(ctx, o.Writer, &in.Generate, log)
		if err != nil {
			return nil, nil, fmt.Errorf("the writer: %w", err)
		}
		defer conn.Close()
	}
	return importer.Import(ctx, in)
}

// holdsBFCL takes any folder for BFCL's, unless it has ROS 2 interfaces.
func holdsBFCL(path string) bool {
	interfaces, _ := ros.Files(path)
	return len(interfaces) == 0 && bfcl.Holds(path)
}
