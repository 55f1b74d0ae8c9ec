// Package schema checks arguments against a tool's JSON schema.
//
// Clients choose the schemas and models the values, so it differs from general validators in three ways. A keyword that
// it cannot read, such as a pattern with a lookahead, is left undecided while the others still count. Its work is
// bounded. And it reads the value's text in place, without building a tree of it.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

const (
	// A check may take baseSteps, and stepsPerByte more for each byte of the schema and the value.
	baseSteps    = 100_000
	stepsPerByte = 16
	bytesPerStep = 32      // of text that a keyword reads
	maxDepth     = 2048    // of schemas within schemas, references included
	maxVerdicts  = 1 << 16 // remembered at once
)

// ErrTooComplex means that the check was given up, so the arguments are not known to fit.
var ErrTooComplex = errors.New("the schema takes too long to check")

// Check returns why arguments do not fit parameters. A schema that is missing or is not JSON blocks nothing, and no
// outside reference is ever loaded.
func Check(parameters []byte, arguments string) error {
	_, err := check(parameters, arguments)
	return err
}

func check(parameters []byte, arguments string) (steps int, err error) {
	if !json.Valid([]byte(arguments)) {
		return 0, fmt.Errorf("the arguments are not JSON: %w", json.Unmarshal([]byte(arguments), new(any)))
	}
	if !json.Valid(parameters) {
		return 0, nil
	}
	c := &checker{
		root: gjson.ParseBytes(parameters), nodes: map[int]*node{},
		limit: baseSteps + stepsPerByte*(len(parameters)+len(arguments)),
	}
	verdict := c.apply(c.nodeOf(c.root, c.root), gjson.Parse(arguments))
	switch {
	case c.exhausted():
		return c.steps, ErrTooComplex
	case verdict == misfits:
		return c.steps, c.failure.describe(arguments)
	}
	return c.steps, nil
}

// verdict has a third value so that an unread keyword cannot turn into a misfit under "not" or "oneOf".
type verdict uint8

// From worst to best: all of several verdicts is their minimum, and any of them their maximum.
const (
	misfits verdict = iota
	undecided
	fits
)

func verdictOf(holds bool) verdict {
	if holds {
		return fits
	}
	return misfits
}

// checker is the state of one check. Schemas and values are told apart by their offsets in their texts.
type checker struct {
	root  gjson.Result
	nodes map[int]*node
	named map[string]resource // by $id and $anchor; nil until a reference needs it

	// verdicts keeps recursive alternatives linear: each branch of an anyOf would check the same subtree again.
	verdicts  map[[2]int]verdict
	branching int // how many keywords with alternatives are being applied

	steps, limit, depth int
	failure             *failure // why the last misfit was one
}

// node is a schema whose keywords are read at its first use.
type node struct {
	schema   gjson.Result
	base     gjson.Result // the schema that "#" means in it
	keywords []keyword
	compiled bool
	applying int // the offset of the value that it is being applied to, or -1
}

// keyword is one rule of a schema.
type keyword struct {
	name, argument string
	test           test
}

type test func(value gjson.Result) verdict

func (c *checker) exhausted() bool { return c.steps > c.limit }

// spend counts a step that reads a text.
func (c *checker) spend(text string) { c.steps += 1 + len(text)/bytesPerStep }

func (c *checker) nodeOf(schema, base gjson.Result) *node {
	n := c.nodes[schema.Index]
	if n == nil {
		n = &node{schema: schema, base: base, applying: -1}
		c.nodes[schema.Index] = n
	}
	return n
}

func (c *checker) apply(n *node, value gjson.Result) verdict {
	c.steps++
	if c.depth >= maxDepth {
		c.steps = c.limit + 1
	}
	// {"$ref": "#"} leads back to itself without going into the value.
	if c.exhausted() || n.applying == value.Index {
		return undecided
	}
	key, worthKeeping := [2]int{n.schema.Index, value.Index}, c.branching > 0 && value.Type == gjson.JSON
	if known, ok := c.verdicts[key]; ok && worthKeeping {
		return known
	}
	outer := n.applying
	n.applying, c.depth = value.Index, c.depth+1
	result := c.applyKeywords(n, value)
	n.applying, c.depth = outer, c.depth-1
	if worthKeeping {
		if c.verdicts == nil || len(c.verdicts) >= maxVerdicts {
			c.verdicts = map[[2]int]verdict{}
		}
		c.verdicts[key] = result
	}
	return result
}

func (c *checker) applyKeywords(n *node, value gjson.Result) verdict {
	if !n.compiled {
		c.compile(n)
	}
	result := fits
	for _, k := range n.keywords {
		c.spend(value.Raw)
		result = min(result, k.test(value))
		if result == misfits {
			if c.failure == nil && c.branching == 0 { // the innermost keyword says most
				c.failure = &failure{k, value}
			}
			break
		}
	}
	return result
}

// try applies a schema that may fail without the value being at fault.
func (c *checker) try(n *node, value gjson.Result) verdict {
	c.branching++
	defer func() { c.branching-- }()
	return c.apply(n, value)
}

type failure struct {
	keyword
	value gjson.Result
}

// describe gives, for example: minutes: "five" does not fit "type": "integer".
func (f *failure) describe(arguments string) error {
	rule := fmt.Sprintf("does not fit %q: %.200s", f.name, gjson.Get(f.argument, "@ugly").Raw)
	if f.name == "" {
		rule = "is not allowed here"
	}
	if path := f.value.Path(arguments); path != "" && path != "@this" {
		return fmt.Errorf("%s: %.80s %s", path, f.value.Raw, rule)
	}
	return fmt.Errorf("%.80s %s", f.value.Raw, rule)
}
