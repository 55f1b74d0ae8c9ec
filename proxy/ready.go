package proxy

import "slices"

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
func (c *routing) ready(down []string) bool {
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
