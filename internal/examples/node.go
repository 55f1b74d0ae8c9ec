package examples

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxNodes bounds the walks of a schema that refers to itself or is huge. Past it, and past maxDepth, any value will do.
const (
	maxNodes = 4096
	maxDepth = 6
)

// node is a schema within a tool's parameters, with references resolved.
type node struct {
	gjson.Result
	root  gjson.Result
	depth int
	left  *int // of maxNodes
}

func newNode(parameters gjson.Result) node {
	return node{root: parameters, left: new(maxNodes)}.child(parameters)
}

func (n node) child(schema gjson.Result) node {
	*n.left--
	if n.depth > maxDepth || *n.left < 0 {
		schema = gjson.Result{}
	}
	inner := node{schema, n.root, n.depth + 1, n.left}
	if path, ok := strings.CutPrefix(schema.Get("$ref").Str, "#/"); ok {
		target := n.root
		for key := range strings.SplitSeq(path, "/") {
			target = target.Get(gjson.Escape(key))
		}
		return inner.child(target)
	}
	if only := schema.Get("allOf").Array(); len(only) == 1 {
		return inner.child(only[0])
	}
	return inner
}

// choices returns the values of an enum or a const.
func (n node) choices() []gjson.Result {
	if constant := n.Get("const"); constant.Exists() {
		return []gjson.Result{constant}
	}
	return n.Get("enum").Array()
}

// variants returns the schemas of an anyOf or a oneOf.
func (n node) variants() (variants []node) {
	for _, schema := range n.Get("[anyOf,oneOf].0").Array() {
		variants = append(variants, n.child(schema))
	}
	return variants
}

// kinds returns the types that a value may have, and none if it may have any.
func (n node) kinds() (kinds []string) {
	for _, kind := range n.Get("type").Array() {
		kinds = append(kinds, kind.Str)
	}
	if len(kinds) == 0 && n.Get("properties").Exists() {
		return []string{"object"}
	}
	return kinds
}

// isOpen reports whether an object may have properties that its schema does not list.
func (n node) isOpen() bool {
	more := n.Get("additionalProperties")
	return more.Bool() || more.IsObject() || !n.Get("properties").IsObject()
}

type property struct {
	node
	name, description string
	required          bool
}

func (n node) properties() (properties []property) {
	required := n.Get("required").Array()
	for key, schema := range n.Get("properties").ForEach {
		isRequired := slices.ContainsFunc(required, func(name gjson.Result) bool { return name.Str == key.Str })
		properties = append(properties, property{n.child(schema), key.Str, oneLine(schema.Get("description").Str), isRequired})
	}
	return properties
}

// fields writes an object's properties as TypeScript does: room: string, level?: "low" | "high" /* how bright */.
func (n node) fields() string {
	var fields []string
	for _, p := range n.properties() {
		field := p.name + map[bool]string{true: ": ", false: "?: "}[p.required] + p.signature()
		if standard := p.Get("default"); standard.Type != gjson.Null {
			field += " = " + standard.Get("@ugly").Raw
		}
		if p.description != "" {
			field += " /* " + p.description + " */"
		}
		fields = append(fields, field)
	}
	return strings.Join(fields, ", ")
}

func (n node) signature() string {
	var options []string
	for _, choice := range n.choices() {
		options = append(options, choice.Raw)
	}
	for _, variant := range n.variants() {
		options = append(options, variant.signature())
	}
	if len(options) > 0 {
		return strings.Join(options, " | ")
	}
	for _, kind := range n.kinds() {
		switch {
		case kind == "object" && n.Get("properties").IsObject():
			kind = "{" + n.fields() + "}"
		case kind == "array":
			kind = "list[" + n.child(n.Get("items")).signature() + "]"
		}
		options = append(options, kind)
	}
	return cmp.Or(strings.Join(options, " | "), "any")
}
