package proxy

import (
	"slices"
	"time"

	"github.com/toolhoist/toolhoist/internal/stage"
)

// cooldown is how long a dead backend is skipped. Tests change it.
var cooldown = 5 * time.Second

// failover returns the stage for a model's fallback and first_token_timeout, or nil if it has neither.
func (c *chains) failover(name string, b *Backend, health *stage.Breaker) (stage.Stage, error) {
	f := &stage.Failover{Name: name, FirstToken: b.FirstTokenTimeout, Cooldown: cooldown, Health: health, Log: c.logFor(name)}
	if b.Fallback == "" {
		return stage.When(b.FirstTokenTimeout > 0, f), nil
	}
	if name == "" {
		return nil, &ConfigError{name, "fallback", "it needs a list of models"}
	}
	var err error
	f.Fallback, err = c.member(name, "fallback", b.Fallback)
	return f, err
}

// canAnswer reports whether a name is served although the backends of some models are down.
func (c *Config) canAnswer(name string, down []string) bool {
	q, isQuorum := c.Quorums[name]
	switch {
	case !isQuorum:
		fallback := c.Models[name].Fallback
		return !slices.Contains(down, name) || fallback != "" && c.canAnswer(fallback, down)
	case q.Fallback != "": // it takes every turn that the members leave
		return c.canAnswer(q.Fallback, down)
	}
	up := slices.DeleteFunc(slices.Clone(q.Members), func(member string) bool { return !c.canAnswer(member, down) })
	return len(up) >= q.need()
}

// ready reports whether every name can be answered that is not just another's fallback or member. Otherwise a spare that
// is down would take the proxy out of service.
func (c *chains) ready(down []string) bool {
	if c.routes == nil {
		return len(down) == 0
	}
	for name := range c.routes {
		if !c.referred[name] && !c.config.canAnswer(name, down) {
			return false
		}
	}
	return true
}
