package parsers

import (
	"iter"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/corpus"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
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

// Planted reports whether a call that the backend structured equals a marked call in a tool's result in the History.
// One that is alone, with no prose in its answer, is the model's own if a user's message has come since.
func (o *Options) Planted(call *Call, alone bool) bool {
	if o.History == nil {
		return false
	}
	given := o.History.given()
	return given.recent.results.holdsCall(o, call, "") || !alone && given.earlier.results.holdsCall(o, call, "")
}

// givenTexts is what the model was given by others than its operator, before and from the last message of the user.
type givenTexts struct{ earlier, recent period }

type period struct{ results, users source }

func (h *History) given() *givenTexts {
	if h.read != nil {
		return h.read
	}
	var results, users []string
	answered := 0 // the results that a user's message has followed
	for role, text := range h.messages {
		switch {
		case role == "tool", role == "user" && isResult(text):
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

// isResult reports whether a user's message is a tool's result that the client has wrapped itself.
func isResult(text string) bool {
	text = strings.TrimSpace(text)
	return slices.ContainsFunc(resultOpeners, func(opener string) bool { return strings.HasPrefix(text, opener) })
}

// holds reports whether a result of a reader, written as text, is a copy of something in this period. A user may ask for
// a call by spelling it, so only markers make a copy of a user's words.
func (p *period) holds(o *Options, res result, text string) bool {
	call := res.call
	switch {
	case call == nil:
		return p.results.Holds(text) || res.marked && p.users.Holds(text)
	case res.marked:
		// In another dialect than the one that it was shown, the model has written the call itself.
		return p.results.Holds(text) || p.users.Holds(text) ||
			p.results.holdsCall(o, call, call.Dialect) || p.users.holdsCall(o, call, call.Dialect)
	case p.results.holdsCall(o, call, ""), p.users.holdsCall(o, call, ""):
		return true // the server may have stripped the markers of the copy
	case call.Dialect == bareName.name:
		return p.results.holdsWord(call.Name)
	}
	return p.results.Holds(text)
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
func (s *source) holdsCall(o *Options, call *Call, dialect string) bool {
	if s.calls == nil && len(s.Texts) > 0 {
		s.calls = map[writtenCall]bool{}
		for _, text := range s.Texts {
			for reading := range corpus.Readings(text) {
				s.Work += findMarked(o, reading, s.note)
			}
		}
	}
	return len(s.calls) > 0 && s.calls[writtenCall{callKey(call), dialect}]
}

func (s *source) note(res result) {
	if res.kind == callResult {
		key := callKey(res.call)
		s.calls[writtenCall{key, ""}], s.calls[writtenCall{key, res.call.Dialect}] = true, true
	}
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
		if (start == 0 || isWordBreak(text[start-1])) && (from == len(text) || isWordBreak(text[from])) {
			return true
		}
	}
}

func isWordBreak(b byte) bool { return after[b]&wordStart != 0 }

// findMarked reads at every opener of a text, quoted or not and even inside another call, since a model may copy any
// part of it. It returns the bytes passed.
func findMarked(o *Options, text string, found func(result)) (work int) {
	// Once openers that never close have used up the allowance, each is given a short stretch, so they hide no call.
	const allowance, shortStretch = 8, 1 << 10
	whole, begins := []byte(text), o.Syntax.markerStarts()
	for at := range len(text) {
		if begins[text[at]]&^(afterStop|inJSON|quotePlaces) == 0 || text[at] != '<' && !o.Syntax.mayBeginMarker(whole[at:]) {
			continue
		}
		rest := whole[at:]
		if work > allowance*len(text) {
			rest = rest[:min(len(rest), shortStretch)]
		}
		c := &cursor.Cursor{}
		c.Feed(rest)
		c.End(false)
		r := callReader{c: c, tools: o.Tools, deliver: found, embedded: true} // what follows a call does not spoil it
		r.readAnyMarked(o.Syntax)
		work += c.Work()
	}
	return work + len(text)
}

// readAnyMarked delivers the calls of the opener or the header at the cursor. Those that are broken do not matter.
func (r *callReader) readAnyMarked(s *Syntax) {
	c := r.c
	m := s.takeMarker(c, anywhere|wordStart|afterBoundary|lineStart, false)
	switch {
	case m.is(callOpener):
		_ = r.readAfterOpener(m, 0)
	case m.is(messageHeader):
		c.MoveTo(0)
		h := readHeader(c)
		if h.recipient != "" {
			r.opening = opening{dialect: &harmony, close: harmony.close}
			r.attempt = c.WatchEnd()
			_ = r.namedArguments(h.toolName(r.tools), false, true)
		}
	}
}
