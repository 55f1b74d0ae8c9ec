package schema

import (
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dlclark/regexp2/v2"
)

// maxMatching is the time that the patterns of one check have. They backtrack, so ^(a+)+$ could take for ever.
const maxMatching = 250 * time.Millisecond

// pattern is a regular expression, compiled at its first use. Each reading is nil if it does not compile.
type pattern struct {
	// standard is ECMA-262's reading, or else that of Go and Python, which also take (?P<name>a) and a needless backslash.
	standard func() *regexp2.Regexp
	// wide has \w, \d and \b for every script, as in the Python that most schemas were written in.
	wide func() *regexp2.Regexp
}

func newPattern(source string) pattern {
	reading := func(dialects ...regexp2.RegexOptions) func() *regexp2.Regexp {
		return sync.OnceValue(func() *regexp2.Regexp {
			for _, dialect := range dialects {
				if compiled, err := regexp2.Compile(source, dialect); err == nil {
					compiled.MatchTimeout = maxMatching
					return compiled
				}
			}
			return nil
		})
	}
	return pattern{reading(regexp2.ECMAScript|regexp2.Unicode, regexp2.RE2), reading(regexp2.None)}
}

// match is undecided where only the wide reading takes a text, as for "Zoë" under ^\w+$.
func (c *checker) match(p pattern, text string) verdict {
	result := c.matchReading(p.standard, text)
	isWide := func(r rune) bool { return r > unicode.MaxASCII }
	if result == misfits && strings.ContainsFunc(text, isWide) && c.matchReading(p.wide, text) == fits {
		return undecided
	}
	return result
}

func (c *checker) matchReading(reading func() *regexp2.Regexp, text string) verdict {
	c.spend(text)
	if c.exhausted() {
		return undecided
	}
	compiled := reading()
	if compiled == nil {
		return undecided
	}
	began := time.Now()
	matches, err := compiled.MatchString(text)
	c.matching += time.Since(began)
	if err != nil || c.matching > maxMatching {
		c.giveUp()
		return undecided
	}
	return verdictOf(matches)
}
