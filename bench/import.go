package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/bfcl"
	"github.com/toolhoist/toolhoist/bench/internal/importer"
	"github.com/toolhoist/toolhoist/internal/term"
)

// ImportOptions says what Import makes a suite from.
type ImportOptions struct {
	// Files are tool lists, tables and recordings, or else BFCL's wheel, folder or files.
	Files []string
	// Suite, if set, is the suite that the new one begins as a copy of.
	Suite string
	// Persona is a file with the system prompt that goes with the tool lists.
	Persona string

	// Categories are those of BFCL to keep; all if empty. Sample, unless zero, is how many tasks Seed draws from each.
	Categories []string
	Sample     int
	Seed       int64
}

// Import writes a suite to a new file, and what its user should know to log.
func Import(ctx context.Context, path string, o ImportOptions, log io.Writer) error {
	text, notes, err := o.convert(ctx)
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

func (o ImportOptions) convert(ctx context.Context) (text []byte, notes []string, err error) {
	others := slices.DeleteFunc(slices.Clone(o.Files), bfcl.Holds)
	isBFCL := len(others) < len(o.Files)
	switch {
	case o.Sample < 0:
		return nil, nil, errors.New("--sample cannot be negative")
	case isBFCL && len(others) > 0:
		return nil, nil, fmt.Errorf("BFCL's tasks make a suite of their own, and %s is none of its files", others[0])
	case isBFCL && o.Suite+o.Persona != "":
		return nil, nil, errors.New("BFCL's tasks make a suite of their own, without --suite or --persona")
	case isBFCL:
		text, err = bfcl.Import(o.Files, bfcl.Choice{Categories: o.Categories, Sample: o.Sample, Seed: o.Seed})
		return text, nil, err
	case o.Sample > 0 || len(o.Categories) > 0:
		return nil, nil, errors.New("with --import, --sample and --surface choose among BFCL's tasks only")
	}
	in := importer.Input{Paths: o.Files}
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
	return importer.Import(ctx, in)
}
