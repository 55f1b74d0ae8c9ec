package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/route"
	"github.com/toolhoist/toolhoist/internal/send"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// routing holds who answers under each model's name, as one configuration has it. It does not change once it is built.
type routing struct {
	entry    turn.Answerer
	routes   route.Table        // nil with a single backend
	backends map[string]*target // by the model's name, which is empty for a single backend

	users atomic.Int64 // open requests, and the server while this is its current routing
	whole *routing     // set in a part that only has made, whose users are the whole's

	config   *Config
	earlier  map[string]*target // while building: the backends before a reload
	building []string           // the names that are being built, outermost first
	referred map[string]bool    // the names that are another's fallback or member
}

// target is the backend behind one model's name.
type target struct {
	*connection
	model string // the name on the backend; empty if it is the client's

	sender    *send.Sender
	translate string
	failsOver bool
	warmer    *warmer     // nil without a file
	warned    atomic.Bool // of tools that passed through
}

// buildRouting takes over from old, if that is not nil, the connections that have not changed.
func buildRouting(config *Config, old *routing) (*routing, error) {
	c := &routing{config: config, backends: map[string]*target{}, referred: map[string]bool{}}
	if old != nil {
		c.earlier = old.backends
	}
	entry, err := c.buildEntry()
	c.earlier = nil
	c.entry = entry
	return c, err
}

// only returns the part of the routing that answers under some names. Their fallbacks and members still answer for them.
func (c *routing) only(names []string) *routing {
	part := &routing{routes: route.Table{}, backends: map[string]*target{}, whole: c, config: c.config}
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

// serverOf returns the origin of the server that a client means its credentials for when it asks for a model. For a quorum
// that is the one server of all its members. It is empty if there is none.
func (c *routing) serverOf(model string) (origin string) {
	if to := cmp.Or(c.whole, c).backends[model]; to != nil {
		return to.client.URL.Origin()
	}
	for i, member := range c.config.Quorums[model].Members {
		if own := c.serverOf(member); i == 0 {
			origin = own
		} else if own != origin {
			return ""
		}
	}
	return origin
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
	url, err := endpoint.Parse(b.URL)
	if err != nil {
		return nil, &ConfigError{name, "backend", err.Error()}
	}
	if mistake := b.mistake(); mistake != nil {
		mistake.Model = name
		return nil, mistake
	}
	connected := c.connect(name, url, b)
	own, err := newModel(name, &b, connected, c.logFor(name))
	if err != nil {
		return nil, err
	}
	model := &route.Model{Own: own, Alias: cmp.Or(b.Model, name), Health: connected.health}
	switch {
	case b.Fallback == "":
	case name == "":
		return nil, &ConfigError{name, "fallback", "it needs a list of models"}
	default:
		model.Fallback, err = c.member(name, "fallback", b.Fallback)
		if err != nil {
			return nil, err
		}
	}
	to := &target{
		connection: connected, model: model.Alias, sender: own.Sender,
		translate: cmp.Or(b.Translate, translateAuto), failsOver: b.Fallback != "" || b.FirstTokenTimeout > 0,
	}
	c.backends[name] = to
	to.warmer, err = newWarmer(name, &b, to, own.Log)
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
