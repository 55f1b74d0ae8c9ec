package parsers

import (
	"bytes"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// position is where in the text's layout the cursor stands.
type position struct {
	prev         byte // the byte before the cursor; markup counts as a newline
	lastNonBlank byte // the last byte of this line that is no blank, or 0
	indent       int  // while mark is 0, the width of the blanks that begin this line
	noFences     bool // the text is reasoning, in which a fence left open must not hide the closing tag
	bullet       bullet

	run           int // the length of the run of backticks or tildes that is being read
	runBeginsLine bool

	ticks          int // the length of the run that opened inline code, or 0
	ticksBeginLine bool
	wordAfterTicks bool // no blank has come since that run, so all after it could be a fence's language

	quotedEnd int // markers before this position are known to be in inline code or in a string

	fence          byte // the character of the open code fence, or 0
	fenceLength    int
	fenceInMidLine bool
	tildes         int // the length of the run that begins this line, if a space follows it

	// JSON that begins a line of the answer quotes whatever its strings hold.
	jsonDepth         int
	inString, escaped bool

	quotations
}

const (
	fenceLength = 3
	codeIndent  = 4
)

// The places in which a marker can count, as bits.
const (
	anywhere        uint16 = 1 << iota
	wordStart              // not after a letter or digit
	afterBoundary          // at the start of a line, directly after punctuation, or between sentences
	afterStop              // directly after the end of a sentence
	inResidue              // in a harmony message that has lost its tokens
	inPhrases              // in reasoning that a phrase ends
	inJSON                 // in JSON that is a part of the answer
	lineStart              // after nothing but blanks on the line
	answerStart            // before any prose
	replyStart             // before anything
	afterCall              // before any prose since a call
	inFence                // even in a code fence or a JSON string
	inProse                // anywhere outside a call
	inQuotes               // after a quotation mark that has not closed
	afterApostrophe        // directly after a mark that may have closed it
)

// after holds the places that follow each byte in mid-line.
var after = func() (places [256]uint16) {
	for b := range places {
		places[b] = anywhere | inProse
		if b >= 0x80 || !cursor.Alnums[b] && b != '_' {
			places[b] |= wordStart
		}
		if b >= 0x80 || bytes.IndexByte([]byte(`.!?:)]}"'`), byte(b)) >= 0 {
			places[b] |= afterBoundary
		}
		if isStop(byte(b)) {
			places[b] |= afterStop
		}
	}
	return places
}()

func isStop(b byte) bool { return b == '.' || b == '!' || b == '?' }

// places returns the places in which the byte b at the cursor stands.
func (fs *fieldScanner) places(b byte) uint16 {
	if fs.verbatim() {
		return inFence
	}
	if b == '`' && (fs.run > 0 || fs.ticks > 0) {
		return 0
	}
	places := after[fs.prev] | fs.regionPlaces()
	if fs.lastNonBlank == 0 {
		places |= wordStart | afterBoundary | lineStart
	}
	if fs.betweenSentences() {
		places |= afterBoundary
	}
	if !fs.thinking && !fs.answer.begun {
		places |= answerStart
	}
	if fs.atStart {
		places |= replyStart
	}
	if fs.afterCall {
		places |= afterCall
	}
	return places
}

// regionPlaces returns the places that hold throughout the present stretch of text.
func (fs *fieldScanner) regionPlaces() uint16 {
	switch {
	case fs.jsonDepth > 0:
		return inJSON | fs.openPlaces
	case fs.messages.inResidue:
		return inResidue | fs.openPlaces
	case fs.style != nil && fs.style.Phrases:
		return inPhrases | fs.openPlaces
	}
	return fs.openPlaces
}

// inWords reports whether the cursor is in the ordinary middle of a line, where most bytes need no closer look.
func (p *position) inWords() bool {
	return p.lastNonBlank != 0 && p.bullet == noBullet && p.run == 0 && !p.wordAfterTicks && !p.escaped && !p.betweenSentences()
}

func (p *position) betweenSentences() bool { return cursor.Blanks[p.prev] && isStop(p.lastNonBlank) }

// afterWord reports whether a space and, before that, some text of this line precede the cursor.
func (p *position) afterWord() bool { return p.prev == ' ' && p.lastNonBlank != 0 }

// verbatim reports whether the cursor is in a code fence or a JSON string, where markers are quoted.
func (p *position) verbatim() bool { return p.fence != 0 || p.inString }

func (p *position) inCodeOrJSON() bool {
	return p.verbatim() || p.jsonDepth > 0 || p.ticks > 0 || p.run > 0
}

// plainPrefix returns how many bytes at the start of text can begin nothing.
func (fs *fieldScanner) plainPrefix(text []byte, region uint16) int {
	prev, begins := fs.prev, fs.begins
	for n, b := range text {
		places := begins[b] & (after[prev] | region)
		if places != 0 {
			// Most words that start like a marker soon differ from it.
			if places&^(wordStart|afterBoundary|inProse|inQuotes) != 0 || fs.s.options.Syntax.mayBeginMarker(text[n:]) {
				return n
			}
		}
		prev = b
	}
	return len(text)
}

// observePlain takes note of text that begins nothing.
func (p *position) observePlain(text []byte) {
	for i := len(text) - 1; i >= 0; i-- {
		if !cursor.Blanks[text[i]] {
			p.lastNonBlank = max(text[i], 1)
			break
		}
	}
	if len(text) > 0 {
		p.prev = text[len(text)-1]
	}
}

// observe takes note of one byte of text.
func (p *position) observe(b byte) {
	p.endRun(b)
	if p.apostrophe != "" {
		p.observeAfterApostrophe(b)
	}
	if p.lastNonBlank == 0 && !cursor.Spaces[b] {
		p.beginLine(b)
	}
	beginsItem := p.bullet == itemStart && !p.verbatim()
	beginsBlock := p.lastNonBlank == 0 || beginsItem
	p.bullet = p.bullet.next(b, p.lastNonBlank == 0)
	p.quotedLine = p.quotedLine || beginsItem && b == '>'
	if p.jsonDepth > 0 {
		p.observeJSON(b)
	}
	switch {
	case p.inString:
		p.lastNonBlank = '"'
	case b == '\n':
		p.endLine()
	case b == '`', b == '~' && (beginsBlock || p.run > 0):
		if p.run == 0 {
			p.runBeginsLine = beginsBlock
		}
		p.run++
		p.lastNonBlank = b
	case b == ' ':
		p.wordAfterTicks, p.indent = false, p.indent+1
	case b == '\t':
		p.wordAfterTicks, p.indent = false, p.indent+codeIndent
	case b != '\r':
		p.lastNonBlank = max(b, 1)
	}
	p.prev = b
}

// beforeString tells the quote of a JSON string from one in prose. Zero is the start of a line.
var beforeString = cursor.NewSet("{[,:\x00")

func (p *position) observeJSON(b byte) {
	escaped := p.escaped
	p.escaped = p.inString && !escaped && b == '\\'
	switch {
	case b == '\n' && p.lastNonBlank == 0:
		p.jsonDepth = 0 // a bracket in prose was never closed
	case b == '\n', b == '"' && !escaped:
		p.inString = b == '"' && !p.inString && beforeString[p.lastNonBlank]
	case p.inString:
	case b == '{', b == '[':
		p.jsonDepth++
	case b == '}', b == ']':
		p.jsonDepth--
	}
}

// endRun acts on a run of backticks or tildes, if the next byte ends one.
func (p *position) endRun(next byte) {
	if p.run == 0 || next == p.prev {
		return
	}
	run := p.run
	p.run = 0
	switch {
	case p.fence != 0:
		matches := p.prev == p.fence && run >= p.fenceLength
		standsApart := (p.runBeginsLine || p.fenceInMidLine) && !cursor.Alnums[next]
		if matches && standsApart {
			p.fence = 0
		}
	case p.prev == '~':
		likeAFence := run >= fenceLength && p.ticks == 0 && !p.noFences
		if likeAFence && next == ' ' {
			p.tildes, p.lastNonBlank = run, '-' // a later tilde shows a heading
		} else if likeAFence {
			p.fence, p.fenceLength, p.fenceInMidLine = '~', run, false
		}
	case p.ticks == 0:
		p.ticks, p.ticksBeginLine, p.wordAfterTicks = run, p.runBeginsLine, run >= fenceLength
	case p.ticks == run:
		p.ticks, p.wordAfterTicks = 0, false
	}
}

// endLine ends inline code, or finds that its backticks opened a fence.
func (p *position) endLine() {
	likeAFence := p.ticks >= fenceLength && (p.ticksBeginLine || p.wordAfterTicks) // or in mid-line, "Here: ```go"
	if likeAFence && !p.noFences {
		p.fence, p.fenceLength, p.fenceInMidLine = '`', p.ticks, !p.ticksBeginLine
	}
	if p.tildes > 0 && p.lastNonBlank != '~' { // "~~~ xml", and not "~~~ a heading ~~~"
		p.fence, p.fenceLength, p.fenceInMidLine = '~', p.tildes, false
	}
	p.endQuotedLine()
	p.lastNonBlank, p.indent, p.ticks, p.tildes, p.wordAfterTicks = 0, 0, 0, 0, false
}
