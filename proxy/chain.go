package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/backend/upstream"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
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

// chains holds the stages behind each model's name.
type chains struct {
	entry    chat.Completer
	routes   stage.Route        // nil with a single backend
	backends map[string]*target // by the model's name, which is empty for a single backend

	config   *Config
	recorder *record.Writer
	building []string // the quorums that are being built, outermost first
}

// target is the backend behind one model's name.
type target struct {
	client *upstream.Client
	known  *backend.Profiles
	model  string // the name on the backend; empty if it is the client's
}

func buildChains(config *Config) (*chains, error) {
	c := &chains{config: config, backends: map[string]*target{}}
	if config.Record != nil {
		c.recorder = &record.Writer{To: config.Record}
	}
	var err error
	if len(config.Models)+len(config.Quorums) == 0 {
		c.entry, err = c.backendChain("", config.Backend)
		return c, err
	}
	if config.Backend.URL != "" {
		return nil, errors.New("give either one backend or a list of models, not both")
	}
	c.routes = stage.Route{}
	c.entry = c.routes
	for _, name := range slices.Sorted(maps.Keys(config.Models)) {
		if _, twice := config.Quorums[name]; twice || name == "" {
			return nil, &ConfigError{name, "name", "it must not be empty, or be that of a quorum too"}
		}
		if c.routes[name], err = c.backendChain(name, config.Models[name]); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.Quorums)) {
		if err := c.addQuorum(name); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *chains) logFor(name string) zerolog.Logger {
	if name == "" {
		return c.config.Log
	}
	return c.config.Log.With().Str("route", name).Logger()
}

func (c *chains) backendChain(name string, b Backend) (chat.Completer, error) {
	url, err := endpoint.Parse(b.URL)
	if err != nil {
		return nil, &ConfigError{name, "backend", err.Error()}
	}
	if mistake := b.mistake(); mistake != nil {
		mistake.Model = name
		return nil, mistake
	}
	client := upstream.New(url, b.Key, b.TLS, cmp.Or(b.Timeout, 10*time.Minute))
	known := backend.NewProfiles(client.Server)
	c.backends[name] = &target{client, known, cmp.Or(b.Model, name)}

	var chain chat.Completer = &stage.Adapt{Next: client, Known: known, Tools: b.Tools, Log: c.logFor(name)}
	if c.recorder != nil {
		recorder := &stage.Record{Next: chain, To: c.recorder, Log: c.logFor(name)}
		if b.Strict {
			recorder.Flags = []string{"--strict"}
		}
		chain = recorder
	}
	chain = &stage.Hoist{Next: chain, Strict: b.Strict, ThinkOpen: b.ThinkOpen, Known: known}
	if b.Thinking == "off" {
		chain = &stage.ThinkingOff{Next: chain, Known: known}
	}
	if b.Retries > 0 {
		chain = &stage.Retry{Next: chain, Times: b.Retries, Limit: cmp.Or(b.RetryTimeout, 30*time.Second)}
	}
	if model := c.backends[name].model; model != "" {
		chain = &stage.Rename{Next: chain, Model: model}
	}
	return withFallbackText(chain, b.FallbackText), nil
}

func withFallbackText(chain chat.Completer, text string) chat.Completer {
	if text == "" {
		return chain
	}
	return &stage.FallbackText{Next: chain, Text: text}
}

func (b *Backend) mistake() *ConfigError {
	switch {
	case !slices.Contains([]string{"", stage.ToolsAuto, stage.ToolsNative, stage.ToolsPrompt}, b.Tools):
		return &ConfigError{Setting: "tools", Problem: fmt.Sprintf("%q is not auto, native or prompt", b.Tools)}
	case !slices.Contains([]string{"", "auto", "off"}, b.Thinking):
		return &ConfigError{Setting: "thinking", Problem: fmt.Sprintf("%q is not auto or off", b.Thinking)}
	case b.Retries < 0:
		return &ConfigError{Setting: "retries", Problem: "it cannot be negative"}
	case b.Timeout < 0:
		return &ConfigError{Setting: "timeout", Problem: "it cannot be negative"}
	case b.RetryTimeout < 0:
		return &ConfigError{Setting: "retry_timeout", Problem: "it cannot be negative"}
	}
	return nil
}

func (c *chains) addQuorum(name string) error {
	if c.routes[name] != nil {
		return nil
	}
	q := c.config.Quorums[name]
	q.Need = cmp.Or(q.Need, len(q.Members)/2+1)
	if mistake := q.mistake(); mistake != nil {
		mistake.Model = name
		return mistake
	}
	c.building = append(c.building, name)
	defer func() { c.building = c.building[:len(c.building)-1] }()
	quorum := &stage.Quorum{Need: q.Need, NameOnly: q.Match == "name", Timeout: q.Timeout, Hedge: q.Hedge, Log: c.logFor(name)}
	for _, memberName := range q.Members {
		member, err := c.member(name, "quorum", memberName)
		if err != nil {
			return err
		}
		quorum.Members = append(quorum.Members, *member)
	}
	if q.Fallback != "" {
		var err error
		if quorum.Fallback, err = c.member(name, "fallback", q.Fallback); err != nil {
			return err
		}
	}
	c.routes[name] = withFallbackText(quorum, q.FallbackText)
	return nil
}

// member resolves a name that a quorum's setting refers to.
func (c *chains) member(quorum, setting, name string) (*stage.Member, error) {
	if at := slices.Index(c.building, name); at >= 0 {
		return nil, &ConfigError{quorum, setting, "a cycle: " + strings.Join(c.building[at:], " -> ") + " -> " + name}
	}
	if _, isQuorum := c.config.Quorums[name]; isQuorum {
		if err := c.addQuorum(name); err != nil {
			return nil, err
		}
	}
	if c.routes[name] == nil {
		return nil, &ConfigError{quorum, setting, fmt.Sprintf("there is no model %q", name)}
	}
	return &stage.Member{Name: name, Completer: c.routes[name]}, nil
}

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
