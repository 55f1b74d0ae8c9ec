//go:build !slim

package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/internal/toolsource"
)

// toolsCommand holds the flags of tools.
type toolsCommand struct {
	Source []string `arg:"" optional:"" help:"A ROS 2 .action or .srv file, a package's folder, or a tool list in OpenAI's, Anthropic's or MCP's form."`
	toolsource.Options
}

func (c *toolsCommand) Run(ctx context.Context, streams *Streams) error {
	if len(c.Source) == 0 && !c.HasServer() {
		return errors.New("name a source: a ROS 2 file or package, a tool list, --mcp URL or --mcp-command COMMAND")
	}
	list, notes, err := toolsource.Sources{Paths: c.Source, Options: c.Options}.Load(ctx)
	if err != nil {
		return errors.New(term.Safe(err.Error()))
	}
	for _, note := range notes {
		fmt.Fprintln(streams.Err, term.Safe(note))
	}
	return list.Write(streams.Out)
}
