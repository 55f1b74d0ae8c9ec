package parsers

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	thoughtMessage                   // begins a message of reasoning, which ends as any message does
	answerOpener                     // begins the answer, and so ends any reasoning
	citationTag                      // stands before or after a cited span
	answerFrame                      // stands before or after the answer
	unknownToken                     // may begin a special token that no table lists
	quoteMark                        // prose that opens or closes a quotation
	quotingTag                       // and a tag that does
	stray                            // means nothing here, and is never prose
)

// marker is a string that the scanner looks for.
type marker struct {
	text string
	kind markerKind
	tag  string // the name that an opening tag shares with its closing tag

	openings    []opening        // of a callOpener or argumentOpener, in the order in which they are tried
	style       *reasoning.Style // of a thinkOpener or thinkCloser
	frame       *frame           // of an answerFrame
	close       string           // of a roleHeader, or of a quoteMark that opens
	closes      string           // the dialect that a callCloser proves even without its opener
	result      bool             // a foreignTurn that is a tool's
	afterName   string           // of a foreignTurn that counts only if an offered tool's name and then this follow
	alsoHTML    bool             // a turnEnd that is an ordinary tag too
	endsMessage bool             // a turnEnd after which, among messages, the turn goes on
	header      headerStart      // of a messageHeader
}

// opening is one meaning of a callOpener.
type opening struct {
	dialect *dialect
	close   string
	trust   trust
	inBody  bool // the opener is the start of what the body reads
}

// closedByFence reports whether the calls are the contents of a Markdown code block.
func (o opening) closedByFence() bool { return o.close == codeFence }

// pair is the two markers around something.
type pair struct{ open, close string }

var (
	// markers holds every marker. An HTML-escaped one is found by reading through a cursor that decodes.
	markers markerTable
	// begins holds for each byte the places in mid-line where it needs a closer look.
	begins [256]uint16
	// tagPrefixes holds every row's tagPrefix. Each counts in any tagged body, as a call that has lost its opener
	// may be read by another row.
	tagPrefixes []string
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
	addHarmony()
	addTurns()
	addQuotations()
	addCitations()
	addFamilies()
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
	first, _ := utf8.DecodeRuneInString(text)
	if unicode.IsLetter(first) || unicode.IsDigit(first) {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(text, "<[|/◁"), " ")
	return strings.TrimRight(name, ">]|=▷")
}

func addDialect(d *dialect) {
	d.addOpener(d.open, d.at, opening{close: d.close, trust: d.trust})
	for _, other := range d.also {
		d.addOpener(other.open, d.at, opening{close: other.close, trust: d.trust})
	}
	for _, tag := range d.plain {
		d.addOpener(tag.open, d.at, opening{close: tag.close, trust: ambiguous})
	}
	d.addOpener(d.lead, 0, opening{trust: ambiguous, inBody: true})
	d.addOpener(d.residue, d.residueAt, opening{close: d.close, trust: onlyOffered, inBody: true})
	for _, part := range d.parts {
		add(part, callPart, anywhere)
	}
	if d.tagPrefix != "" {
		add(d.tagPrefix, callPart, anywhere)
		tagPrefixes = append(tagPrefixes, d.tagPrefix)
		elementStops[d.tagPrefix[0]] = true
	}
	if d.resultResidue.open != "" {
		add(d.resultResidue.open, foreignTurn, afterCall).afterName = d.resultResidue.close
	}
	if t, ok := d.body.(tagged); ok {
		d.addTags(t.layout)
	}
}

// addOpener adds one meaning to an opener, and its closer to the markers unless that may be ordinary text.
func (d *dialect) addOpener(text string, at uint16, o opening) {
	if text == "" {
		return
	}
	o.dialect = d
	m := add(text, callOpener, cmp.Or(at, usualPlace(text)))
	m.openings = append(m.openings, o)
	ordinary := o.closedByFence() || o.trust != certain && !o.inBody
	if o.close == "" || ordinary {
		return
	}
	closer := add(o.close, callCloser, anywhere)
	if !o.inBody {
		closer.closes = cmp.Or(closer.closes, d.name)
	}
}

// addTags adds the tags within a tagged body, which are markup even where its opener is missing.
func (d *dialect) addTags(l layout) {
	head, trust := l.bareHead()
	d.addOpener(head, 0, opening{close: l.callClose(), trust: trust, inBody: true})
	if glued := gluedHead(head); glued != head && trust != certain {
		d.addOpener(glued, 0, opening{close: l.callClose(), trust: trust, inBody: true})
	}
	open := l.argumentOpen()
	if open != "" {
		m := add(open, argumentOpener, anywhere)
		m.openings = append(m.openings, opening{dialect: d, close: d.close})
	}
	for _, part := range l.parts() {
		add(part, callPart, anywhere)
	}
}

func addStyles() {
	for i := range styles {
		style := &styles[i]
		opens, closes := anywhere, anywhere
		if style.Phrases {
			opens = replyStart
		}
		if style.Phrases && usualPlace(style.Close) == wordStart {
			closes = inPhrases
		}
		add(style.Open, thinkOpener, opens).style = style
		add(style.Close, thinkCloser, closes).style = style
	}
}

func addTurns() {
	for _, text := range turnEnds {
		add(text, turnEnd, anywhere|inFence)
	}
	for _, text := range htmlTurnEnds {
		add(text, turnEnd, anywhere|inFence).alsoHTML = true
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
	for _, header := range roleHeaders {
		add(header.open, roleHeader, anywhere).close = header.close
	}
	for _, text := range thoughtMessages {
		add(text, thoughtMessage, anywhere)
	}
	for _, text := range answerOpeners {
		add(text, answerOpener, anywhere)
	}
	for _, text := range messageClosers {
		markers.Get(text).endsMessage = true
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

// surelyEndsTurn is endsTurn for the markers that can be nothing else.
func (m *marker) surelyEndsTurn() bool { return m.endsTurn() && !m.alsoHTML }

// is reports whether m, which may be nil, is of a kind.
func (m *marker) is(kind markerKind) bool { return m != nil && m.kind == kind }

// isAny reports whether m, which may be nil, is of one of the kinds.
func (m *marker) isAny(kinds ...markerKind) bool { return m != nil && slices.Contains(kinds, m.kind) }
