package parsers

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/output"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// takeFence reads a code fence that opens the answer, and parks it if it holds nothing but calls.
func (s unmarkedCalls) takeFence() bool {
	c := &s.c
	sign := cursor.NewSet(c.Text(c.Pos(), c.Pos()+1))
	fence := c.Span(sign, toolset.LongestName)
	if !callLanguages.MatchString(s.takeLanguage()) {
		return false
	}
	var results []echo.Result
	for c.SkipSpace() != cursor.EOF && !c.Take(fence) && !dialect.Markers.Peek(c).EndsTurn() {
		if c.Try(func() bool { return c.Skip(sign) && c.Peek() == cursor.EOF }) {
			break
		}
		start := c.Pos()
		more := s.readInFence()
		if len(more) == 0 || c.OverLimit() {
			return false
		}
		if more[len(more)-1].Kind == body.Broken && bytes.Contains(c.Bytes(start, c.Pos()), []byte("\n"+fence+"\n")) {
			return false // an unfinished example has run on into the prose
		}
		results = append(results, more...)
	}
	if len(results) == 0 {
		return false
	}
	if !calls(s).keepCopies(results) {
		s.park(output.AnyProse, results)
	}
	return true
}

var languageBytes = cursor.LettersAnd("0123456789_-./+#")

// takeLanguage reads the language that a fence names, if it names one.
func (s unmarkedCalls) takeLanguage() (language string) {
	c := &s.c
	named := c.Try(func() bool {
		c.Skip(cursor.Blanks)
		language = c.Span(languageBytes, toolset.LongestName)
		return language != "" && c.At("\n", "\r", " ", "[", `{"`)
	})
	if !named {
		return ""
	}
	return strings.ToLower(language)
}

// callLanguages matches what a fence around calls may name: nothing, JSON, Python, XML, or that it holds calls.
var callLanguages = regexp.MustCompile(`^(json[l5c]?|py(thon3?)?|xml|)$|tool|function|call`)

// readInFence reads marked or unmarked calls, if there are any.
func (s unmarkedCalls) readInFence() []echo.Result {
	c := &s.c
	if namesTool := c.Ahead(func() bool { return s.reply.tools.SkipName(c) }); !namesTool {
		if marked := calls(s).source().ReadMarked(); marked != nil {
			return calls(s).judge().All(c, marked)
		}
	}
	line, results := s.readLine(body.LinePlace{First: true, Fenced: true})
	if line.ProseAdjacent || slices.ContainsFunc(results, s.isPlainWord) {
		return nil
	}
	return results
}
