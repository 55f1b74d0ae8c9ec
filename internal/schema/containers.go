package schema

import (
	"math"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/canonical"
)

// each is the verdict on all items of an array, whose keys are their positions, or on all members of an object.
func (r reader) each(holds func(key, item gjson.Result) verdict) test {
	return func(container gjson.Result) verdict {
		result := fits
		container.ForEach(func(key, item gjson.Result) bool {
			result = min(result, holds(key, item))
			return result != misfits && !r.exhausted()
		})
		return result
	}
}

func count(container gjson.Result) (n int) {
	container.ForEach(func(_, _ gjson.Result) bool { n++; return true })
	return n
}

func (r reader) ofArray(name string, argument gjson.Result) test {
	var t test
	switch {
	case name == "minItems", name == "maxItems":
		t = sized(name, argument, count)
	case name == "uniqueItems" && argument.Bool():
		t = r.unique
	case name == "contains":
		t = r.contains(r.subschema(argument))
	case name == "prefixItems", name == "items" && argument.IsArray():
		t = r.firstItems(r.subschemas(argument))
	case name == "items":
		t = r.itemsAfter(r.siblings["prefixItems"], r.subschema(argument))
	case name == "additionalItems" && r.siblings["items"].IsArray():
		t = r.itemsAfter(r.siblings["items"], r.subschema(argument))
	}
	return only(gjson.Result.IsArray, t)
}

func (r reader) firstItems(schemas []*node) test {
	return r.each(func(position, item gjson.Result) verdict {
		if int(position.Num) >= len(schemas) {
			return fits
		}
		return r.apply(schemas[int(position.Num)], item)
	})
}

func (r reader) itemsAfter(prefix gjson.Result, schema *node) test {
	skipped := len(prefix.Array())
	return r.each(func(position, item gjson.Result) verdict {
		if int(position.Num) < skipped {
			return fits
		}
		return r.apply(schema, item)
	})
}

func (r reader) unique(array gjson.Result) verdict {
	seen := map[string]bool{}
	return r.each(func(_, item gjson.Result) verdict {
		r.steps++
		key := canonical.JSON(item.Raw)
		isNew := !seen[key]
		seen[key] = true
		return verdictOf(isNew)
	})(array)
}

func (r reader) contains(schema *node) test {
	least, most := 1.0, math.Inf(1)
	if limit := r.siblings["minContains"]; isNumber(limit) {
		least = limit.Num
	}
	if limit := r.siblings["maxContains"]; isNumber(limit) {
		most = limit.Num
	}
	return func(array gjson.Result) verdict {
		var found [fits + 1]float64
		array.ForEach(func(_, item gjson.Result) bool { found[r.try(schema, item)]++; return !r.exhausted() })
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
		t = r.required(argument)
	case "properties":
		t = r.properties(membersOf(argument))
	case "patternProperties":
		t = r.patternProperties(argument)
	case "additionalProperties":
		t = r.otherProperties(r.declaredHere(r.siblings), r.subschema(argument))
	case "unevaluatedProperties":
		t = r.otherProperties(r.declaredInPlace(r.node, map[*node]bool{}), r.subschema(argument))
	case "propertyNames":
		schema := r.subschema(argument)
		t = r.each(func(key, _ gjson.Result) verdict { return r.apply(schema, key) })
	case "dependencies", "dependentRequired", "dependentSchemas":
		t = r.dependencies(argument)
	}
	return only(gjson.Result.IsObject, t)
}

func (r reader) required(list gjson.Result) test {
	names, ok := stringsOf(list)
	if !ok {
		return unread
	}
	return func(object gjson.Result) verdict {
		r.steps += len(names)
		members := membersOf(object)
		for _, name := range names {
			if !members[name].Exists() {
				return misfits
			}
		}
		return fits
	}
}

func (r reader) properties(schemas map[string]gjson.Result) test {
	return r.each(func(key, value gjson.Result) verdict {
		if schema, declared := schemas[key.Str]; declared {
			return r.apply(r.subschema(schema), value)
		}
		return fits
	})
}

func (r reader) patternProperties(schemas gjson.Result) test {
	var tests []test
	schemas.ForEach(func(source, schema gjson.Result) bool {
		matches := r.pattern(source.Str)
		tests = append(tests, r.each(func(key, value gjson.Result) verdict {
			r.steps++
			if match := matches(key.Str); match != fits {
				return max(undecided, fits-match)
			}
			return r.apply(r.subschema(schema), value)
		}))
		return true
	})
	return func(object gjson.Result) verdict {
		result := fits
		for _, t := range tests {
			r.spend(object.Raw)
			result = min(result, t(object))
		}
		return result
	}
}

// declaration says whether a schema declares a property's name.
type declaration func(name string) verdict

func (r reader) declaredHere(keywords map[string]gjson.Result) []declaration {
	properties := membersOf(keywords["properties"])
	declarations := []declaration{func(name string) verdict { return verdictOf(properties[name].Exists()) }}
	for source := range membersOf(keywords["patternProperties"]) {
		declarations = append(declarations, r.pattern(source))
	}
	return declarations
}

// declaredInPlace gathers the names of every schema that applies to the same value, whether it holds or not. So
// unevaluatedProperties catches the names that are declared nowhere, and never refuses one wrongly.
func (r reader) declaredInPlace(n *node, visited map[*node]bool) []declaration {
	if n == nil || len(visited) >= maxDepth {
		return []declaration{func(string) verdict { return undecided }}
	}
	if visited[n] {
		return nil
	}
	visited[n] = true
	r.spend(n.schema.Raw)
	inner := reader{r.checker, n, membersOf(n.schema)}
	declarations := r.declaredHere(inner.siblings)
	for name, argument := range inner.siblings {
		var applied []*node
		switch name {
		case "additionalProperties", "$dynamicRef", "$recursiveRef":
			applied = []*node{nil}
		case "unevaluatedProperties":
			if n != r.node {
				applied = []*node{nil}
			}
		case "$ref":
			applied = []*node{r.resolve(argument.Str, n.base)}
		case "if", "then", "else":
			applied = []*node{inner.subschema(argument)}
		case "allOf", "anyOf", "oneOf", "dependentSchemas":
			applied = inner.subschemas(argument)
		}
		for _, other := range applied {
			declarations = append(declarations, r.declaredInPlace(other, visited)...)
		}
	}
	return declarations
}

func (r reader) otherProperties(declarations []declaration, schema *node) test {
	return r.each(func(key, value gjson.Result) verdict {
		r.steps += len(declarations)
		declared := misfits
		for _, declares := range declarations {
			declared = max(declared, declares(key.Str))
		}
		if declared != misfits {
			return declared
		}
		return r.apply(schema, value)
	})
}

// dependencies holds an object to a list of further names, or to a schema, for each key that it has.
func (r reader) dependencies(rules gjson.Result) test {
	tests := map[string]test{}
	for name, rule := range membersOf(rules) {
		if rule.IsArray() {
			tests[name] = r.required(rule)
		} else {
			tests[name] = func(object gjson.Result) verdict { return r.apply(r.subschema(rule), object) }
		}
	}
	return func(object gjson.Result) verdict {
		return r.each(func(key, _ gjson.Result) verdict {
			if t := tests[key.Str]; t != nil {
				r.spend(object.Raw)
				return t(object)
			}
			return fits
		})(object)
	}
}
