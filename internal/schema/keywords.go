package schema

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/canonical"
)

// reader turns the keywords of one schema into tests. Drafts 4 to 2020-12 are read alike, whatever $schema says.
type reader struct {
	*checker
	node     *node
	siblings map[string]gjson.Result
}

func (c *checker) compile(n *node) {
	n.compiled = true
	c.spend(n.schema.Raw)
	switch {
	case n.schema.Type == gjson.True:
		return
	case n.schema.Type == gjson.False:
		n.keywords = []keyword{{test: always(misfits)}}
		return
	case !n.schema.IsObject():
		n.keywords = []keyword{{test: unread}}
		return
	}
	r := reader{c, n, membersOf(n.schema)}
	if isResource(r.siblings["$id"]) {
		n.base = n.schema
	}
	n.schema.ForEach(func(name, argument gjson.Result) bool {
		for _, read := range []func(string, gjson.Result) test{r.ofAnyValue, r.ofNumber, r.ofString, r.ofArray, r.ofObject} {
			if test := read(name.Str, argument); test != nil {
				n.keywords = append(n.keywords, keyword{name.Str, argument.Raw, test})
			}
		}
		return true
	})
}

func always(v verdict) test { return func(gjson.Result) verdict { return v } }

// unread stands for a keyword that cannot be read.
var unread = always(undecided)

// membersOf is Result.Map with the offsets kept.
func membersOf(object gjson.Result) map[string]gjson.Result {
	members := map[string]gjson.Result{}
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool { members[key.Str] = value; return true })
	}
	return members
}

func (r reader) subschema(schema gjson.Result) *node { return r.nodeOf(schema, r.node.base) }

func (r reader) subschemas(list gjson.Result) (nodes []*node) {
	list.ForEach(func(_, schema gjson.Result) bool { nodes = append(nodes, r.subschema(schema)); return true })
	return nodes
}

// only restricts a test to the values that its keyword is about. Others fit. A nil test stays nil.
func only(isAbout func(gjson.Result) bool, t test) test {
	if t == nil {
		return nil
	}
	return func(value gjson.Result) verdict {
		if !isAbout(value) {
			return fits
		}
		return t(value)
	}
}

func (r reader) ofAnyValue(name string, argument gjson.Result) test {
	switch name {
	case "type":
		return r.typeTest(argument)
	case "const":
		return oneOfValues([]gjson.Result{argument})
	case "enum":
		if !argument.IsArray() {
			return unread
		}
		return oneOfValues(argument.Array())
	case "$ref":
		return r.reference(argument)
	case "allOf", "anyOf", "oneOf":
		return r.combination(name, argument)
	case "not":
		negated := r.subschema(argument)
		return func(value gjson.Result) verdict { return fits - r.try(negated, value) }
	case "if":
		return r.condition(r.subschema(argument))
	case "$dynamicRef", "$recursiveRef", "unevaluatedItems":
		return unread
	}
	return nil
}

var isOfType = map[string]func(gjson.Result) bool{
	"object": gjson.Result.IsObject, "array": gjson.Result.IsArray, "boolean": gjson.Result.IsBool,
	"string": isString, "number": isNumber,
	"integer": func(v gjson.Result) bool { return isNumber(v) && v.Num == math.Trunc(v.Num) },
	"null":    func(v gjson.Result) bool { return v.Type == gjson.Null },
}

func isString(v gjson.Result) bool { return v.Type == gjson.String }
func isNumber(v gjson.Result) bool { return v.Type == gjson.Number }

func (r reader) typeTest(argument gjson.Result) test {
	var types []func(gjson.Result) bool
	otherwise := misfits
	for _, name := range argument.Array() {
		if is := isOfType[strings.ToLower(name.Str)]; is != nil {
			types = append(types, is)
		} else {
			otherwise = undecided
		}
	}
	if len(types) == 0 {
		return unread
	}
	if r.siblings["nullable"].Bool() { // OpenAPI's way
		types = append(types, isOfType["null"])
	}
	return func(value gjson.Result) verdict {
		for _, is := range types {
			if is(value) {
				return fits
			}
		}
		return otherwise
	}
}

func oneOfValues(values []gjson.Result) test {
	allowed := map[string]bool{}
	for _, value := range values {
		allowed[canonical.JSON(value.Raw)] = true
	}
	return func(value gjson.Result) verdict { return verdictOf(allowed[canonical.JSON(value.Raw)]) }
}

