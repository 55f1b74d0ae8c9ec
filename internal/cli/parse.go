package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/reply"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/term"
)

type parseCommand struct {
	File      string `arg:"" optional:"" help:"The reply; by default, or for -, standard input."`
	Tools     string `placeholder:"FILE" env:"TOOLHOIST_TOOLS_FILE" help:"JSON: a list of tools (OpenAI, Anthropic or MCP), or a request."`
	CutOff    bool   `help:"A token limit ended the reply, not the model."`
	ThinkOpen bool   `help:"As in serve: the chat template opened a think block."`
	Strict    bool   `help:"As in serve: deliver only marked calls that fit an offered tool's schema."`
	Safe      string `placeholder:"TOOL,..." help:"As in serve: deliver a doubtful call of these tools."`
	Guarded   string `placeholder:"TOOL,..." help:"As in serve: treat these tools as under --strict."`
	JSON      bool   `help:"Print a line of JSON for each reply."`
}

func (c *parseCommand) Help() string {
	return "The input is a model's text, a backend's response (JSON or a stream of events), or a file from " +
		"serve --record.\n\nTry: echo '<tool_call>get_time</tool_call>' | toolhoist parse"
}

func (c *parseCommand) Run(ctx context.Context, streams *Streams) error {
	replies, err := c.read(streams)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(replies, func(r inputReply) bool { return r.toolsUnknown }) {
		if c.Strict {
			return errors.New("--strict checks calls against the offered tools, so it needs --tools")
		}
		fmt.Fprintln(streams.Err, "Without --tools, only marked calls are found, and no schema types them.")
	}
	encoder := json.NewEncoder(streams.Out)
	encoder.SetEscapeHTML(false)
	for _, input := range replies {
		result, err := c.hoist(ctx, input)
		if err != nil {
			return fmt.Errorf("%s: %w", cmp.Or(input.ID, c.Tools), err)
		}
		if c.JSON {
			err = encoder.Encode(result)
		} else {
			_, err = io.WriteString(streams.Out, term.Safe(result.String()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parsed is what a client would receive of a reply.
type parsed struct {
	Version   int          `json:"version"`
	ID        string       `json:"id,omitempty"`
	Reasoning string       `json:"reasoning"`
	Content   string       `json:"content"`
	Calls     []parsedCall `json:"tool_calls"`
	Finish    string       `json:"finish_reason"`
	Error     string       `json:"error,omitempty"`
	Report    *chat.Report `json:"toolhoist"`
}

type parsedCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	notes     []string
}

// hoist reads a reply as the proxy does. Of several choices it keeps the first.
func (c *parseCommand) hoist(ctx context.Context, input inputReply) (parsed, error) {
	request, err := input.ChatRequest()
	if err != nil {
		return parsed{}, err
	}
	policy := reply.Policy{
		Strict: c.Strict, ThinkOpen: c.ThinkOpen, Safe: settings.Names(c.Safe), Guarded: settings.Names(c.Guarded),
	}
	stream := reply.ReadRecorded(ctx, input.raw(), request, policy, &input.Exchange)
	defer stream.Close()
	folded := completions.Folded{Choices: make([]completions.FoldedChoice, 1)}
	result := parsed{Version: 1, ID: input.ID, Calls: []parsedCall{}}
	if err := stream.Play(folded.Add); err != nil {
		result.Error = err.Error()
	}
	choice, report := folded.Choices[0], request.Report.OfChoice(0)
	result.Reasoning, result.Content = string(choice.Reasoning), string(choice.Content)
	result.Finish, result.Report = choice.Reason, report
	for _, call := range choice.Calls {
		var notes []string
		if found, ok := call.Recovery(0); ok {
			notes = append(strings.Fields(found.Dialect+" "+found.Origin), found.Repairs...)
		}
		if !call.Offered && !input.toolsUnknown {
			notes = append(notes, "not offered")
		}
		result.Calls = append(result.Calls, parsedCall{call.Name, json.RawMessage(call.Arguments), notes})
	}
	return result, nil
}

func (p parsed) String() string {
	const indent = "\n           "
	var out strings.Builder
	row := func(label, text string) {
		text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
		if text != "" {
			fmt.Fprintf(&out, "%-10s %s\n", label, strings.ReplaceAll(text, "\n", indent))
		}
	}
	row("reply", p.ID)
	row("reasoning", p.Reasoning)
	row("content", p.Content)
	for _, call := range p.Calls {
		row("call", call.Name+" "+string(call.Arguments)+"\n"+strings.Join(call.notes, ", "))
	}
	for _, dropped := range p.Report.Dropped {
		row("dropped", string(dropped.Reason)+" "+dropped.Dialect)
	}
	row("error", p.Error)
	row("finish", p.Finish)
	if p.ID != "" {
		out.WriteByte('\n')
	}
	return out.String()
}
