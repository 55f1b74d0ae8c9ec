package proxy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/toolhoist/toolhoist/internal/stage"
)

// ConfigError is a mistake in the settings of one model or quorum.
type ConfigError struct {
	Model   string // empty for Config.Backend
	Setting string // as a configuration file spells it, such as "need"
	Problem string
}

func (e *ConfigError) Error() string {
	if e.Model == "" {
		return e.Setting + ": " + e.Problem
	}
	return fmt.Sprintf("model %q: %s: %s", e.Model, e.Setting, e.Problem)
}

func (b *Backend) mistake() *ConfigError {
	switch {
	case !slices.Contains([]string{"", stage.ToolsAuto, stage.ToolsNative, stage.ToolsPrompt}, b.Tools):
		return &ConfigError{Setting: "tools", Problem: fmt.Sprintf("%q is not auto, native or prompt", b.Tools)}
	case !slices.Contains([]string{"", "auto", "off"}, b.Thinking):
		return &ConfigError{Setting: "thinking", Problem: fmt.Sprintf("%q is not auto or off", b.Thinking)}
	case !slices.Contains([]string{"", translateAuto, translateAlways, translateNever}, b.Translate):
		return &ConfigError{Setting: "translate", Problem: fmt.Sprintf("%q is not auto, always or never", b.Translate)}
	case b.Retries < 0:
		return &ConfigError{Setting: "retries", Problem: "it cannot be negative"}
	case b.Timeout < 0:
		return &ConfigError{Setting: "timeout", Problem: "it cannot be negative"}
	case b.FirstTokenTimeout < 0:
		return &ConfigError{Setting: "first_token_timeout", Problem: "it cannot be negative"}
	case b.RetryTimeout < 0:
		return &ConfigError{Setting: "retry_timeout", Problem: "it cannot be negative"}
	}
	return nil
}

func (q *Quorum) need() int { return cmp.Or(q.Need, len(q.Members)/2+1) }

func (q *Quorum) mistake() *ConfigError {
	switch {
	case len(q.Members) == 0:
		return &ConfigError{Setting: "quorum", Problem: "it has no members"}
	case len(slices.Compact(slices.Sorted(slices.Values(q.Members)))) < len(q.Members):
		return &ConfigError{Setting: "quorum", Problem: "it lists a member twice"}
	case q.Need < 1 || q.Need > len(q.Members):
		return &ConfigError{
			Setting: "need",
			Problem: fmt.Sprintf("%d is not between 1 and the %d members", q.Need, len(q.Members)),
		}
	case !slices.Contains([]string{"", "arguments", "name"}, q.Match):
		return &ConfigError{Setting: "match", Problem: fmt.Sprintf("%q is not arguments or name", q.Match)}
	case q.Timeout < 0:
		return &ConfigError{Setting: "timeout", Problem: "it cannot be negative"}
	case q.Hedge && q.Fallback == "":
		return &ConfigError{Setting: "hedge", Problem: "there is no fallback to start"}
	}
	return nil
}