func (r reader) combination(name string, list gjson.Result) test {
	branches := r.subschemas(list)
	if !list.IsArray() || len(branches) == 0 {
		return unread
	}
	return func(value gjson.Result) verdict {
		var count [fits + 1]int
		for _, branch := range branches {
			if name == "allOf" {
				count[r.apply(branch, value)]++
			} else {
				count[r.try(branch, value)]++
			}
			switch {
			case name == "allOf" && count[misfits] > 0, name == "oneOf" && count[fits] > 1:
				return misfits
			case name == "anyOf" && count[fits] > 0:
				return fits
			}
		}
		if count[undecided] > 0 {
			return undecided
		}
		return verdictOf(count[fits] > 0)
	}
}

func (r reader) condition(condition *node) test {
	return func(value gjson.Result) verdict {
		holds := r.try(condition, value)
		branch := r.siblings["then"]
		if holds == misfits {
			branch = r.siblings["else"]
		}
		switch {
		case holds == undecided:
			return undecided
		case !branch.Exists():
			return fits
		}
		return r.apply(r.subschema(branch), value)
	}
}

// compared is a test against a keyword's number.
func compared(argument gjson.Result, holds func(value gjson.Result, limit float64) bool) test {
	if !isNumber(argument) {
		return unread
	}
	return func(value gjson.Result) verdict { return verdictOf(holds(value, argument.Num)) }
}

// sized is the test of a keyword such as minItems or maxLength.
func sized(name string, argument gjson.Result, size func(gjson.Result) int) test {
	isMinimum := strings.HasPrefix(name, "min")
	return compared(argument, func(value gjson.Result, limit float64) bool {
		if isMinimum {
			return float64(size(value)) >= limit
		}
		return float64(size(value)) <= limit
	})
}

func (r reader) ofNumber(name string, argument gjson.Result) test {
	// Draft 4 writes {"minimum": 0, "exclusiveMinimum": true}.
	isFlag := argument.IsBool() && strings.HasPrefix(name, "exclusive")
	switch {
	case isFlag:
		return nil
	case name == "minimum" && r.siblings["exclusiveMinimum"].Type == gjson.True:
		name = "exclusiveMinimum"
	case name == "maximum" && r.siblings["exclusiveMaximum"].Type == gjson.True:
		name = "exclusiveMaximum"
	}
	if holds := numberRules[name]; holds != nil {
		return only(isNumber, compared(argument, holds))
	}
	return nil
}

var numberRules = map[string]func(gjson.Result, float64) bool{
	"minimum":          func(v gjson.Result, limit float64) bool { return v.Num >= limit },
	"maximum":          func(v gjson.Result, limit float64) bool { return v.Num <= limit },
	"exclusiveMinimum": func(v gjson.Result, limit float64) bool { return v.Num > limit },
	"exclusiveMaximum": func(v gjson.Result, limit float64) bool { return v.Num < limit },
	"multipleOf": func(v gjson.Result, step float64) bool {
		times := v.Num / step // 0.3 / 0.1 is 2.9999999999999996
		return step <= 0 || math.Abs(times-math.Round(times)) <= 1e-14*math.Abs(times)
	},
}

func (r reader) ofString(name string, argument gjson.Result) test {
	switch name {
	case "minLength", "maxLength":
		return only(isString, sized(name, argument, func(v gjson.Result) int { return utf8.RuneCountInString(v.Str) }))
	case "pattern":
		if !isString(argument) {
			return only(isString, unread)
		}
		matches := r.pattern(argument.Str)
		return only(isString, func(value gjson.Result) verdict { return matches(value.Str) })
	}
	return nil
}

// escapes finds each escape of a pattern, and the digits of \u00e9 or \u{1F600}, which Go writes as \x{00e9}.
var escapes = regexp.MustCompile(`\\(?:u([[:xdigit:]]{4})|u\{([[:xdigit:]]+)\}|.)`)

// pattern returns a matcher that is undecided if Go's regular expressions, which take linear time, cannot express it.
func (r reader) pattern(source string) func(string) verdict {
	compiled, err := regexp.Compile(escapes.ReplaceAllStringFunc(source, func(escape string) string {
		if len(escape) > 2 && escape[1] == 'u' {
			return escapes.ReplaceAllString(escape, `\x{$1$2}`)
		}
		return escape
	}))
	return func(text string) verdict {
		r.steps += len(text) * len(source) / (8 * bytesPerStep)
		if err != nil || r.exhausted() {
			return undecided
		}
		return verdictOf(compiled.MatchString(text))
	}
}

func stringsOf(list gjson.Result) (texts []string, ok bool) {
	for _, item := range list.Array() {
		texts = append(texts, item.Str)
	}
	return texts, list.IsArray() && !slices.ContainsFunc(list.Array(), func(item gjson.Result) bool { return !isString(item) })
}
