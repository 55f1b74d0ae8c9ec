package parsers

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/template"
	"github.com/toolhoist/toolhoist/reasoning"
)

// derivedName is the dialect of calls whose syntax was derived from a template.
const derivedName = "template"

// syntaxOf makes the markers of a format. tableFirst says which reading is tried first after an opener that rows have too.
func syntaxOf(f template.Format, tableFirst bool) *Syntax {
	s := &Syntax{}
	for _, frame := range f.Frames {
		s.addLeftovers(frame, stray)
	}
	if f.Calls != nil {
		s.addCalls(f.Calls, tableFirst)
	}
	if f.ThinkOpen != "" && f.ThinkClose != "" && f.ThinkOpen != f.ThinkClose {
		s.addStyle(f.ThinkOpen, f.ThinkClose)
	}
	return s
}

func (s *Syntax) add(text string, kind markerKind, at uint16) *marker {
	if s.markers == nil {
		s.markers, s.begins = &cursor.Trie[marker]{}, new(begins)
	}
	m := s.markers.Add(text, at)
	m.text, m.kind, m.tag = text, kind, tagName(text)
	s.begins[text[0]] |= at
	return m
}

// ordinaryText matches what prose may hold too: words with the signs of sentences or of Markdown, or such signs alone.
var (
	ordinaryText = regexp.MustCompile(`^[\p{L}\p{N}\s#*_>:：.。,;!?'"()=-]*$|` +
		`^[^\p{L}\p{N}]{1,2}$|^[@/$][\p{L}\p{N}]+$|^` + "`+(json|python|xml)?$")
	ordinaryTag = regexp.MustCompile(`^[<\[]/?[a-z]+[>\]]?$`)
)

// addLeftovers makes markers of the tokens in some markup that can be nothing else, so that none is ever spoken.
func (s *Syntax) addLeftovers(markup string, kind markerKind) {
	for _, token := range template.Tokens(markup) {
		whole := !strings.ContainsFunc(token, unicode.IsControl) && !strings.HasSuffix(token, "=")
		ordinary := ordinaryText.MatchString(token) || kind != stray && ordinaryTag.MatchString(token)
		if whole && !ordinary && markers.Get(token) == nil {
			s.add(token, kind, usualPlace(token))
		}
	}
}

func (s *Syntax) addStyle(open, closer string) {
	s.style = &reasoning.Style{Open: open, Close: closer, Phrases: ordinaryText.MatchString(open)}
	opens := usualPlace(open)
	if s.style.Phrases {
		opens = replyStart
	}
	closes := usualPlace(closer)
	if ordinaryText.MatchString(closer) {
		closes = afterBoundary
	}
	s.add(open, thinkOpener, opens).style = s.style
	s.add(closer, thinkCloser, closes).style = s.style
}

func (s *Syntax) addCalls(calls *template.Calls, tableFirst bool) {
	s.addLeftovers(string(calls.Tail), callCloser)
	s.calls, s.own = calls, &dialect{name: derivedName, open: firstWord(calls.Head)}
	for _, token := range template.Tokens(string(calls.Shared)) {
		// A broken call is skipped up to the last token that every call ends with.
		if strings.ContainsFunc(token, unicode.IsLetter) && !strings.ContainsFunc(token, unicode.IsControl) {
			s.own.close = token
		}
	}
	s.addOpener(calls.Head, tableFirst)
	// A model may leave the section out. What is then left of the head must still be a marker.
	inner := calls.InnerHead()
	if firstWord(inner) != s.own.open && !ordinaryText.MatchString(firstWord(inner)) {
		s.addOpener(inner, tableFirst)
	}
}

func (s *Syntax) addOpener(head template.Pattern, tableFirst bool) {
	text := firstWord(head)
	if text == "" {
		return
	}
	d := *s.own
	d.body = &derivedBody{Calls: s.calls, head: head}
	o, at := opening{dialect: &d, close: d.close, inBody: true}, usualPlace(text)
	var known []opening
	if m := markers.Get(text); m.is(callOpener) {
		known = m.openings
	}
	switch {
	case len(known) > 0 && known[0].trust == certain:
	case ordinaryText.MatchString(text):
		o.trust, at = onlyOffered, afterBoundary
	case ordinaryTag.MatchString(text):
		o.trust = onlyOffered
	}
	m := s.add(text, callOpener, at)
	m.openings = slices.Concat([]opening{o}, known)
	if tableFirst {
		m.openings = slices.Concat(known, []opening{o})
	}
}

// firstWord returns the marker with which a pattern begins: all up to a space, a variable or the start of a value.
func firstWord(p template.Pattern) string {
	text := strings.TrimSpace(string(p))
	end := strings.IndexFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if end >= 0 {
		text = text[:end]
	}
	before, _, _ := strings.Cut(text, "{")
	return cmp.Or(strings.TrimRight(before, `["`), text)
}

// takeMarker moves past the marker that comes next: one of the model's own or the prompt's, or else one of the table's.
func (s *Syntax) takeMarker(c *cursor.Cursor, places uint16, thinking bool) *marker {
	if s == nil {
		return markers.Take(c, places)
	}
	start := c.Pos()
	for _, own := range [...]*cursor.Trie[marker]{s.markers, s.asked} {
		if own == nil {
			continue
		}
		if m := own.Take(c, places); m != nil && m.countsHere(c, thinking) {
			return m
		}
		c.MoveTo(start)
	}
	return markers.Take(c, places)
}

// countsHere reports whether a derived marker that has just been read is more than a part of ordinary text. Words close
// only a block that is open, and open none if they are the start of a longer word.
func (m *marker) countsHere(c *cursor.Cursor, thinking bool) bool {
	switch {
	case m.kind == thinkCloser:
		return thinking || !ordinaryText.MatchString(m.text)
	case m.kind == thinkOpener && m.style.Phrases:
		last := m.text[len(m.text)-1]
		return last >= utf8.RuneSelf || !cursor.Letters[last] || !lowerCase.Has(c.Peek())
	}
	return true
}

// markerStarts returns, for each byte, the places in mid-line where it needs a closer look.
func (s *Syntax) markerStarts() *[256]uint16 {
	if s == nil || s.begins == nil {
		return &begins
	}
	return s.begins
}

// mayBeginMarker reports whether text could be the start of a marker, or starts with one.
func (s *Syntax) mayBeginMarker(text []byte) bool {
	return markers.Begins(text) ||
		s != nil && (s.markers != nil && s.markers.Begins(text) || s.asked != nil && s.asked.Begins(text))
}

// mayHoldStyle reports whether a text could hold a marker of the derived style of reasoning.
func (s *Syntax) mayHoldStyle(text string) bool {
	return s != nil && s.style != nil && (strings.Contains(text, s.style.Close) || strings.Contains(text, s.style.Open))
}
