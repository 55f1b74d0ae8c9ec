package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/stage"
)

// chains holds the stages behind each model's name.
type chains struct {
	entry    chat.Completer
	routes   stage.Route        // nil with a single backend
	backends map[string]*target // by the model's name, which is empty for a single backend

	users atomic.Int64 // open requests, and the server while these are its current chains

	config   *Config
	earlier  map[string]*target // while building: the backends before a reload
	building []string           // the names that are being built, outermost first
	referred map[string]bool    // the names that are another's fallback or member
}

// target is the backend behind one model's name.
type target struct {
	*connection
	model string // the name on the backend; empty if it is the client's

	translate string
	failsOver bool
	warmer    *warmer     // nil without a file
	warned    atomic.Bool // of tools that passed through
}

// buildChains takes over from old, if that is not nil, the connections that have not changed.
func buildChains(config *Config, old *chains) (*chains, error) {
	c := &chains{config: config, backends: map[string]*target{}, referred: map[string]bool{}}
	if old != nil {
		c.earlier = old.backends
	}
	entry, err := c.buildEntry()
	c.earlier = nil
	c.entry = stage.Chain(entry, stage.Account{})
	return c, err
}

// buildEntry returns the one backend's chain, or else the routes to each model's.
func (c *chains) buildEntry() (chat.Completer, error) {
	config := c.config
	if len(config.Models)+len(config.Quorums) == 0 {
		return c.backendChain("", config.Backend)
	}
	if config.Backend.URL != "" {
		return nil, errors.New("give either one backend or a list of models, not both")
	}
	c.routes = stage.Route{}
	names := slices.Concat(slices.Sorted(maps.Keys(config.Models)), slices.Sorted(maps.Keys(config.Quorums)))
	for _, name := range names {
		if err := c.addRoute(name); err != nil {
			return nil, err
		}
	}
	return c.routes, nil
}

// addRoute builds the chain of a model or a quorum, and first those that it refers to. It ignores an unknown name.
func (c *chains) addRoute(name string) (err error) {
	c.building = append(c.building, name)
	defer func() { c.building = c.building[:len(c.building)-1] }()
	model, isModel := c.config.Models[name]
	_, isQuorum := c.config.Quorums[name]
	switch {
	case c.routes[name] != nil:
	case isModel && (isQuorum || name == ""):
		err = &ConfigError{name, "name", "it must not be empty, or be that of a quorum too"}
	case isModel:
		c.routes[name], err = c.backendChain(name, model)
	case isQuorum:
		err = c.addQuorum(name)
	}
	return err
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
	connected := c.connect(name, url, b)
	failover, err := c.failover(name, &b, &connected.health)
	if err != nil {
		return nil, err
	}
	client, profiles := connected.client, connected.profiles
	model, log := cmp.Or(b.Model, name), c.logFor(name)
	c.backends[name] = &target{
		connection: connected, model: model, translate: cmp.Or(b.Translate, translateAuto), failsOver: failover != nil,
	}
	var thinking chat.Thinking
	if b.Thinking == "off" {
		thinking = chat.ThinkingOff
	}

	assist, err := newAssists(name, &b, profiles, log)
	if err != nil {
		return nil, err
	}

	rename := stage.When(model != "", &stage.Rename{Model: model})
	think := &stage.Thinking{Profiles: profiles, Default: thinking}
	adapt := &stage.Adapt{Profiles: profiles, Tools: b.Tools, Log: log}
	native := &stage.Native{Profiles: profiles, Ollama: client.CompleteOllama}
	prompting := stage.Chain(client, rename, think, assist.examples, adapt, native)
	c.backends[name].warmer, err = newWarmer(name, &b, prompting, client, log)
	if err != nil {
		return nil, err
	}

	return stage.Chain(client,
		fallbackText(b.FallbackText),
		failover,
		rename,
		assist.gate,
		stage.When(b.Retries > 0, &stage.Retry{Times: b.Retries, Limit: cmp.Or(b.RetryTimeout, 30*time.Second)}),
		assist.followUp,
		think,
		assist.confidence,
		&stage.Hoist{Strict: b.Strict, ThinkOpen: b.ThinkOpen, Profiles: profiles},
		stage.When(b.FirstTokenTimeout > 0, stage.HearFirstToken{}),
		stage.Meter{},
		stage.When(c.config.Record != nil || c.config.Inspect, &stage.Trace{Route: name, Strict: b.Strict, Key: b.Key}),
		assist.examples,
		stage.Ceiling{},
		stage.When(b.Retries > 0, &stage.Audit{Profiles: profiles}),
		stage.Salvage{},
		adapt,
		native,
	), nil
}

func fallbackText(text string) stage.Stage {
	return stage.When(text != "", &stage.FallbackText{Text: text})
}

func (c *chains) addQuorum(name string) error {
	q := c.config.Quorums[name]
	q.Need = q.need()
	if mistake := q.mistake(); mistake != nil {
		mistake.Model = name
		return mistake
	}
	quorum := &stage.Quorum{Need: q.Need, NameOnly: q.Match == "name", Timeout: q.Timeout, Hedge: q.Hedge, Log: c.logFor(name)}
	for _, memberName := range q.Members {
		member, err := c.member(name, "quorum", memberName)
		if err != nil {
			return err
		}
		quorum.Members = append(quorum.Members, *member)
	}
	if q.Fallback != "" {
		fallback, err := c.member(name, "fallback", q.Fallback)
		if err != nil {
			return err
		}
		quorum.Fallback = fallback
	}
	c.routes[name] = stage.Chain(quorum, fallbackText(q.FallbackText))
	return nil
}

// member resolves a name that another's setting refers to.
func (c *chains) member(owner, setting, name string) (*stage.Member, error) {
	if at := slices.Index(c.building, name); at >= 0 {
		return nil, &ConfigError{owner, setting, "a cycle: " + strings.Join(c.building[at:], " -> ") + " -> " + name}
	}
	if err := c.addRoute(name); err != nil {
		return nil, err
	}
	c.referred[name] = true
	if c.routes[name] == nil {
		return nil, &ConfigError{owner, setting, fmt.Sprintf("there is no model %q", name)}
	}
	return &stage.Member{Name: name, Completer: c.routes[name]}, nil
}
