// Package schema checks arguments against a tool's JSON schema.
//
// Clients choose the schemas and models the values, so it differs from general validators in three ways. A keyword that
// it cannot read, such as a reference to another document, is left undecided while the others still count. Its work is
// bounded. And it reads the value's text in place, without building a tree of it.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// ErrTooComplex means that the check was given up, so the arguments are not known to fit.
var ErrTooComplex = errors.New("the schema takes too long to check")

// Check returns why arguments do not fit parameters. A schema that is missing or is not JSON blocks nothing, and no
// outside reference is ever loaded.
func Check(parameters []byte, arguments string) error {
	_, err := compiled(parameters).check(arguments, nil)
	return err
}

// CheckLeniently is Check, except that a property which may be left out may also be null. That is how many models say
// that they have no value for it.
func CheckLeniently(parameters []byte, arguments string) error {
	s := compiled(parameters)
	_, err := s.check(arguments, nil)
	if err == nil || errors.Is(err, ErrTooComplex) || !strings.Contains(arguments, "null") {
		return err
	}
	// One pass finds the nulls that their properties refuse, and the next sees whether the arguments fit without those.
	nulls := &refusedNulls{at: map[int]bool{}, finding: true}
	if _, _ = s.check(arguments, nulls); len(nulls.at) == 0 {
		return err
	}
	nulls.finding = false
	_, err = s.check(arguments, nulls)
	return err
}

func (s *schema) check(arguments string, nulls *refusedNulls) (steps int, err error) {
	if !json.Valid([]byte(arguments)) {
		return 0, fmt.Errorf("the arguments are not JSON: %w", json.Unmarshal([]byte(arguments), new(any)))
	}
	if s.root == nil {
		return 0, nil
	}
	c := &checker{budget: budgetFor(s.size + len(arguments)), isDynamic: s.isDynamic, nulls: nulls, tracked: none}
	verdict := c.apply(s.root, gjson.Parse(arguments))
	switch {
	case c.exhausted():
		return c.steps, ErrTooComplex
	case verdict == misfits:
		return c.steps, c.failure.describe(arguments)
	}
	return c.steps, nil
}

// An agent sends the same tools with every request, so a schema is compiled at the first call of its tool, and kept.
var cache struct {
	sync.Mutex
	schemas map[string]*schema
	size    int
}

const maxCached = 1 << 20 // bytes of JSON, in all

func compiled(parameters []byte) *schema {
	cache.Lock()
	s := cache.schemas[string(parameters)]
	cache.Unlock()
	if s != nil {
		return s
	}
	text := string(parameters)
	s = compile(text)
	if len(text) > maxCached/4 {
		return s
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.schemas == nil || cache.size+len(text) > maxCached {
		cache.schemas, cache.size = map[string]*schema{}, 0
	}
	cache.schemas[text], cache.size = s, cache.size+len(text)
	return s
}
