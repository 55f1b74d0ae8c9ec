package literal

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Schema is what a JSON schema says about the type of one value: each alternative that it may follow. Nil says nothing.
type Schema []*node

// maxAlternatives bounds the work on schemas that branch without end.
const maxAlternatives = 64

type types uint8

const (
	stringType types = 1 << iota
	numberType
	booleanType
	nullType
	arrayType
	objectType
)

var typeNames = map[string]types{
	"string": stringType, "str": stringType, "boolean": booleanType, "bool": booleanType, "null": nullType,
	"number": numberType, "integer": numberType, "int": numberType, "float": numberType,
	"array": arrayType, "list": arrayType, "tuple": arrayType, "object": objectType, "dict": objectType,
}

// IsTypeName reports whether a word is the name of a type in a schema or a signature.
func IsTypeName(word string) bool { return typeNames[strings.ToLower(word)] != 0 }

type node struct {
	types          types
	constant       string // the only string allowed, if there is one
	keys, required []string
	members        map[string]*node
	others, items  *node
	tuple          []*node
	branches       []*node // what it refers to or combines
	anyType        bool    // one of its alternatives allows any value
	takesOthers    bool    // it says that an object may have members which it does not name
	all            Schema  // itself and all that its branches lead to
}

// Compile reads a JSON schema. Whatever is not understood says nothing.
func Compile(text string) Schema {
	root, _, err := parseUnpacked(text)
	if err != nil || root.Kind != Object {
		return nil
	}
	c := compiler{root: root, nodes: map[int]*node{}}
	top := c.node(root)
	for _, n := range c.nodes {
		n.all = n.gather(nil)
	}
	return top.all
}

type compiler struct {
	root  Value
	nodes map[int]*node // by position in the text, so that references may form cycles
}

func (c *compiler) node(v Value) *node {
	if v.Kind != Object {
		return nil
	}
	if n, ok := c.nodes[v.from]; ok {
		return n
	}
	n := &node{}
	c.nodes[v.from] = n
	for _, keyword := range v.Items {
		c.apply(n, keyword)
	}
	if n.types == 0 && n.members != nil {
		n.types = objectType
	}
	if n.types != 0 && v.Get("nullable").Text == "true" {
		n.types |= nullType
	}
	if !v.Has("type") {
		for _, allowed := range append(slices.Clip(v.Get("enum").Items), v.Get("const")) {
			n.types |= typeOf(allowed)
		}
	}
	alternatives := slices.Concat(v.Get("anyOf").Items, v.Get("oneOf").Items)
	n.anyType = n.types == 0 && !v.Has("allOf") && slices.ContainsFunc(alternatives, allowsAnyType)
	return n
}

// allowsAnyType reports whether a schema is true, or has at most annotations, as that of Python's Any has.
func allowsAnyType(schema Value) bool {
	if schema.Kind != Object {
		return schema.Text == "true"
	}
	return !slices.ContainsFunc(schema.Items, func(keyword Value) bool {
		return !slices.Contains([]string{"title", "description", "default", "examples"}, keyword.Key)
	})
}

func (c *compiler) apply(n *node, keyword Value) {
	switch keyword.Key {
	case "type":
		for _, name := range append(slices.Clip(keyword.Items), keyword) {
			n.types |= typeNames[strings.ToLower(name.Text)]
		}
	case "const":
		n.constant = keyword.Text
	case "properties":
		n.members = make(map[string]*node, len(keyword.Items))
		for _, member := range keyword.Items {
			n.keys, n.members[member.Key] = append(n.keys, member.Key), c.node(member)
		}
	case "required":
		for _, key := range keyword.Items {
			n.required = append(n.required, key.Text)
		}
	case "additionalProperties":
		n.others, n.takesOthers = c.node(keyword), keyword.Text != "false"
	case "items", "prefixItems":
		if keyword.Kind == Object {
			n.items = c.node(keyword)
		} else {
			n.tuple = c.each(keyword)
		}
	case "anyOf", "oneOf", "allOf":
		n.branches = append(n.branches, c.each(keyword)...)
	case "$ref":
		n.branches = append(n.branches, c.node(c.resolve(keyword.Text)))
	}
}

