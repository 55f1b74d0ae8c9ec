package flat

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/schema"
)

// The limits on one tool, past which it stays as it is. One that contains itself reaches them.
const (
	maxDepth  = 12
	maxFields = 2000
)

// field is a property of an object, and what the model is shown of it.
type field struct {
	key      string
	required bool

	members shape // of a required object, which the model is shown in its place

	name, schema string // as the model is shown them
	inner        shape  // of an object that stays one, or of an array's items
}

// shape is the fields of one object.
type shape []*field

// shown returns the fields that are the flat object's own.
func (s shape) shown() (shown shape) {
	for _, f := range s {
		if f.members != nil {
			shown = append(shown, f.members.shown()...)
		} else {
			shown = append(shown, f)
		}
	}
	return shown
}

// planner finds the shapes of one tool.
type planner struct {
	root   gjson.Result
	trims  bool
	fields int

	lifted, trimmed, tooLarge bool
}

// plainKeywords are those of an object that say nothing which would be lost with it.
var plainKeywords = []string{"type", "properties", "required", "description", "title", "$schema", "$defs", "definitions"}

func isPlainObject(s gjson.Result) bool {
	for keyword, value := range s.ForEach {
		isClosed := keyword.Str == "additionalProperties" && value.Type == gjson.False
		if !isClosed && !slices.Contains(plainKeywords, keyword.Str) {
			return false
		}
	}
	return s.Get("type").Str == "object" && len(s.Get("properties").Map()) > 0
}

// ownReference matches one that would point elsewhere once the properties have moved.
var ownReference = regexp.MustCompile(`"\$ref"\s*:\s*"#("|/properties)`)

// planTool returns nil for a tool that stays as it is.
func (p *planner) planTool() shape {
	s := p.plan(p.root, 0)
	if changed := p.lifted || p.trimmed; !changed || p.tooLarge || ownReference.MatchString(s.schema(p.root)) {
		return nil
	}
	return s
}

// plan returns nil for an object that cannot be flattened.
func (p *planner) plan(object gjson.Result, depth int) (s shape) {
	p.tooLarge = p.tooLarge || depth > maxDepth || p.fields > maxFields
	if p.tooLarge || !isPlainObject(object) {
		return nil
	}
	required := map[string]bool{}
	for _, key := range object.Get("required").Array() {
		required[key.Str] = true
	}
	for key, declared := range object.Get("properties").ForEach {
		p.fields++
		f := &field{key: key.Str, name: key.Str, required: required[key.Str], schema: declared.Raw}
		resolved := schema.Follow(p.root, declared)
		if p.trims && !f.required && p.isObject(resolved) {
			p.trimmed = true
			continue
		}
		p.fill(f, resolved, cmp.Or(declared.Get("description").Str, resolved.Get("description").Str), depth+1)
		s = append(s, f)
	}
	if !s.makeNamesDistinct() {
		return nil
	}
	return append(shape{}, s...) // not nil, even if every field was left out
}

// isObject also takes Pydantic's optional object, which is a choice between one and null.
func (p *planner) isObject(s gjson.Result) bool {
	return slices.ContainsFunc(append(s.Get("anyOf").Array(), s), func(variant gjson.Result) bool {
		return schema.Follow(p.root, variant).Get("properties").IsObject()
	})
}

func (p *planner) fill(f *field, resolved gjson.Result, description string, depth int) {
	if resolved.Get("type").Str == "array" {
		items := schema.Follow(p.root, resolved.Get("items"))
		if f.inner = p.plan(items, depth); f.inner != nil {
			f.schema = described(set(resolved.Raw, "items", f.inner.schema(items)), description)
		}
		return
	}
	inner := p.plan(resolved, depth)
	switch {
	case inner == nil:
	case !f.required: // its members could not be both optional and required together
		f.inner, f.schema = inner, described(inner.schema(resolved), description)
	default:
		f.members, p.lifted = inner, true
		if shown := inner.shown(); len(shown) > 0 && depth == 1 {
			own := gjson.Get(shown[0].schema, "description").Str
			shown[0].schema = described(shown[0].schema, strings.TrimSpace(f.key+": "+description+" "+own))
		}
	}
}

// makeNamesDistinct makes start_x and goal_x of start.x and goal.x, and reports whether that was enough.
func (s shape) makeNamesDistinct() bool {
	count := func() map[string]int {
		counts := map[string]int{}
		for _, f := range s.shown() {
			counts[f.name]++
		}
		return counts
	}
	counts := count()
	for _, f := range s {
		members := f.members.shown()
		if slices.ContainsFunc(members, func(m *field) bool { return counts[m.name] > 1 }) {
			for _, m := range members {
				m.name = f.key + "_" + m.name
			}
		}
	}
	return len(count()) == len(s.shown())
}

// schema returns the flat form of the object that the shape was planned from.
func (s shape) schema(object gjson.Result) string {
	var properties, required []string
	for _, f := range s.shown() {
		properties = append(properties, chat.Quote(f.name)+":"+f.schema)
		if f.required {
			required = append(required, chat.Quote(f.name))
		}
	}
	return set(set(object.Raw, "properties", braced(properties)), "required", "["+strings.Join(required, ",")+"]")
}

func braced(members []string) string { return "{" + strings.Join(members, ",") + "}" }

func described(schema, description string) string {
	if description == "" {
		return schema
	}
	return set(schema, "description", chat.Quote(description))
}

// set leaves what is no object, such as the schema true, as it is. The paths are this package's own.
func set(object, path, value string) string {
	if !gjson.Parse(object).IsObject() {
		return object
	}
	edited, _ := sjson.SetRaw(object, path, value)
	return edited
}
