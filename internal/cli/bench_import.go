//go:build !slim

package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/toolhoist/toolhoist/bench"
)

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
	if len(c.Import) == 0 {
		return bench.Init(c.Init, c.Suite)
	}
	options := bench.ImportOptions{Files: c.Import, Suite: c.Suite, Categories: c.Surface, Sample: c.Sample, Seed: c.Seed}
	switch len(c.Persona) {
	case 0:
	case 1:
		options.Persona = c.Persona[0]
	default:
		return errors.New("--import takes one --persona")
	}
	return bench.Import(ctx, c.Init, options, streams.Err)
}