func (c *compiler) each(list Value) []*node {
	nodes := make([]*node, len(list.Items))
	for i, item := range list.Items {
		nodes[i] = c.node(item)
	}
	return nodes
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// resolve follows a reference within the schema.
func (c *compiler) resolve(ref string) Value {
	pointer, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil {
		return Value{}
	}
	v := c.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		i, err := strconv.Atoi(step)
		if err == nil && v.Kind == Array && i >= 0 && i < len(v.Items) {
			v = v.Items[i]
		} else {
			v = v.Get(pointerEscapes.Replace(step))
		}
	}
	return v
}

func (n *node) gather(into Schema) Schema {
	if n == nil || len(into) == maxAlternatives || slices.Contains(into, n) {
		return into
	}
	into = append(into, n)
	for _, branch := range n.branches {
		into = branch.gather(into)
	}
	return into
}

// descend joins the schemas that pick finds in each alternative.
func (s Schema) descend(pick func(*node) *node) Schema {
	var found Schema
	for _, n := range s {
		child := pick(n)
		switch {
		case child == nil:
		case found == nil:
			found = slices.Clip(child.all)
		default:
			found = child.gather(found)
		}
	}
	return found
}

// Member returns the schema of an object's member.
func (s Schema) Member(key string) Schema {
	return s.descend(func(n *node) *node {
		if member, ok := n.members[key]; ok {
			return member
		}
		return n.others
	})
}

// Item returns the schema of an array's element.
func (s Schema) Item(i int) Schema {
	return s.descend(func(n *node) *node {
		if i < len(n.tuple) {
			return n.tuple[i]
		}
		return n.items
	})
}

// narrow leaves out the alternatives whose constants an object contradicts, as in a union with a tag.
func (s Schema) narrow(v Value) Schema {
	if len(s) < 2 {
		return s
	}
	return slices.DeleteFunc(slices.Clone(s), func(n *node) bool {
		return slices.ContainsFunc(v.Items, func(member Value) bool {
			declared := n.members[member.Key]
			return declared != nil && declared.constant != "" && declared.constant != member.Text
		})
	})
}

// Declares reports whether the schema names a member.
func (s Schema) Declares(key string) bool {
	return slices.ContainsFunc(s, func(n *node) bool { _, ok := n.members[key]; return ok })
}

// Keys returns the names of the members, in the schema's order.
func (s Schema) Keys() []string {
	for _, n := range s {
		if len(n.keys) > 0 {
			return n.keys
		}
	}
	return nil
}

// Required returns the names of the members that some alternative requires.
func (s Schema) Required() []string {
	var required []string
	for _, n := range s {
		required = append(required, n.required...)
	}
	return required
}

func (s Schema) types() types {
	var all types
	for _, n := range s {
		if n.anyType {
			return 0
		}
		all |= n.types
	}
	return all
}

// Typed reports whether the schema names any type.
func (s Schema) Typed() bool { return s.types() != 0 }

// OnlyString reports whether the value must be a string, if it is not null.
func (s Schema) OnlyString() bool { return s.types()&^nullType == stringType }

// AllowsString reports whether the value may be a string.
func (s Schema) AllowsString() bool { return s.types() == 0 || s.types()&stringType != 0 }

// OnlyArray reports whether the value must be an array, if it is not null.
func (s Schema) OnlyArray() bool { return s.types()&^nullType == arrayType }

// TakesOthers reports whether the schema says that an object may have members which it does not name.
func (s Schema) TakesOthers() bool {
	return slices.ContainsFunc(s, func(n *node) bool { return n.takesOthers })
}

// AllowsObject reports whether the value may be an object.
func (s Schema) AllowsObject() bool { return s.types() == 0 || s.types()&objectType != 0 }

// EmptyKind returns the kind of value that an element with nothing in it is.
func (s Schema) EmptyKind() Kind {
	switch s.types() &^ nullType {
	case arrayType:
		return Array
	case objectType:
		return Object
	}
	return String
}
