package echo

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/corpus"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/harmony"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/toolset"
)

// History is the conversation that a reply answers. It tells a call from a copy of one that the model was shown. It is
// not safe for concurrent use.
type History struct {
	messages iter.Seq2[string, string]
	read     *givenTexts
}

// NewHistory returns the history of the given messages, each a role and a text. Only those of "user" and "tool" matter.
// They are not read until a reply has a call.
func NewHistory(messages iter.Seq2[string, string]) *History { return &History{messages: messages} }

// givenTexts is what the model was given by others than its operator, before and from the last message of the user.
type givenTexts struct{ earlier, recent period }

type period struct {
	results, users source
	hintless       *source // the results without the names of tools that stand in a sentence, once they are needed
}

// Work returns how many bytes have been passed in the search for copies.
func (h *History) Work() int {
	if h.read == nil {
		return 0
	}
	earlier, recent := &h.read.earlier, &h.read.recent
	return earlier.results.Work + earlier.users.Work + recent.results.Work + recent.users.Work
}

func (h *History) given() *givenTexts {
	if h.read != nil {
		return h.read
	}
	var results, users []string
	answered := 0 // the results that a user's message has followed
	for role, text := range h.messages {
		switch {
		case role == "tool",
			role == "user" && dialect.BeginsWithResult(strings.TrimSpace(text)): // the client has wrapped it itself
			results = append(results, text)
		case role == "user":
			users, answered = append(users, text), len(results)
		}
	}
	last := max(len(users)-1, 0)
	h.read = &givenTexts{}
	h.read.earlier.results.Texts, h.read.recent.results.Texts = results[:answered], results[answered:]
	h.read.earlier.users.Texts, h.read.recent.users.Texts = users[:last], users[last:]
	return h.read
}

// holds reports whether a result of a reader, written as text, is a copy of something in this period. A user may ask for
// a call by spelling it, so only markers make a copy of a user's words.
func (p *period) holds(j Judge, res body.Result, text string) bool {
	eitherMarks := func(dialect string) bool {
		return p.results.holdsCall(j, res.Call, dialect) || p.users.holdsCall(j, res.Call, dialect)
	}
	switch {
	case res.Kind != body.Whole:
		return p.results.Holds(text) || !res.Unmarked && p.users.Holds(text)
	case !res.Unmarked:
		// In another dialect than the one that it was shown, the model has written the call itself.
		return p.results.Holds(text) || p.users.Holds(text) || eitherMarks(res.Dialect)
	case eitherMarks(""):
		return true // the server may have stripped the markers of the copy
	}
	return p.results.holdsUnmarked(res, text)
}

// onlyHints reports whether a call that this period holds is unmarked, and named only within the sentences of results:
// "Call get_time() to see whether it is late."
func (p *period) onlyHints(j Judge, res body.Result, text string) bool {
	isUnmarkedCall := res.Kind == body.Whole && res.Unmarked
	if !isUnmarkedCall || p.results.holdsCall(j, res.Call, "") || p.users.holdsCall(j, res.Call, "") {
		return false
	}
	if p.hintless == nil {
		p.hintless = &source{}
		for _, result := range p.results.Texts {
			p.hintless.Texts = append(p.hintless.Texts, withoutHints(result, j.Tools))
		}
	}
	return !p.hintless.holdsUnmarked(res, text)
}

var aroundName = cursor.NewSet("`*")

// withoutHints returns a text in which each name of a tool is struck out that follows a word, unless braces follow it.
func withoutHints(text string, tools *toolset.Set) string {
	struck, c := []byte(text), cursor.Over(text)
	for at := 1; at < len(text); at++ {
		spaced := text[at] == ' ' && cursor.Letters[text[at-1]]
		unspacedScript := text[at] < utf8.RuneSelf && text[at-1] >= utf8.RuneSelf
		if !spaced && !unspacedScript {
			continue
		}
		c.MoveTo(at)
		c.Take(" ")
		c.Span(aroundName, len("**"))
		if start := c.Pos(); tools.SkipName(c) && !c.At("{") {
			struck[start] = '#'
		}
	}
	return string(struck)
}

