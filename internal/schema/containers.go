package schema

import (
	"math"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/canonical"
)

// itemTest takes an item of an array, whose key is its position, or a member of an object.
type itemTest func(c *checker, key, item gjson.Result) verdict

// each is the verdict on all items or members.
func each(holds itemTest) test {
	return func(c *checker, container gjson.Result) verdict {
		result := fits
		container.ForEach(func(key, item gjson.Result) bool {
			if !c.isLeftOut(item) {
				result = min(result, holds(c, key, item))
			}
			return result != misfits && !c.exhausted()
		})
		return result
	}
}

func count(c *checker, container gjson.Result) (n int) {
	each(func(*checker, gjson.Result, gjson.Result) verdict { n++; return fits })(c, container)
	return n
}

// unreadSubschema stands for a subschema that cannot be found, and that may have evaluated any item or member.
func unreadSubschema(c *checker, value gjson.Result) verdict {
	if c.tracks(value) {
		value.ForEach(func(_, item gjson.Result) bool { c.noteEvaluated(item); return true })
	}
	return undecided
}

// addUnevaluated adds a keyword about the items or members that no other has looked at, so it has to come last.
func (r reader) addUnevaluated(name string, isAbout func(gjson.Result) bool) {
	argument, ok := r.siblings[name]
	if !ok {
		return
	}
	subschema := r.nodeOf(argument)
	rest := func(c *checker, container gjson.Result) verdict {
		evaluated := map[int]bool{}
		for _, at := range c.evaluated[c.ownFrom:] {
			c.steps++
			evaluated[at] = true
		}
		return each(func(c *checker, _, item gjson.Result) verdict {
			if evaluated[item.Index] {
				return fits
			}
			return c.evaluate(subschema, item)
		})(c, container)
	}
	r.node.needsEvaluated = true
	r.node.keywords = append(r.node.keywords, keyword{name, argument.Raw, only(isAbout, rest)})
}

func (r reader) ofArray(name string, argument gjson.Result) test {
	var t test
	switch {
	case name == "minItems", name == "maxItems":
		t = sized(name, argument, count)
	case name == "uniqueItems" && argument.Bool():
		t = unique
	case name == "contains":
		t = r.contains(r.nodeOf(argument))
	case name == "prefixItems", name == "items" && argument.IsArray():
		t = firstItems(r.nodesOf(argument))
	case name == "items":
		t = itemsAfter(r.siblings["prefixItems"], r.nodeOf(argument))
	case name == "additionalItems" && r.siblings["items"].IsArray():
		t = itemsAfter(r.siblings["items"], r.nodeOf(argument))
	}
	return only(gjson.Result.IsArray, t)
}

func firstItems(subschemas []*node) test {
	return each(func(c *checker, position, item gjson.Result) verdict {
		if int(position.Num) >= len(subschemas) {
			return fits
		}
		return c.evaluate(subschemas[int(position.Num)], item)
	})
}

func itemsAfter(prefix gjson.Result, subschema *node) test {
	skipped := len(prefix.Array())
	return each(func(c *checker, position, item gjson.Result) verdict {
		if int(position.Num) < skipped {
			return fits
		}
		return c.evaluate(subschema, item)
	})
}

func unique(c *checker, array gjson.Result) verdict {
	seen := map[string]bool{}
	return each(func(c *checker, _, item gjson.Result) verdict {
		c.steps++
		key := canonical.JSON(item.Raw)
		isNew := !seen[key]
		seen[key] = true
		return verdictOf(isNew)
	})(c, array)
}

func (r reader) contains(subschema *node) test {
	least, most := 1.0, math.Inf(1)
	if limit := r.siblings["minContains"]; isNumber(limit) {
		least = limit.Num
	}
	if limit := r.siblings["maxContains"]; isNumber(limit) {
		most = limit.Num
	}
	return func(c *checker, array gjson.Result) verdict {
		var found [fits + 1]float64
		array.ForEach(func(_, item gjson.Result) bool {
			result := c.try(subschema, item)
			if result != misfits {
				c.noteEvaluated(item)
			}
			found[result]++
			return !c.exhausted()
		})
		switch {
		case found[fits]+found[undecided] < least || found[fits] > most:
			return misfits
		case found[undecided] > 0:
			return undecided
		}
		return fits
	}
}

