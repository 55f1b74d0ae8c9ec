// Package runner runs a suite's tasks raw and proxied, against a backend or against a recording.
package runner

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/client"
	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/proxy"
)

// source answers the requests of one side of one trial. sent holds the messages that are new in the request.
type source func(ctx context.Context, request client.Request, sent []task.Message) (results.Turn, error)

// trial grades one repeat of one task.
type trial struct {
	player *client.Player
	run    *results.Run
	task   task.Task
	repeat int
}

// play runs the proxied side first, so that the raw side can be given the very replies that the proxy was given.
func (t trial) play(ctx context.Context, raw, proxied source) (results.Trial, error) {
	done := results.Trial{Task: t.task.ID, Repeat: t.repeat}
	var err error
	done.Proxied, err = t.attempt(ctx, proxied)
	if err != nil {
		return done, err
	}
	settings := t.run.Conditions.Settings.Proxy
	parserAlone := client.Mode{Proxy: proxy.Backend{
		Strict: settings.Strict, Safe: settings.Safe, Guarded: settings.Guarded, NoFallbackText: true,
		ThinkOpen: settings.ThinkOpen || slices.ContainsFunc(done.Proxied.Turns, beganInReasoning),
	}}
	var parsed results.Turn
	done.Raw, err = t.attempt(ctx, func(ctx context.Context, r client.Request, sent []task.Message) (results.Turn, error) {
		turn, err := raw(ctx, r, sent)
		parsed = turn
		if err != nil || turn.Reply.Error != "" {
			return turn, err
		}
		parsed.Reply, err = t.player.Play(ctx, r, parserAlone, turn.Reply)
		if err != nil {
			return turn, err
		}
		keepCost(&parsed.Reply, turn.Reply)
		turn.Reply.Proxy = parsed.Reply.Proxy
		turn.Reply.Markup = !slices.Equal(strings.Fields(turn.Reply.Content), strings.Fields(parsed.Reply.Content))
		turn.Reply.Leaked = len(parsed.Reply.Calls) > len(turn.Reply.Calls)
		return turn, nil
	})
	if err == nil && t.task.OneReply {
		done.Parsed = &results.Attempt{}
		*done.Parsed, err = t.attempt(ctx, func(context.Context, client.Request, []task.Message) (results.Turn, error) {
			return parsed, nil
		})
	}
	t.blame(&done)
	return done, err
}

// attempt runs the task on one side and keeps its transcript.
func (t trial) attempt(ctx context.Context, answer source) (results.Attempt, error) {
	var attempt results.Attempt
	seen := 0
	ask := func(ctx context.Context, messages []task.Message, tools []task.Tool) (task.Reply, error) {
		sent := slices.DeleteFunc(slices.Clone(messages[min(seen, len(messages)):]), isSystem)
		seen = len(messages) + 1 // the reply comes back as the next message
		turn, err := answer(ctx, t.request(messages, tools), sent)
		turn.Reply.Markup = turn.Reply.Markup || holdsMarkup(turn.Reply.Content, tools)
		attempt.Turns = append(attempt.Turns, turn)
		return turn.Reply, err
	}
	var err error
	attempt.Outcome, err = t.task.Run(ctx, task.ModelFunc(ask))
	attempt.Score = results.Round(attempt.Score)
	return attempt, err
}

func isSystem(m task.Message) bool { return m.Role == task.System }

func (t trial) request(messages []task.Message, tools []task.Tool) client.Request {
	persona := t.run.Persona
	if persona != nil {
		if isSystem(messages[0]) { // later ones are part of a scenario's history
			messages = messages[1:]
		}
		messages = slices.Concat([]task.Message{{Role: task.System, Content: persona.Text}}, messages)
	}
	settings := t.run.Conditions.Settings
	return client.Request{
		Model: t.run.Model, Messages: messages, Tools: tools,
		Temperature: settings.Temperature, MaxTokens: settings.MaxTokens, Seed: settings.Seed + int64(t.repeat),
	}
}

// keepCost gives a replayed reply the times and tokens that were measured when a model wrote it.
func keepCost(replayed *task.Reply, measured task.Reply) {
	replayed.Seconds, replayed.FirstToken, replayed.FirstWord = measured.Seconds, measured.FirstToken, measured.FirstWord
	replayed.PromptTokens, replayed.CompletionTokens = measured.PromptTokens, measured.CompletionTokens
	replayed.FirstCall, replayed.CachedTokens = measured.FirstCall, measured.CachedTokens
}

// beganInReasoning reports whether the proxy knew that the prompt had opened a reasoning block, which it learns from
// the server and could not learn from a recording. The sign is text, such as "Hm.</think>Hi", that came out as the
// reasoning "Hm.".
func beganInReasoning(turn results.Turn) bool {
	thought := strings.Fields(turn.Reply.Reasoning)
	return len(thought) > 0 && slices.ContainsFunc(turn.Upstream, func(r task.Reply) bool {
		return r.Reasoning == "" && strings.HasPrefix(strings.TrimSpace(r.Content), thought[0])
	})
}

// markup is independent of the parser, so that what the parser misses is still counted.
var markup = regexp.MustCompile(`(?i)tool_(call|response)|</?think(ing)?>|<eos>|<\||\|>|<function[= ]|` +
	`["'](name|function|arguments|parameters)["']\s*:`)

// holdsMarkup also counts an offered tool's name before a bracket, as in "dim(level=1)".
func holdsMarkup(text string, tools []task.Tool) bool {
	return markup.MatchString(text) || slices.ContainsFunc(tools, func(tool task.Tool) bool {
		return strings.Contains(text, tool.Name+"(") || strings.Contains(text, tool.Name+"{")
	})
}

// serverCauses are those that are blamed on the server.
var serverCauses = []task.Cause{task.Leaked, task.Swallowed, task.SpokenMarkup, task.Failed}

func (t trial) blame(done *results.Trial) {
	toolsDropped := t.run.Conditions.Backend.Tools == toolsDropped
	for _, attempt := range []*results.Attempt{&done.Raw, done.Parsed, &done.Proxied} {
		if attempt == nil || attempt.Cause == "" {
			continue
		}
		if attempt.Cause == task.Swallowed && slices.ContainsFunc(attempt.Turns, retryShowedText) {
			attempt.Cause, attempt.Detail = task.Malformed, "a retry got the text past the server, and it held no usable call"
		}
		prompted := slices.ContainsFunc(attempt.Turns, func(t results.Turn) bool { return t.Reply.Proxy.ToolsInPrompt() })
		cause := attempt.Cause
		switch {
		case slices.Contains(serverCauses, cause):
			attempt.Blame = results.Server
		case toolsDropped && !prompted && t.task.NeedsCall:
			attempt.Blame = results.Server
			attempt.Detail += "; the server never showed the model the tools"
		case cause == task.CutOff:
			attempt.Blame = results.Limit
		default:
			attempt.Blame = results.Model
		}
	}
}

func retryShowedText(turn results.Turn) bool {
	return turn.Reply.Proxy.Retries > 0 && strings.TrimSpace(turn.Reply.Content) == "" &&
		slices.ContainsFunc(turn.Upstream, func(r task.Reply) bool { return strings.TrimSpace(r.Content) != "" })
}
