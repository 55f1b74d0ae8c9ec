package schema

import (
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// Compiling or checking may take baseSteps, and stepsPerByte more for each byte of the schema and the value.
	baseSteps    = 100_000
	stepsPerByte = 16
	bytesPerStep = 32      // of text that a keyword reads
	maxDepth     = 2048    // of schemas within schemas, references included
	maxVerdicts  = 1 << 16 // remembered at once

	none = -1 // as an offset
)

// budget bounds the work on one text.
type budget struct{ steps, limit int }

func budgetFor(size int) budget { return budget{limit: baseSteps + stepsPerByte*size} }

func (b *budget) exhausted() bool { return b.steps > b.limit }
func (b *budget) giveUp()         { b.steps = max(b.steps, b.limit+1) }

// spend counts a step that reads a text.
func (b *budget) spend(text string) { b.steps += 1 + len(text)/bytesPerStep }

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

// application is a schema on a value. Values are told apart by their offsets in the arguments.
type application struct {
	node  *node
	value int
}

// checker is the state of one check.
type checker struct {
	budget
	matching  time.Duration // spent on patterns, whose work cannot be counted in steps
	isDynamic bool          // a verdict may depend on the stack
	nulls     *refusedNulls // nil unless the check is lenient

	stack []application
	// verdicts keeps recursive alternatives linear: each branch of an anyOf would check the same subtree again.
	verdicts  map[application]verdict
	branching int // how many keywords with alternatives are being applied

	tracked   int   // the container that an unevaluatedItems or unevaluatedProperties is waiting for, or none
	evaluated []int // those of its items or members that a keyword has looked at
	ownFrom   int   // where those of the innermost schema begin

	failure *failure // why the last misfit was one
}

// refusedNulls are the members that are null although their property's schema does not allow it.
type refusedNulls struct {
	at      map[int]bool
	finding bool // they are noted, and pass; afterwards they count as left out
}

func (c *checker) isLeftOut(member gjson.Result) bool {
	return c.nulls != nil && !c.nulls.finding && c.nulls.at[member.Index]
}

func (c *checker) apply(n *node, value gjson.Result) verdict {
	c.steps++
	if len(c.stack) >= maxDepth || !n.compiled {
		c.giveUp()
	}
	this := application{n, value.Index}
	if c.exhausted() || c.isCircular(this) {
		return undecided
	}
	// A remembered verdict would not say what was evaluated.
	worthKeeping := c.branching > 0 && value.Type == gjson.JSON && !c.tracks(value) && !c.isDynamic
	if known, ok := c.verdicts[this]; ok && worthKeeping {
		return known
	}
	tracked, ownFrom := c.tracked, c.ownFrom
	if n.needsEvaluated {
		c.tracked = value.Index
	}
	c.stack, c.ownFrom = append(c.stack, this), len(c.evaluated)
	result := c.applyKeywords(n, value)
	if result == misfits || tracked != value.Index {
		c.evaluated = c.evaluated[:c.ownFrom]
	}
	c.stack, c.tracked, c.ownFrom = c.stack[:len(c.stack)-1], tracked, ownFrom
	if worthKeeping {
		if c.verdicts == nil || len(c.verdicts) >= maxVerdicts {
			c.verdicts = map[application]verdict{}
		}
		c.verdicts[this] = result
	}
	return result
}

// isCircular reports whether a schema has led back to itself without going into the value, as {"$ref": "#"} does.
func (c *checker) isCircular(this application) bool {
	for i, outer := range slices.Backward(c.stack) {
		if outer.value != this.value || outer == this {
			return outer == this
		}
		if i%bytesPerStep == 0 {
			c.steps++
		}
	}
	return false
}

func (c *checker) applyKeywords(n *node, value gjson.Result) verdict {
	result := fits
	for _, k := range n.keywords {
		c.spend(value.Raw)
		result = min(result, k.test(c, value))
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

func (c *checker) tracks(container gjson.Result) bool { return c.tracked == container.Index }

// noteEvaluated notes that a keyword has looked at an item or member of the value that it is being applied to.
func (c *checker) noteEvaluated(item gjson.Result) {
	if c.tracked == c.stack[len(c.stack)-1].value {
		c.evaluated = append(c.evaluated, item.Index)
	}
}

// evaluate applies a schema to an item or member.
func (c *checker) evaluate(n *node, item gjson.Result) verdict {
	c.noteEvaluated(item)
	return c.apply(n, item)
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