// source is the texts of one kind.
type source struct {
	corpus.Corpus
	calls map[writtenCall]bool
	words map[string]bool
}

// writtenCall is a marked call in some dialect, or in any.
type writtenCall struct{ key, dialect string }

// holdsCall reports whether an equal call is marked in one of the texts, in the dialect if one is given.
func (s *source) holdsCall(j Judge, call toolset.Call, dialect string) bool {
	if s.calls == nil && len(s.Texts) > 0 {
		s.calls = map[writtenCall]bool{}
		for _, text := range s.Texts {
			for reading := range corpus.Readings(text) {
				s.Work += j.findMarked(reading, s.note)
			}
		}
	}
	return len(s.calls) > 0 && s.calls[writtenCall{call.Key(), dialect}]
}

func (s *source) note(res body.Result) {
	if res.Kind == body.Whole {
		key := res.Key()
		s.calls[writtenCall{key, ""}], s.calls[writtenCall{key, res.Dialect}] = true, true
	}
}

func (s *source) holdsUnmarked(res body.Result, text string) bool {
	if res.Dialect == dialect.Unmarked.Name.Name {
		return s.holdsWord(res.Name)
	}
	return s.Holds(text)
}

// holdsWord reports whether a name is a word of one of the texts, as stop is not in "nonstop".
func (s *source) holdsWord(name string) bool {
	found, known := s.words[name]
	if known {
		return found
	}
	for _, text := range s.Texts {
		for reading := range corpus.Readings(text) {
			found = found || hasWord(reading, name)
			s.Work += len(reading)
		}
	}
	if s.words == nil {
		s.words = map[string]bool{}
	}
	s.words[name] = found
	return found
}

func hasWord(text, word string) bool {
	for from := 0; ; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			return false
		}
		start := from + at
		from = start + len(word)
		begins := start == 0 || marker.IsWordBreak(text[start-1])
		ends := from == len(text) || marker.IsWordBreak(text[from])
		if begins && ends {
			return true
		}
	}
}

// findMarked reads at every opener of a text, quoted or not and even inside another call, since a model may copy any
// part of it. It returns the bytes passed.
func (j Judge) findMarked(text string, found func(body.Result)) (work int) {
	// Once openers that never close have used up the allowance, each is given a short stretch, so they hide no call.
	const allowance, shortStretch = 8, 1 << 10
	const ofLayout = marker.AfterStop | marker.InJSON | marker.InProse | marker.InQuotes | marker.AfterApostrophe
	whole := []byte(text)
	for at, b := range whole {
		mayBegin := j.Markers.Watched(b)&^ofLayout != 0 && (b == '<' || j.Markers.MayBegin(whole[at:]))
		if !mayBegin {
			continue
		}
		rest := whole[at:]
		if work > allowance*len(text) {
			rest = rest[:min(len(rest), shortStretch)]
		}
		c := &cursor.Cursor{}
		c.Feed(rest)
		c.End(false)
		j.readMarked(c, found)
		work += c.Work()
	}
	return work + len(text)
}

// readMarked passes on the calls of the opener or the header that begins a text. Those that are broken do not matter.
func (j Judge) readMarked(c *cursor.Cursor, found func(body.Result)) {
	r := body.Source{Cursor: c, Tools: j.Tools, Markers: dialect.Markers}.NewFinder(found)
	m := j.Markers.Take(c, marker.OwnLine)
	switch {
	case m.Is(marker.CallOpener):
		_ = r.ReadAfter(m)
	case m.Is(marker.MessageHeader):
		c.MoveTo(0)
		if h := harmony.ReadHeader(c); h.Recipient != "" {
			_ = r.ReadAddressed(dialect.Harmony, h.ToolName(j.Tools), true)
		}
	}
}
