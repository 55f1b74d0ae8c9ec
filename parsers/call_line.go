package parsers

import "github.com/toolhoist/toolhoist/parsers/internal/cursor"

// callLine is the dialect of example turns: CALL get_weather(location="Oslo"). It is also SQL, so it is no row of the
// table, and counts only where the prompt asks for it.
var callLine = dialect{name: "call-line", open: "CALL ", trust: ambiguous, body: pythonic{}}

var callLineOpener = func() *cursor.Trie[marker] {
	opener := &cursor.Trie[marker]{}
	m := opener.Add(callLine.open, wordStart)
	m.text, m.kind, m.openings = callLine.open, callOpener, []opening{{dialect: &callLine, trust: callLine.trust}}
	return opener
}()

// withAsked adds the markers of a dialect that counts only when it is asked for.
func (s *Syntax) withAsked(dialect string) *Syntax {
	if dialect != callLine.name {
		return s
	}
	var both Syntax
	if s != nil {
		both = *s
	}
	both.asked, both.begins = callLineOpener, new(*s.markerStarts())
	both.begins[callLine.open[0]] |= wordStart
	return &both
}
