package proxy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/toolhoist/toolhoist/internal/settings"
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

// KeyError is a mistake in the settings of one of Config.Keys.
type KeyError struct {
	Name    string
	Setting string // as a configuration file spells it
	Problem string
}

func (e *KeyError) Error() string { return fmt.Sprintf("key %q: %s: %s", e.Name, e.Setting, e.Problem) }

// declaredMistake finds a value that the tags of a *Backend, a *Quorum or a *Key rule out.
func declaredMistake(owner any) *ConfigError {
	for _, setting := range settings.Of(owner) {
		if err := setting.Check(); err != nil {
			return &ConfigError{Setting: setting.Key, Problem: err.Error()}
		}
	}
	return nil
}

func (b *Backend) mistake() *ConfigError {
	// "open close" would name no tool, and so guard none.
	const needsCommas = "it must be the names of tools with commas between"
	hasSpace := func(name string) bool { return strings.ContainsFunc(name, unicode.IsSpace) }
	safe, guarded := settings.Names(b.Safe), settings.Names(b.Guarded)
	both := slices.IndexFunc(guarded, func(name string) bool { return slices.Contains(safe, name) })
	switch {
	case slices.ContainsFunc(safe, hasSpace):
		return &ConfigError{Setting: "safe", Problem: needsCommas}
	case slices.ContainsFunc(guarded, hasSpace):
		return &ConfigError{Setting: "guarded", Problem: needsCommas}
	case both >= 0:
		return &ConfigError{Setting: "guarded", Problem: fmt.Sprintf("the tool %q cannot be safe too", guarded[both])}
	}
	return declaredMistake(b)
}

func (k *Key) mistake(config *Config) *ConfigError {
	switch secret := strings.TrimSpace(k.Secret); {
	case secret == "":
		return &ConfigError{Setting: "key", Problem: "it is missing or empty"}
	case strings.ContainsFunc(secret, unicode.IsControl):
		return &ConfigError{Setting: "key", Problem: "it must be one line, or no client could send it"}
	case k.Models != nil && len(k.Models) == 0:
		return &ConfigError{Setting: "models", Problem: "the list is empty: leave it out to allow every model"}
	}
	for _, name := range k.Models {
		_, isModel := config.Models[name]
		if _, isQuorum := config.Quorums[name]; !isModel && !isQuorum {
			return &ConfigError{Setting: "models", Problem: fmt.Sprintf("there is no model %q", name)}
		}
	}
	return declaredMistake(k)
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
	case q.Hedge && q.Fallback == "":
		return &ConfigError{Setting: "hedge", Problem: "there is no fallback to start"}
	}
	return declaredMistake(q)
}
