package scenario

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/userfile"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// choices are the schemas that a value may meet: a parameter's own, and those that it refers to or combines.
type choices []gjson.Result

// mostChoices ends the search in a schema that refers to itself.
const mostChoices = 1000

func (t *tool) choices(schemas ...gjson.Result) (all choices) {
	for len(schemas) > 0 && len(all) < mostChoices {
		schema := schemas[0].Map()
		all, schemas = append(all, schemas[0]), slices.Concat(schemas[1:], schema["anyOf"].Array(), schema["oneOf"].Array())
		schemas = append(schemas, schema["allOf"].Array()...)
		if path, isLocal := strings.CutPrefix(schema["$ref"].Str, "#/"); isLocal {
			target := gjson.ParseBytes(t.Parameters)
			for key := range strings.SplitSeq(path, "/") {
				target = target.Map()[key]
			}
			schemas = append(schemas, target)
		}
	}
	return all
}

// allow reports whether one of the schemas names one of these types.
func (c choices) allow(types ...string) bool {
	return slices.ContainsFunc(c.values("type"), func(name gjson.Result) bool { return slices.Contains(types, name.Str) })
}

// values joins what the schemas list under some keywords.
func (c choices) values(keywords ...string) (all []gjson.Result) {
	for _, schema := range c {
		for _, keyword := range keywords {
			all = append(all, schema.Get(keyword).Array()...)
		}
	}
	return all
}

// typed returns a copy of a value in which each scalar is read by its type in the schemas, and not by YAML's guess: 0730 is
// "0730" for a string and 730 for a number. What fits no type stays as it is, for the schema's check to name.
func (t *tool) typed(node *yaml.Node, schemas ...gjson.Result) (_ *yaml.Node, err error) {
	if node.Kind == yaml.AliasNode { // the library's own decoding refuses anchors that expand without bound
		if err := yamlfile.Decode(node, new(any)); err != nil {
			return node, err
		}
	}
	c, copied := t.choices(schemas...), new(*yamlfile.Resolve(node))
	switch copied.Kind {
	case yaml.SequenceNode:
		copied.Content = slices.Clone(copied.Content)
		for i := 0; i < len(copied.Content) && err == nil; i++ {
			copied.Content[i], err = t.typed(copied.Content[i], c.values("prefixItems."+strconv.Itoa(i), "items")...)
		}
	case yaml.MappingNode:
		copied.Content = joinDecimals(copied.Content)
		for i := 1; i < len(copied.Content) && err == nil; i += 2 {
			copied.Content[i], err = t.typed(copied.Content[i], c.property(copied.Content[i-1].Value)...)
		}
	default:
		err = c.read(copied)
	}
	return copied, err
}

func (c choices) property(name string) []gjson.Result {
	var names []string
	var schemas []gjson.Result
	for _, properties := range c.values("properties") {
		for key, schema := range properties.ForEach {
			names, schemas = append(names, key.Str), append(schemas, schema)
		}
	}
	if at := index(names, name); at >= 0 {
		return schemas[at : at+1]
	}
	return c.values("additionalProperties")
}

var digits = regexp.MustCompile(`^\d+$`)

// joinDecimals copies a mapping's keys and values, and mends {x: 0,5}, in which YAML sees a key 5 without a value.
func joinDecimals(content []*yaml.Node) (joined []*yaml.Node) {
	for pair := range slices.Chunk(content, 2) {
		last := len(joined) - 1
		isFraction := digits.MatchString(pair[0].Value) && absent(pair[1]) && pair[1].Value == ""
		if isFraction && last > 0 && joined[last].Kind == yaml.ScalarNode {
			joined[last] = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: joined[last].Value + "," + pair[0].Value}
		} else {
			joined = append(joined, pair...)
		}
	}
	return joined
}

var truths = map[string]bool{
	"true": true, "yes": true, "on": true, "1": true,
	"false": false, "no": false, "off": false, "0": false,
}

// read gives a scalar its type.
func (c choices) read(scalar *yaml.Node) error {
	become := func(tag, value string) error {
		scalar.Tag, scalar.Value, scalar.Style = tag, value, 0
		return nil
	}
	listed, guess := c.values("enum", "const"), scalar.ShortTag()
	for _, choice := range listed {
		if choice.Type == gjson.String && fold(choice.Str) == fold(scalar.Value) {
			return become("!!str", choice.Str)
		}
	}
	number, notNumber := userfile.Number(scalar.Value)
	listsNumber := slices.ContainsFunc(listed, func(v gjson.Result) bool { return v.Type == gjson.Number })
	takesNumber := listsNumber || c.allow("number", "integer")
	isPlainNumber := guess != "!!str" && number == scalar.Value
	truth, isTruth := truths[fold(scalar.Value)]
	guessFits := takesNumber && isPlainNumber || c.allow("boolean") && guess == "!!bool"
	switch {
	case absent(scalar), guessFits:
		return nil
	case c.allow("string"):
		return become("!!str", scalar.Value)
	case takesNumber && notNumber == nil:
		return become(yamlfile.NumberTag(number), number)
	case takesNumber && !errors.Is(notNumber, userfile.ErrNoNumber):
		return notNumber
	case c.allow("boolean") && isTruth:
		return become("!!bool", strconv.FormatBool(truth))
	case c.allow("null") && scalar.Value == "None": // as Python writes it
		return become("!!null", "null")
	}
	return nil
}
