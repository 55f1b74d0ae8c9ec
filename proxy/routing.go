package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/route"
	"github.com/toolhoist/toolhoist/internal/send"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// routing holds who answers under each model's name, as one configuration has it. It does not change once it is built.
type routing struct {
	entry    turn.Answerer
	routes   route.Table          // nil with a single backend
	backends map[string]*replicas // by the model's name, which is empty for a single backend

	users atomic.Int64 // open requests, and the server while this is its current routing
	whole *routing     // set in a part that only has made, whose users are the whole's

	config   *Config
	earlier  map[string]*replicas // while building: the backends before a reload
	building []string             // the names that are being built, outermost first
	referred map[string]bool      // the names that are another's fallback or member
}

// target is one backend behind a model's name.
type target struct {
	*connection
	among *replicas // it is one of them
	model string    // the name on the backend; empty if it is the client's

	sender    *send.Sender
	translate string
	failsOver bool
	warmer    *warmer     // nil without a file
	warned    atomic.Bool // of tools that passed through
}

// buildRouting takes over from old, if that is not nil, the connections that have not changed.
func buildRouting(config *Config, old *routing) (*routing, error) {
	c := &routing{config: config, backends: map[string]*replicas{}, referred: map[string]bool{}}
	if old != nil {
		c.earlier = old.backends
	}
	entry, err := c.buildEntry()
	c.earlier = nil
	c.entry = entry
	return c, err
}

// backend returns a backend of a model, the same one for as long as that is alive. It is nil for a quorum or an unknown name.
func (c *routing) backend(name string) *target {
	if listed := c.backends[name]; listed != nil {
		return listed.firstAlive(0)
	}
	return nil
}

// targets yields every backend, with its model's name.
func (c *routing) targets() iter.Seq2[string, *target] {
	return func(yield func(string, *target) bool) {
		for _, name := range slices.Sorted(maps.Keys(c.backends)) {
			for _, to := range c.backends[name].all {
				if !yield(name, to) {
					return
				}
			}
		}
	}
}

// only returns the part of the routing that answers under some names. Their fallbacks and members still answer for them.
func (c *routing) only(names []string) *routing {
	part := &routing{routes: route.Table{}, backends: map[string]*replicas{}, whole: c, config: c.config}
	for _, name := range names {
		if named := c.routes[name]; named != nil {
			part.routes[name] = named
		}
		if to := c.backends[name]; to != nil {
			part.backends[name] = to
		}
	}
	part.entry = part.routes
	return part
}

// serversOf returns the origins of the servers that a client means its credentials for when it asks for a model. For a quorum
// they are those that all its members have. It is empty if they differ.
func (c *routing) serversOf(model string) (origins string) {
	if listed := cmp.Or(c.whole, c).backends[model]; listed != nil {
		return listed.origins()
	}
	for i, member := range c.config.Quorums[model].Members {
		if own := c.serversOf(member); i == 0 {
			origins = own
		} else if own != origins {
			return ""
		}
	}
	return origins
}

// buildEntry returns the one backend's model, or else the table of all.
func (c *routing) buildEntry() (turn.Answerer, error) {
	config := c.config
	if len(config.Models)+len(config.Quorums) == 0 {
		return c.addModel("", config.Backend)
	}
	if config.Backend.URL != "" {
		return nil, errors.New("give either one backend or a list of models, not both")
	}
	c.routes = route.Table{}
	names := slices.Concat(slices.Sorted(maps.Keys(config.Models)), slices.Sorted(maps.Keys(config.Quorums)))
	for _, name := range names {
		if err := c.addRoute(name); err != nil {
			return nil, err
		}
	}
	return c.routes, nil
}

// addRoute builds a model or a quorum, and first those that it refers to. It ignores an unknown name.
func (c *routing) addRoute(name string) (err error) {
	c.building = append(c.building, name)
	defer func() { c.building = c.building[:len(c.building)-1] }()
	model, isModel := c.config.Models[name]
	_, isQuorum := c.config.Quorums[name]
	switch {
	case c.routes[name] != nil:
	case isModel && (isQuorum || name == ""):
		err = &ConfigError{name, "name", "it must not be empty, or be that of a quorum too"}
	case isModel:
		c.routes[name], err = c.addModel(name, model)
	case isQuorum:
		err = c.addQuorum(name)
	}
	return err
}

func (c *routing) logFor(name string) zerolog.Logger {
	if name == "" {
		return c.config.Log
	}
	return c.config.Log.With().Str("route", name).Logger()
}

func (c *routing) addModel(name string, b Backend) (turn.Answerer, error) {
	urls, err := b.urls()
	if err != nil {
		return nil, &ConfigError{name, "backend", err.Error()}
	}
	if mistake := b.mistake(); mistake != nil {
		mistake.Model = name
		return nil, mistake
	}
	model := &route.Model{Alias: cmp.Or(b.Model, name)}
	c.backends[name] = &replicas{}
	for _, url := range urls {
		log := c.logFor(name)
		if len(urls) > 1 {
			log = log.With().Stringer("replica", url).Logger()
		}
		to := &target{
			connection: c.connect(name, url, b, log), among: c.backends[name], model: model.Alias,
			translate: cmp.Or(b.Translate, translateAuto),
			failsOver: b.Fallback != "" || b.FirstTokenTimeout > 0 || len(urls) > 1,
		}
		own, err := newModel(name, &b, to.connection, log)
		if err != nil {
			return nil, err
		}
		to.sender = own.Sender
		to.warmer, err = newWarmer(name, &b, to, log)
		if err != nil {
			return nil, err
		}
		to.among.all = append(to.among.all, to)
		model.Replicas = append(model.Replicas, &route.Replica{Model: own, URL: url.String(), Health: to.health, Slots: b.Slots})
	}
	switch {
	case b.Fallback == "":
	case name == "":
		return nil, &ConfigError{name, "fallback", "it needs a list of models"}
	default:
		model.Fallback, err = c.member(name, "fallback", b.Fallback)
	}
	return model, err
}

func (c *routing) addQuorum(name string) error {
	q := c.config.Quorums[name]
	q.Need = q.need()
	if mistake := q.mistake(); mistake != nil {
		mistake.Model = name
		return mistake
	}
	quorum := &route.Quorum{
		Need: q.Need, NameOnly: q.Match == "name", Timeout: q.Timeout, Hedge: q.Hedge,
		FallbackText: turn.FallbackText{Text: q.FallbackText, Off: q.NoFallbackText}, Log: c.logFor(name),
	}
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
	c.routes[name] = quorum
	return nil
}

// member resolves a name that another's setting refers to.
func (c *routing) member(owner, setting, name string) (*route.Member, error) {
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
	return &route.Member{Name: name, Answerer: c.routes[name]}, nil
}
