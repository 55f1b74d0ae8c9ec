package dialect

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/parsers/internal/template"
	"github.com/toolhoist/toolhoist/reasoning"
)

// derivedName is the dialect of calls whose syntax was derived from a template.
const derivedName = "template"

// Candidates returns the syntaxes that a template's format may come to, to be tried in this order. The table's rows know
// more ways to go wrong than a rendering shows, so as little as possible is derived.
func Candidates(f template.Format) []*Syntax {
	onlyStyle, onlyCalls := f, f
	onlyStyle.Calls, onlyCalls.ThinkOpen = nil, ""
	return []*Syntax{
		{}, derive(onlyStyle, true), derive(onlyCalls, true), derive(f, true), derive(onlyCalls, false), derive(f, false),
	}
}

// derive makes the markers of a format. tableFirst says which reading is tried first after an opener that rows have too.
func derive(f template.Format, tableFirst bool) *Syntax {
	s := &Syntax{}
	for _, frame := range f.Frames {
		s.addLeftovers(frame, marker.Stray)
	}
	if f.Calls != nil {
		s.addCalls(f.Calls, tableFirst)
	}
	if f.ThinkOpen != "" && f.ThinkClose != "" && f.ThinkOpen != f.ThinkClose {
		s.addStyle(f.ThinkOpen, f.ThinkClose)
	}
	return s
}

func (s *Syntax) add(text string, kind marker.Kind, at marker.Place) *marker.Marker {
	if s.markers == nil {
		s.markers = Markers.Extend()
	}
	return s.markers.Add(text, kind, at)
}

// ordinaryText matches what prose may hold too: words with the signs of sentences or of Markdown, or such signs alone.
var (
	ordinaryText = regexp.MustCompile(`^[\p{L}\p{N}\s#*_>:：.。,;!?'"()=-]*$|` +
		`^[^\p{L}\p{N}]{1,2}$|^[@/$][\p{L}\p{N}]+$|^` + "`+(json|python|xml)?$")
	ordinaryTag = regexp.MustCompile(`^[<\[]/?[a-z]+[>\]]?$`)
)

// addLeftovers makes markers of the tokens in some markup that can be nothing else, so that none is ever spoken.
func (s *Syntax) addLeftovers(markup string, kind marker.Kind) {
	for _, token := range template.Tokens(markup) {
		whole := !strings.ContainsFunc(token, unicode.IsControl) && !strings.HasSuffix(token, "=")
		ordinary := ordinaryText.MatchString(token) || kind != marker.Stray && ordinaryTag.MatchString(token)
		if whole && !ordinary && Markers.Get(token) == nil {
			s.add(token, kind, marker.UsualPlace(token))
		}
	}
}

func (s *Syntax) addStyle(open, closer string) {
	s.style = &reasoning.Style{Open: open, Close: closer, Phrases: ordinaryText.MatchString(open)}
	opens := marker.UsualPlace(open)
	if s.style.Phrases {
		opens = marker.ReplyStart
	}
	closes := marker.UsualPlace(closer)
	if ordinaryText.MatchString(closer) {
		closes = marker.AfterBoundary
	}
	last := open[len(open)-1]
	m := s.add(open, marker.ThinkOpener, opens)
	m.Style, m.WholeWord = s.style, s.style.Phrases && last < utf8.RuneSelf && cursor.Letters[last]
	m = s.add(closer, marker.ThinkCloser, closes)
	m.Style, m.OnlyInThought = s.style, ordinaryText.MatchString(closer)
}

func (s *Syntax) addCalls(calls *template.Calls, tableFirst bool) {
	s.addLeftovers(string(calls.Tail), marker.CallCloser)
	s.calls, s.own = calls, &row{name: derivedName, open: body.FirstWord(calls.Head)}
	for _, token := range template.Tokens(string(calls.Shared)) {
		// A broken call is skipped up to the last token that every call ends with.
		if strings.ContainsFunc(token, unicode.IsLetter) && !strings.ContainsFunc(token, unicode.IsControl) {
			s.own.close = token
		}
	}
	s.addOpener(calls.Head, tableFirst)
	// A model may leave the section out. What is then left of the head must still be a marker.
	inner := calls.InnerHead()
	if body.FirstWord(inner) != s.own.open && !ordinaryText.MatchString(body.FirstWord(inner)) {
		s.addOpener(inner, tableFirst)
	}
}

func (s *Syntax) addOpener(head template.Pattern, tableFirst bool) {
	text := body.FirstWord(head)
	if text == "" {
		return
	}
	d := *s.own
	d.body = &body.Derived{Calls: s.calls, Head: head}
	o, at := marker.Opening{Format: d.format(), Close: d.close, InBody: true}, marker.UsualPlace(text)
	var known []marker.Opening
	if m := Markers.Get(text); m.Is(marker.CallOpener) {
		known = m.Openings
	}
	switch {
	case len(known) > 0 && known[0].Trust == marker.Certain:
	case ordinaryText.MatchString(text):
		o.Trust, at = marker.OnlyOffered, marker.AfterBoundary
	case ordinaryTag.MatchString(text):
		o.Trust = marker.OnlyOffered
	}
	m := s.add(text, marker.CallOpener, at)
	m.Openings = slices.Concat([]marker.Opening{o}, known)
	if tableFirst {
		m.Openings = slices.Concat(known, []marker.Opening{o})
	}
}