func (r reader) ofObject(name string, argument gjson.Result) test {
	var t test
	switch name {
	case "minProperties", "maxProperties":
		t = sized(name, argument, count)
	case "required":
		t = required(argument)
	case "properties":
		t = r.properties(argument)
	case "patternProperties":
		t = r.patternProperties(argument)
	case "additionalProperties":
		t = r.additionalProperties(r.nodeOf(argument))
	case "propertyNames":
		subschema := r.nodeOf(argument)
		t = each(func(c *checker, key, _ gjson.Result) verdict { return c.apply(subschema, key) })
	case "dependencies", "dependentRequired", "dependentSchemas":
		t = r.dependencies(argument)
	}
	return only(gjson.Result.IsObject, t)
}

func required(list gjson.Result) test {
	names, ok := stringsOf(list)
	if !ok {
		return unread
	}
	return func(c *checker, object gjson.Result) verdict {
		c.steps += len(names)
		members := membersOf(object)
		for _, name := range names {
			if member := members[name]; !member.Exists() || c.isLeftOut(member) {
				return misfits
			}
		}
		return fits
	}
}

// namedNodes compiles an object whose members are subschemas.
func (r reader) namedNodes(object gjson.Result) map[string]*node {
	nodes := map[string]*node{}
	if object.IsObject() {
		object.ForEach(func(name, subschema gjson.Result) bool { nodes[name.Str] = r.nodeOf(subschema); return true })
	}
	return nodes
}

func (r reader) properties(argument gjson.Result) test {
	subschemas := r.namedNodes(argument)
	return each(func(c *checker, key, value gjson.Result) verdict {
		subschema := subschemas[key.Str]
		if subschema == nil {
			return fits
		}
		result := c.evaluate(subschema, value)
		isRefusedNull := result == misfits && value.Type == gjson.Null
		if isRefusedNull && c.nulls != nil && c.nulls.finding {
			c.nulls.at[value.Index] = true
			return fits
		}
		return result
	})
}

func (r reader) patternProperties(argument gjson.Result) test {
	var tests []test
	argument.ForEach(func(source, schema gjson.Result) bool {
		p, subschema := newPattern(source.Str), r.nodeOf(schema)
		tests = append(tests, each(func(c *checker, key, value gjson.Result) verdict {
			switch c.match(p, key.Str) {
			case misfits:
				return fits
			case undecided:
				c.noteEvaluated(value)
				return undecided
			}
			return c.evaluate(subschema, value)
		}))
		return true
	})
	return func(c *checker, object gjson.Result) verdict {
		result := fits
		for _, t := range tests {
			c.spend(object.Raw)
			result = min(result, t(c, object))
		}
		return result
	}
}

func (r reader) additionalProperties(subschema *node) test {
	named := r.namedNodes(r.siblings["properties"])
	var patterns []pattern
	for source := range membersOf(r.siblings["patternProperties"]) {
		patterns = append(patterns, newPattern(source))
	}
	return each(func(c *checker, key, value gjson.Result) verdict {
		declared := verdictOf(named[key.Str] != nil)
		for _, p := range patterns {
			declared = max(declared, c.match(p, key.Str))
		}
		if declared != misfits {
			return declared
		}
		return c.evaluate(subschema, value)
	})
}

// dependencies holds an object to a list of further names, or to a schema, for each key that it has.
func (r reader) dependencies(rules gjson.Result) test {
	tests := map[string]test{}
	for name, rule := range membersOf(rules) {
		if rule.IsArray() {
			tests[name] = required(rule)
		} else {
			subschema := r.nodeOf(rule)
			tests[name] = func(c *checker, object gjson.Result) verdict { return c.apply(subschema, object) }
		}
	}
	return func(c *checker, object gjson.Result) verdict {
		return each(func(c *checker, key, _ gjson.Result) verdict {
			if t := tests[key.Str]; t != nil {
				c.spend(object.Raw)
				return t(c, object)
			}
			return fits
		})(c, object)
	}
}
