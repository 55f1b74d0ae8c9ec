package examples

import (
	"cmp"
	"context"
	"strings"

	"github.com/tidwall/gjson"
)

// The bounds on the walks of a schema that refers to itself or is huge. Past any of them, any value will do.
const (
	maxNodes = 4096
	maxDepth = 6
	// References may bring in freeBytes, and maxExpansion times the schema's own size, so that the work stays linear.
	freeBytes    = 1 << 20
	maxExpansion = 8
)

// node is a schema within a tool's parameters, with references resolved.
type node struct {
	gjson.Result
	depth int
	walk  *walk
}

// walk is what the nodes of one tool share.
type walk struct {
	ctx                  context.Context
	root                 gjson.Result
	nodesLeft, bytesLeft int
	members              map[string]map[string]gjson.Result // of the objects that references lead through, by their path
}

// newNode returns the root of a schema. Once ctx has ended, the rest of it admits any value.
func newNode(ctx context.Context, parameters gjson.Result) node {
	w := &walk{ctx: ctx, root: parameters, nodesLeft: maxNodes, bytesLeft: freeBytes + maxExpansion*len(parameters.Raw)}
	return node{walk: w}.child(parameters)
}

// resolve follows a path such as $defs/room.
func (w *walk) resolve(path string) gjson.Result {
	if w.members == nil {
		w.members = map[string]map[string]gjson.Result{}
	}
	target, passed := w.root, ""
	for key := range strings.SplitSeq(path, "/") {
		if target.IsArray() {
			target = target.Get(gjson.Escape(key))
		} else {
			if w.members[passed] == nil {
				w.members[passed] = target.Map()
			}
			target = w.members[passed][key]
		}
		passed += "/" + key
	}
	w.bytesLeft -= len(target.Raw)
	return target
}

func (n node) child(schema gjson.Result) node {
	w := n.walk
	w.nodesLeft--
	isSpent := w.nodesLeft < 0 || w.bytesLeft < 0
	if isSpent || n.depth > maxDepth || w.ctx.Err() != nil {
		schema = gjson.Result{}
	}
	inner := node{schema, n.depth + 1, w}
	if path, ok := strings.CutPrefix(schema.Get("$ref").Str, "#/"); ok {
		return inner.child(w.resolve(path))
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
	required := map[string]bool{}
	for _, name := range n.Get("required").Array() {
		required[name.Str] = true
	}
	for key, schema := range n.Get("properties").ForEach {
		properties = append(
			properties,
			property{n.child(schema), key.Str, oneLine(schema.Get("description").Str), required[key.Str]},
		)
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
