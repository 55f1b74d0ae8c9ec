package schema

import (
	"encoding/json"
	"net/url"

	"github.com/tidwall/gjson"
)

// schema is a compiled one. It never changes, so checks share it.
type schema struct {
	root      *node // nil if the text is not JSON
	size      int
	isDynamic bool // it has a $dynamicRef
}

// node is a schema or one of its subschemas.
type node struct {
	keywords       []keyword
	resource       *resource // that it stands in
	needsEvaluated bool      // it has unevaluatedItems or unevaluatedProperties
	compiled       bool      // false if the budget ran out first
}

// keyword is one rule of a schema.
type keyword struct {
	name, argument string
	test           test
}

type test func(c *checker, value gjson.Result) verdict

// compiler is the state of one compilation. Subschemas are told apart by their offsets in the text.
type compiler struct {
	budget
	schema  *schema
	nodes   map[int]*node
	pending []gjson.Result // subschemas whose nodes have no keywords yet

	root      *resource
	resources map[string]*resource            // by URI
	homes     map[int]*resource               // of each object
	children  map[int]map[string]gjson.Result // of the containers that a pointer has passed through
}

func compile(text string) *schema {
	s := &schema{size: len(text)}
	if !json.Valid([]byte(text)) {
		return s
	}
	root := gjson.Parse(text)
	c := &compiler{
		budget: budgetFor(len(text)), schema: s, nodes: map[int]*node{},
		resources: map[string]*resource{}, homes: map[int]*resource{}, children: map[int]map[string]gjson.Result{},
	}
	c.root = c.newResource(&url.URL{Scheme: "tool", Path: "/"}, root)
	c.index(root, c.root, 0)
	s.root = c.nodeOf(root)
	for i := 0; i < len(c.pending) && !c.exhausted(); i++ {
		c.readKeywords(c.pending[i])
	}
	return s
}

// nodeOf returns the node of a subschema. That is compiled later, so references may go round in a circle.
func (c *compiler) nodeOf(subschema gjson.Result) *node {
	n := c.nodes[subschema.Index]
	if n == nil {
		n = &node{resource: c.homes[subschema.Index]}
		if n.resource == nil {
			n.resource = c.root
		}
		c.nodes[subschema.Index], c.pending = n, append(c.pending, subschema)
	}
	return n
}

func (c *compiler) nodesOf(list gjson.Result) (nodes []*node) {
	list.ForEach(func(_, subschema gjson.Result) bool { nodes = append(nodes, c.nodeOf(subschema)); return true })
	return nodes
}

// reader turns the keywords of one schema into tests. Drafts 4 to 2020-12 are read alike, whatever $schema says.
type reader struct {
	*compiler
	node     *node
	siblings map[string]gjson.Result
}

func (c *compiler) readKeywords(subschema gjson.Result) {
	n := c.nodes[subschema.Index]
	n.compiled = true
	c.spend(subschema.Raw)
	switch {
	case subschema.Type == gjson.True:
		return
	case subschema.Type == gjson.False:
		n.keywords = []keyword{{test: always(misfits)}}
		return
	case !subschema.IsObject():
		n.keywords = []keyword{{test: unread}}
		return
	}
	r := reader{c, n, membersOf(subschema)}
	subschema.ForEach(func(name, argument gjson.Result) bool {
		if argument.Index != r.siblings[name.Str].Index { // of a keyword that stands twice, the last counts
			return true
		}
		for _, read := range []func(string, gjson.Result) test{r.ofAnyValue, r.ofNumber, r.ofString, r.ofArray, r.ofObject} {
			if test := read(name.Str, argument); test != nil {
				n.keywords = append(n.keywords, keyword{name.Str, argument.Raw, test})
			}
		}
		return true
	})
	r.addUnevaluated("unevaluatedItems", gjson.Result.IsArray)
	r.addUnevaluated("unevaluatedProperties", gjson.Result.IsObject)
}

// membersOf is Result.Map with the offsets kept.
func membersOf(object gjson.Result) map[string]gjson.Result {
	members := map[string]gjson.Result{}
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool { members[key.Str] = value; return true })
	}
	return members
}
