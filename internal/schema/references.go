package schema

import (
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

// resource is the tool's schema, or a subschema with an $id. It is what "#" means in the references inside it.
type resource struct {
	uri            *url.URL
	schema         gjson.Result
	anchors        map[string]gjson.Result
	dynamicAnchors map[string]*node
}

func (c *compiler) newResource(uri *url.URL, schema gjson.Result) *resource {
	r := &resource{uri, schema, map[string]gjson.Result{}, map[string]*node{}}
	c.resources[uri.String()] = r
	return r
}

// locate splits a reference that stands in a resource into the URI of a document, which is nil for a reference that
// cannot be read, and a fragment.
func (c *compiler) locate(reference string, from *resource) (document *url.URL, fragment string) {
	address, fragment, _ := strings.Cut(reference, "#")
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	if address == "" {
		return from.uri, fragment
	}
	c.steps += len(from.uri.String()) // a relative address copies it
	document, _ = from.uri.Parse(address)
	return document, fragment
}

// index finds the resources and anchors in a subschema. In a "const" or an unknown keyword, "$id" is only a key.
func (c *compiler) index(subschema gjson.Result, home *resource, depth int) {
	if depth >= maxDepth {
		c.giveUp()
	}
	if subschema.Type != gjson.JSON || c.exhausted() {
		return
	}
	c.spend(subschema.Raw)
	if subschema.IsObject() {
		home = c.noteNames(subschema, home)
	}
	subschema.ForEach(func(keyword, argument gjson.Result) bool {
		switch keyword.Str {
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			argument.ForEach(func(_, named gjson.Result) bool { c.index(named, home, depth+1); return true })
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "contains",
			"additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties",
			"": // an item of a list
			c.index(argument, home, depth+1)
		}
		return true
	})
}

// noteNames notes what references may call a subschema, and returns the resource that its keywords stand in.
func (c *compiler) noteNames(subschema gjson.Result, home *resource) *resource {
	keywords := membersOf(subschema)
	document, oldAnchor := c.locate(keywords["$id"].Str, home) // draft 7 writes an anchor as "$id": "#name"
	if document != nil && document != home.uri {
		home = c.newResource(document, subschema)
	}
	c.homes[subschema.Index] = home
	dynamicAnchor := keywords["$dynamicAnchor"].Str
	for _, anchor := range []string{oldAnchor, keywords["$anchor"].Str, dynamicAnchor} {
		if anchor != "" {
			home.anchors[anchor] = subschema
		}
	}
	if dynamicAnchor != "" {
		home.dynamicAnchors[dynamicAnchor] = c.nodeOf(subschema)
	}
	return home
}

// resolve returns what a reference points to within the tool's own schema, or nil.
func (r reader) resolve(reference gjson.Result) (target *node, fragment string) {
	document, fragment := r.locate(reference.Str, r.node.resource)
	if !isString(reference) || document == nil {
		return nil, ""
	}
	home := r.node.resource
	if document != home.uri {
		home = r.resources[document.String()]
	}
	found := r.find(home, fragment)
	// Generators nest a schema that has an $id, and leave its references pointing to the root's definitions.
	if !found.Exists() && home == r.node.resource {
		found = r.find(r.root, fragment)
	}
	if !found.Exists() {
		return nil, ""
	}
	return r.nodeOf(found), fragment
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// find looks up an anchor, or takes the steps of a JSON pointer such as /$defs/point.
func (c *compiler) find(in *resource, fragment string) gjson.Result {
	switch {
	case in == nil:
		return gjson.Result{}
	case fragment != "" && fragment[0] != '/':
		return in.anchors[fragment]
	}
	at := in.schema
	for _, step := range strings.Split(fragment, "/")[1:] {
		if at.Type != gjson.JSON {
			return gjson.Result{}
		}
		at = c.childrenOf(at)[pointerEscapes.Replace(step)]
	}
	return at
}

// childrenOf returns the members of an object, or the items of an array under their positions.
func (c *compiler) childrenOf(container gjson.Result) map[string]gjson.Result {
	children := c.children[container.Index]
	if children == nil && !c.exhausted() {
		c.spend(container.Raw)
		children = map[string]gjson.Result{}
		container.ForEach(func(key, child gjson.Result) bool { children[key.String()] = child; return true })
		c.children[container.Index] = children
	}
	return children
}

func (r reader) reference(argument gjson.Result) test {
	target, _ := r.resolve(argument)
	if target == nil {
		return unreadSubschema
	}
	return func(c *checker, value gjson.Result) verdict { return c.apply(target, value) }
}

// dynamicReference leads, if it names a $dynamicAnchor, to the outermost anchor of that name on the way to the value.
func (r reader) dynamicReference(argument gjson.Result) test {
	target, anchor := r.resolve(argument)
	if target == nil || target.resource.dynamicAnchors[anchor] != target {
		return r.reference(argument)
	}
	r.schema.isDynamic = true
	return func(c *checker, value gjson.Result) verdict {
		for _, outer := range c.stack {
			c.steps++
			if anchored := outer.node.resource.dynamicAnchors[anchor]; anchored != nil {
				return c.apply(anchored, value)
			}
		}
		return c.apply(target, value)
	}
}
