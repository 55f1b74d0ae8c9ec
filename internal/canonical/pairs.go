package canonical

// Pairs matches the calls of a reply that come in two ways, such as in its text and in tool_calls, so that each is
// delivered once. A call written twice in one way is meant twice. The zero value is ready for use.
type Pairs struct {
	// Most replies use one way only, so their calls are kept as they are and never compared.
	unkeyed  [][2]string
	firstWay bool
	// surplus is, for each call, how many more times it came in the first way than in the other.
	surplus map[string]int
}

// Repeats notes a call that came in one of the two ways, and reports whether it pairs with one that came in the other.
func (p *Pairs) Repeats(name, arguments string, way bool) bool {
	if p.surplus == nil {
		if len(p.unkeyed) == 0 || way == p.firstWay {
			p.unkeyed, p.firstWay = append(p.unkeyed, [2]string{name, arguments}), way
			return false
		}
		p.surplus = map[string]int{}
		for _, call := range p.unkeyed {
			p.surplus[Call(call[0], call[1])]++
		}
		p.unkeyed = nil
	}
	step := 1
	if way != p.firstWay {
		step = -1
	}
	key := Call(name, arguments)
	paired := p.surplus[key]*step < 0
	p.surplus[key] += step
	return paired
}
