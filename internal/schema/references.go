package schema

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// resource is a schema that has a name, and the schema that "#" means in it.
type resource struct{ schema, base gjson.Result }

// isResource reports whether an $id makes its schema a document of its own. "#name" is only an anchor.
func isResource(id gjson.Result) bool { return id.Str != "" && id.Str[0] != '#' }

func (r reader) reference(argument gjson.Result) test {
	target := r.resolve(argument.Str, r.node.base)
	if target == nil {
		return unread
	}
	return func(value gjson.Result) verdict { return r.apply(target, value) }
}

// resolve returns what a reference points to within the tool's own schema, or nil.
func (c *checker) resolve(reference string, base gjson.Result) *node {
	document, fragment, _ := strings.Cut(reference, "#")
	fragment, err := url.PathUnescape(fragment)
	if err != nil || reference == "" {
		return nil
	}
	if isAnchor := fragment != "" && fragment[0] != '/'; isAnchor {
		document, fragment = "#"+fragment, ""
	}
	start := resource{base, base}
	if document != "" {
		start = c.lookUp(document)
	}
	if target := c.follow(start.schema, fragment); target.Exists() {
		return c.nodeOf(target, start.base)
	}
	// Generators nest a schema that has an $id, and leave its references pointing to the root's definitions.
	if target := c.follow(c.root, fragment); target.Exists() && document == "" {
		return c.nodeOf(target, c.root)
	}
	return nil
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// follow takes the steps of a JSON pointer such as /$defs/point.
func (c *checker) follow(from gjson.Result, pointer string) gjson.Result {
	for _, step := range strings.Split(pointer, "/")[1:] {
		c.spend(from.Raw)
		var next gjson.Result
		step, isArray := pointerEscapes.Replace(step), from.IsArray()
		from.ForEach(func(key, value gjson.Result) bool {
			if from.IsObject() && key.Str == step || isArray && strconv.Itoa(int(key.Num)) == step {
				next = value
			}
			return !next.Exists()
		})
		from = next
	}
	return from
}

func (c *checker) lookUp(name string) resource {
	if c.named == nil {
		c.named = map[string]resource{}
		c.index(c.root, c.root)
	}
	return c.named[name]
}

func (c *checker) index(schema, base gjson.Result) {
	if schema.Type != gjson.JSON || c.exhausted() {
		return
	}
	c.spend(schema.Raw)
	members := membersOf(schema)
	if isResource(members["$id"]) {
		base = schema
	}
	if id := members["$id"].Str; id != "" {
		c.named[strings.TrimSuffix(id, "#")] = resource{schema, base}
	}
	if anchor := members["$anchor"].Str; anchor != "" {
		c.named["#"+anchor] = resource{schema, base}
	}
	schema.ForEach(func(_, child gjson.Result) bool { c.index(child, base); return true })
}
