package canonical

// Pairs matches the calls of a reply that come in two ways, such as in its text and in tool_calls, so that each is
// delivered once. A call written twice in one way is meant twice. The zero value is ready for use.
type Pairs struct {
	ways [2]struct {
		// Most replies use one way only, so calls are kept as they are until one comes in the other.
		unkeyed  [][2]string
		unpaired map[string]int // by key
	}
}

// Repeats notes a call that came in one of the two ways, and reports whether it pairs with one that came in the other.
func (p *Pairs) Repeats(name, arguments string, way bool) bool {
	if p.Match(name, arguments, way) {
		return true
	}
	p.Add(name, arguments, way)
	return false
}

// Match reports whether an equal call came in the other way and has no partner yet. If so, it now has.
func (p *Pairs) Match(name, arguments string, way bool) bool {
	others := &p.ways[index(!way)]
	if len(others.unkeyed)+len(others.unpaired) == 0 {
		return false
	}
	if others.unpaired == nil {
		others.unpaired = map[string]int{}
	}
	for _, call := range others.unkeyed {
		others.unpaired[Call(call[0], call[1])]++
	}
	others.unkeyed = nil
	key := Call(name, arguments)
	if others.unpaired[key] == 0 {
		return false
	}
	others.unpaired[key]--
	return true
}

// Add notes a call that has no partner.
func (p *Pairs) Add(name, arguments string, way bool) {
	own := &p.ways[index(way)]
	own.unkeyed = append(own.unkeyed, [2]string{name, arguments})
}

func index(way bool) int {
	if way {
		return 1
	}
	return 0
}
