package schema

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

// maxVisits bounds the search, and with it the work that references can multiply for the validator.
const maxVisits = 100_000

// loops reports whether references may lead a schema back to itself without descending into the value. The validator
// would recurse until the stack overflows, which no handler can recover from. References that are not plain JSON
// pointers count as loops, because they are not followed here.
func loops(parameters []byte) bool {
	if !bytes.Contains(parameters, []byte("$")) && !bytes.Contains(parameters, []byte(`\u0024`)) {
		return false
	}
	search := loopSearch{following: map[string]bool{}}
	if json.Unmarshal(parameters, &search.root) != nil {
		return true
	}
	return search.below(search.root, true)
}

type loopSearch struct {
	root      any
	following map[string]bool
	visits    int
}

// below starts a search at every object under node.
func (s *loopSearch) below(node any, isRoot bool) bool {
	switch v := node.(type) {
	case map[string]any:
		_, rebased := v["$id"].(string)
		if rebased && !isRoot || v["$dynamicRef"] != nil || v["$ref"] != nil && s.inPlace(v) {
			return true
		}
		for _, child := range v {
			if s.below(child, false) {
				return true
			}
		}
	case []any:
		for _, child := range v {
			if s.below(child, false) {
				return true
			}
		}
	}
	return false
}

// inPlace follows the keywords that apply another schema to the same value.
func (s *loopSearch) inPlace(node any) bool {
	s.visits++
	if s.visits > maxVisits {
		return true
	}
	var next []any
	switch v := node.(type) {
	case []any:
		next = v
	case map[string]any:
		if ref, ok := v["$ref"].(string); ok && s.follow(ref) {
			return true
		}
		for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not", "if", "then", "else"} {
			if v[keyword] != nil {
				next = append(next, v[keyword])
			}
		}
		for _, keyword := range []string{"dependentSchemas", "dependencies"} {
			named, _ := v[keyword].(map[string]any)
			for _, child := range named {
				next = append(next, child)
			}
		}
	}
	for _, child := range next {
		if s.inPlace(child) {
			return true
		}
	}
	return false
}

func (s *loopSearch) follow(ref string) bool {
	pointer, err := url.PathUnescape(ref)
	if err != nil || s.following[ref] || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return true
	}
	target := s.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		switch v := target.(type) {
		case map[string]any:
			target = v[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v) {
				target = v[i]
			}
		}
	}
	s.following[ref] = true
	defer delete(s.following, ref)
	return s.inPlace(target)
}
