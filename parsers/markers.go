package parsers

import (
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/reasoning"
)

type markerKind uint8

const (
	plainTag       markerKind = iota // prose, but its closing tag is then prose too
	callOpener                       // begins a call or a section of calls
	callCloser                       // ends one
	callPart                         // belongs inside a call
	argumentOpener                   // begins an argument
	thinkOpener                      // begins a reasoning block
	thinkCloser                      // ends one
	messageHeader                    // begins the header of a harmony message
	turnEnd                          // ends the model's turn or a message
	foreignTurn                      // begins a tool's result or a user's turn
	roleHeader                       // comes before the name of a role
	answerFrame                      // stands before or after the answer
	unknownToken                     // may begin a special token that no table lists
	stray                            // means nothing here, and is never prose
)

// marker is a string that the scanner looks for.
type marker struct {
	text string
	kind markerKind
	tag  string // the name that an opening tag shares with its closing tag

	openings []opening        // of a callOpener or argumentOpener, in the order in which they are tried
	style    *reasoning.Style // of a thinkOpener or thinkCloser
	frame    *frame           // of an answerFrame
	close    string           // of a roleHeader
	closes   string           // the dialect that a callCloser proves even without its opener
	result   bool             // a foreignTurn that is a tool's
}

// opening is one meaning of a callOpener.
type opening struct {
	dialect *dialect
	close   string
	trust   trust
	inBody  bool // the opener is the start of what the body reads
}

type pair struct{ open, close string }

var (
	// markers holds every marker. An HTML-escaped one is found by reading through a cursor that decodes.
	markers cursor.Trie[marker]
	// begins holds for each byte the places in mid-line where it needs a closer look.
	begins [256]uint16
)

// The trie cannot have an initializer, because the table refers to the readers and they refer to the trie.
func init() {
	for _, tag := range []string{"<parameter>", "<parameter ", "<invoke>", "<invoke ", "<function "} {
		add(tag, plainTag, anywhere)
	}
	for i := range dialects {
		addDialect(&dialects[i])
	}
	addStyles()
	addHeaders()
	addTurns()
	add("<|", unknownToken, anywhere)
	add("<｜", unknownToken, anywhere)
	for _, b := range "\n`&{" {
		begins[b] |= anywhere
	}
	for _, b := range `"\{}[]` {
		begins[b] |= inJSON
	}
	for b := range begins {
		if b < 0x80 && cursor.Letters[b] || cursor.Blanks[b] {
			begins[b] |= afterStop // for unmarked calls, and for residues between sentences
		}
	}
}

func add(text string, kind markerKind, at uint16) *marker {
	m := markers.Add(text, at)
	m.text, m.kind, m.tag = text, kind, tagName(text)
	begins[text[0]] |= at
	return m
}

// usualPlace keeps a marker that begins with a letter out of the middle of words.
func usualPlace(text string) uint16 {
	if text[0] < 0x80 && cursor.Letters[text[0]] {
		return wordStart
	}
	return anywhere
}

// tagName returns the word in a tag, such as "think" for </think>, or "" if text is no tag.
func tagName(text string) string {
	if cursor.Alnums[text[0]] && !strings.HasPrefix(text, "◁") {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(text, "<[|/◁"), " ")
	return strings.TrimRight(name, ">]|=▷")
}

func addDialect(d *dialect) {
	opener := func(text string, at uint16, o opening) {
		if text == "" {
			return
		}
		if at == 0 {
			at = usualPlace(text)
		}
		o.dialect = d
		m := add(text, callOpener, at)
		m.openings = append(m.openings, o)
		if o.close != "" && o.close != codeFence && (o.trust == certain || o.inBody) {
			if closer := add(o.close, callCloser, anywhere); closer.closes == "" && o.trust == certain && !o.inBody {
				closer.closes = d.name
			}
		}
	}
	opener(d.open, d.at, opening{close: d.close, trust: d.trust})
	for _, other := range d.also {
		opener(other.open, d.at, opening{close: other.close, trust: d.trust})
	}
	for _, tag := range d.plain {
		opener(tag.open, d.at, opening{close: tag.close, trust: ambiguous})
	}
	opener(d.lead, 0, opening{trust: ambiguous, inBody: true})
	opener(d.residue, d.residueAt, opening{close: d.close, trust: onlyOffered, inBody: true})
	for _, part := range d.parts {
		add(part, callPart, anywhere)
	}
	if t, ok := d.body.(tagged); ok {
		if head, trust := t.bareHead(); head != "" {
			opener(head, 0, opening{close: t.callClose(), trust: trust, inBody: true})
		}
		if open := t.argumentOpen(); open != "" {
			m := add(open, argumentOpener, anywhere)
			m.openings = append(m.openings, opening{dialect: d, close: d.close})
		}
		for _, part := range t.parts() {
			add(part, callPart, anywhere)
		}
	}
}

func addStyles() {
	for i := range styles {
		style := &styles[i]
		opens, closes := anywhere, anywhere
		if style.Phrases {
			opens, closes = replyStart, inPhrases
		}
		add(style.Open, thinkOpener, opens).style = style
		add(style.Close, thinkCloser, closes).style = style
	}
}

func addTurns() {
	for _, text := range turnEnds {
		add(text, turnEnd, anywhere|inFence)
	}
	for _, text := range resultOpeners {
		add(text, foreignTurn, turnPlace(text)).result = true
	}
	for _, text := range userTurns {
		add(text, foreignTurn, turnPlace(text))
	}
	for _, text := range turnResidues {
		add(text, foreignTurn, afterCall)
	}
	add(resultResidue, foreignTurn, afterCall)
	for _, header := range roleHeaders {
		add(header.open, roleHeader, anywhere).close = header.close
	}
	for _, text := range strays {
		add(text, stray, anywhere)
	}
	for _, text := range resultClosers {
		add(text, callPart, anywhere)
	}
	for i := range frames {
		f := &frames[i]
		add(f.open, answerFrame, f.at).frame = f
		if f.close != "" {
			add(f.close, answerFrame, anywhere).frame = f
		}
	}
}

func turnPlace(text string) uint16 {
	if usualPlace(text) == wordStart {
		return lineStart
	}
	return anywhere
}

// peekMarker returns the marker that comes next wherever it stands, or nil.
func peekMarker(c *cursor.Cursor) *marker {
	defer c.MoveTo(c.Pos())
	return markers.Take(c, anywhere)
}

// opensCall reports whether m, which may be nil, begins a call and nothing else.
func (m *marker) opensCall() bool {
	return m != nil && m.kind == callOpener && m.openings[0].trust == certain
}

// endsTurn reports whether m, which may be nil, shows that the model's turn or message is over.
func (m *marker) endsTurn() bool {
	return m != nil && (m.kind == turnEnd || m.kind == foreignTurn || m.kind == roleHeader)
}

// is reports whether m, which may be nil, is of a kind.
func (m *marker) is(kind markerKind) bool { return m != nil && m.kind == kind }
