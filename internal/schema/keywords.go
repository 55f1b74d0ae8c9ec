package schema

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/canonical"
)

func always(v verdict) test { return func(*checker, gjson.Result) verdict { return v } }

// unread stands for a keyword that cannot be read.
var unread = always(undecided)

// only restricts a test to the values that its keyword is about. Others fit. A nil test stays nil.
func only(isAbout func(gjson.Result) bool, t test) test {
	if t == nil {
		return nil
	}
	return func(c *checker, value gjson.Result) verdict {
		if !isAbout(value) {
			return fits
		}
		return t(c, value)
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
		negated := r.nodeOf(argument)
		return func(c *checker, value gjson.Result) verdict { return fits - c.try(negated, value) }
	case "if":
		return r.condition(r.nodeOf(argument))
	case "$dynamicRef":
		return r.dynamicReference(argument)
	case "$recursiveRef":
		return unreadSubschema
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
	return func(_ *checker, value gjson.Result) verdict {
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
	return func(_ *checker, value gjson.Result) verdict { return verdictOf(allowed[canonical.JSON(value.Raw)]) }
}

func (r reader) combination(name string, list gjson.Result) test {
	branches := r.nodesOf(list)
	if !list.IsArray() || len(branches) == 0 {
		return unread
	}
	return func(c *checker, value gjson.Result) verdict {
		var count [fits + 1]int
		for _, branch := range branches {
			if name == "allOf" {
				count[c.apply(branch, value)]++
			} else {
				count[c.try(branch, value)]++
			}
			switch {
			case name == "allOf" && count[misfits] > 0, name == "oneOf" && count[fits] > 1:
				return misfits
			case name == "anyOf" && count[fits] > 0 && !c.tracks(value): // else the later ones may evaluate more
				return fits
			}
		}
		if name == "anyOf" && count[fits] > 0 {
			return fits
		}
		if count[undecided] > 0 {
			return undecided
		}
		return verdictOf(count[fits] > 0)
	}
}

func (r reader) condition(condition *node) test {
	branches := map[verdict]*node{}
	for holds, name := range map[verdict]string{fits: "then", misfits: "else"} {
		if branch, ok := r.siblings[name]; ok {
			branches[holds] = r.nodeOf(branch)
		}
	}
	return func(c *checker, value gjson.Result) verdict {
		holds := c.try(condition, value)
		switch {
		case holds == undecided:
			return unreadSubschema(c, value)
		case branches[holds] == nil:
			return fits
		}
		return c.apply(branches[holds], value)
	}
}

// compared is a test against a keyword's number.
func compared(argument gjson.Result, holds func(value gjson.Result, limit float64) bool) test {
	if !isNumber(argument) {
		return unread
	}
	return func(_ *checker, value gjson.Result) verdict { return verdictOf(holds(value, argument.Num)) }
}

// sized is the test of a keyword such as minItems or maxLength.
func sized(name string, limit gjson.Result, size func(*checker, gjson.Result) int) test {
	if !isNumber(limit) {
		return unread
	}
	isMinimum := strings.HasPrefix(name, "min")
	return func(c *checker, value gjson.Result) verdict {
		if isMinimum {
			return verdictOf(float64(size(c, value)) >= limit.Num)
		}
		return verdictOf(float64(size(c, value)) <= limit.Num)
	}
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
		if math.IsInf(times, 0) {
			return step <= 0 || math.Mod(v.Num, step) == 0
		}
		return step <= 0 || math.Abs(times-math.Round(times)) <= 1e-14*math.Abs(times)
	},
}

func (r reader) ofString(name string, argument gjson.Result) test {
	switch name {
	case "minLength", "maxLength":
		length := func(_ *checker, v gjson.Result) int { return utf8.RuneCountInString(v.Str) }
		return only(isString, sized(name, argument, length))
	case "pattern":
		if !isString(argument) {
			return only(isString, unread)
		}
		p := newPattern(argument.Str)
		return only(isString, func(c *checker, value gjson.Result) verdict { return c.match(p, value.Str) })
	}
	return nil
}

func stringsOf(list gjson.Result) (texts []string, ok bool) {
	for _, item := range list.Array() {
		texts = append(texts, item.Str)
	}
	return texts, list.IsArray() && !slices.ContainsFunc(list.Array(), func(item gjson.Result) bool { return !isString(item) })
}
