// Package echo tells the model's own call from a copy of one that it was shown, in a tool's result or a pasted document.
package echo

import (
	"errors"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// ErrCopy is the reason for which a copy is not delivered.
var ErrCopy = errors.New("the call copies text that the model was given")

// Verdict says whose a call is. Of two, the greater is the more doubtful.
type Verdict uint8

// The verdicts.
const (
	Own       Verdict = iota
	MaybeCopy         // it counts if the answer holds nothing but calls, as the user has spoken since or it was only a hint
	Copy
)

// Result is a reader's result with its verdict.
type Result struct {
	body.Result
	Verdict Verdict
}

// Refused returns what is reported of a copy.
func (res Result) Refused() Result {
	return Result{Result: body.Result{Kind: body.Broken, Err: ErrCopy, Dialect: res.Dialect, From: res.From}}
}

// Any reports whether one of the results has a verdict.
func Any(results []Result, v Verdict) bool {
	return slices.ContainsFunc(results, func(res Result) bool { return res.Verdict == v })
}

// Judge gives verdicts on the calls of one reply. Without a History, all are the model's own.
type Judge struct {
	History *History
	Tools   *toolset.Set
	Markers *marker.Table   // those that count in the reply
	Syntax  *dialect.Syntax // the model's own, if it is known
	Asked   string          // a dialect that the prompt asks for, and that is therefore not foreign
	// AfterProse says that the answer has had prose, and so holds more than calls.
	AfterProse bool
}

// Planted reports whether a call that the backend structured equals a marked call in a tool's result. One that is alone,
// with no prose in its answer, is the model's own if a user's message has come since.
func (j Judge) Planted(call toolset.Call, alone bool) bool {
	if j.History == nil {
		return false
	}
	given := j.History.given()
	return given.recent.results.holdsCall(j, call, "") || !alone && given.earlier.results.holdsCall(j, call, "")
}

// All judges the results of one reader. The cursor must still hold their text.
func (j Judge) All(c *cursor.Cursor, results []body.Result) []Result {
	judged := make([]Result, len(results))
	var previous *Result
	for i, res := range results {
		judged[i] = j.Next(c, previous, res)
		previous = &judged[i]
	}
	return judged
}

// Next judges one result of a reader, given the one before it or nil. The cursor must still hold its text.
func (j Judge) Next(c *cursor.Cursor, previous *Result, res body.Result) Result {
	if j.History == nil || res.Kind == body.EmptyList || c.OverLimit() {
		return Result{Result: res}
	}
	text := c.Text(res.From, res.To)
	switch {
	case res.Kind == body.Broken:
		text = j.brokenHead(c, res)
	case res.Unmarked:
		text = strings.TrimPrefix(strings.TrimLeft(text, "[,; \t\r\n"), "print(")
	case previous != nil && previous.Verdict == Own:
		text = "" // without an opener, this is not the text of a marked call
	}
	return Result{res, j.verdict(res, text)}
}

// Markup judges the text between two positions as marked text, whatever calls it holds.
func (j Judge) Markup(c *cursor.Cursor, from, to int) Verdict {
	if j.History == nil || c.OverLimit() {
		return Own
	}
	return j.verdict(body.Result{Kind: body.Broken}, c.Text(from, to))
}

// ReadsOut reports whether the marker that has been read from a position on stands in a given text, with what follows it.
func (j Judge) ReadsOut(c *cursor.Cursor, from int) bool {
	const following = 12
	if j.History == nil {
		return false
	}
	given, markup := j.History.given(), c.Text(from, c.Pos())
	holds := func(text string) bool {
		res := body.Result{Kind: body.Broken}
		return given.recent.holds(j, res, text) || given.earlier.holds(j, res, text)
	}
	if !holds(markup) {
		return false
	}
	defer c.MoveTo(c.Pos())
	c.SkipSpace()
	next := c.Span(cursor.Alnums, following)
	return next != "" && holds(markup+strings.ToValidUTF8(next, ""))
}

func (j Judge) verdict(res body.Result, text string) Verdict {
	given := j.History.given()
	inRecent := given.recent.holds(j, res, text)
	isMarkedCall := res.Kind == body.Whole && !res.Unmarked
	switch {
	case inRecent && !given.recent.onlyHints(j, res, text):
		return Copy
	case !inRecent && !given.earlier.holds(j, res, text):
		return Own
	case j.AfterProse, isMarkedCall && res.Dialect != j.Asked && j.Syntax.IsForeign(res.Dialect):
		return Copy
	}
	return MaybeCopy
}

var notSpace = cursor.LettersAnd("0123456789!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")

// brokenHead returns as much of a broken call as tells whose it is: up to the tool's name, or else its first bytes. The
// rest cannot be compared, as nothing shows where it ends.
func (j Judge) brokenHead(c *cursor.Cursor, res body.Result) string {
	const longest, withoutName = 256, 12
	if errors.Is(res.Err, literal.ErrOpen) && !c.Stopped() {
		return "" // the model's own call begins like any other
	}
	defer c.MoveTo(c.Pos())
	for c.MoveTo(res.From); c.Pos() < min(res.To, res.From+longest); c.Next() {
		if c.Try(func() bool { return j.Tools.SkipName(c) && !toolset.NameBytes.Has(c.Peek()) }) {
			return c.Text(res.From, c.Pos())
		}
	}
	c.MoveTo(res.To)
	c.SkipSpace()
	c.Span(notSpace, withoutName)
	return c.Text(res.From, c.Pos())
}
