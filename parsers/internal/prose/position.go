// Package prose knows where in ordinary text a reply stands: in a quotation, a code fence, a list or a sentence.
//
// A [Position] is told each byte that goes out as text, and so knows what lies behind. A [Spot] adds what lies ahead, and
// tells whether a marker is markup or is only being talked about.
package prose

import (
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// Position is where in the text's layout the cursor stands. It must be told every byte of text, in order, and
// [Position.Restart] must stand for all markup. [Position.Reset] comes first.
type Position struct {
	prev         byte // the byte before the cursor; markup counts as a newline
	lastNonBlank byte // the last byte of this line that is no blank, or 0
	indent       int  // while lastNonBlank is 0, the width of the blanks that begin this line
	inThought    bool // the text is reasoning, in which a fence left open must not hide the closing tag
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
	lines    lines
	sample   sample
	talked   bool            // a marker has gone out as a word of the text
	mentions map[string]bool // the tags that went out as prose, whose closers are prose too
}

// Reset begins an answer or a block of reasoning.
func (p *Position) Reset(inThought bool) { *p = Position{prev: '\n', inThought: inThought} }

// Restart takes note of markup, after which a new line begins.
func (p *Position) Restart() {
	p.prev, p.lastNonBlank, p.indent, p.bullet = '\n', 0, 0, noBullet
	p.ticks, p.wordAfterTicks = 0, false
	p.lines = lines{}
	p.setMark("")
}

// CloseFence ends a code fence that was left open.
func (p *Position) CloseFence() { p.fence = 0 }

// QuoteTo notes that no marker counts before a position.
func (p *Position) QuoteTo(pos int) { p.quotedEnd = max(p.quotedEnd, pos) }

// Prev returns the byte before the cursor. Markup counts as a newline.
func (p *Position) Prev() byte { return p.prev }

// BeginsLine reports whether nothing but blanks precede the cursor on its line.
func (p *Position) BeginsLine() bool { return p.lastNonBlank == 0 }

// Indented reports whether the cursor begins a line as deep as one of an indented block of code.
func (p *Position) Indented() bool { return p.BeginsLine() && p.indent >= codeIndent }

// MidSentence reports whether the last thing on this line is one that ends no sentence.
func (p *Position) MidSentence() bool { return !p.BeginsLine() && !marker.IsStop(p.lastNonBlank) }

const (
	fenceLength = 3
	codeIndent  = 4
)

// Places returns the places in which the byte b at the cursor stands. block is those that hold throughout this block or
// message, and more is those that the caller knows of this one byte.
func (p *Position) Places(b byte, block, more marker.Place) marker.Place {
	if p.Verbatim() {
		return marker.InFence
	}
	if b == '`' && (p.run > 0 || p.ticks > 0) {
		return 0
	}
	places := marker.After(p.prev) | p.standing(block) | more
	if p.BeginsLine() {
		places |= marker.OwnLine
	}
	if p.BetweenSentences() {
		places |= marker.AfterBoundary
	}
	if p.inThought {
		places |= marker.InThought
	}
	return places
}

// standing returns the places that hold until the next byte that needs a closer look.
func (p *Position) standing(block marker.Place) marker.Place {
	if p.jsonDepth > 0 {
		return marker.InJSON | p.openPlaces
	}
	return block | p.openPlaces
}

// InWords reports whether the cursor is in the ordinary middle of a line, where most bytes need no closer look.
func (p *Position) InWords() bool {
	pastLineStart := p.lastNonBlank != 0 && p.bullet == noBullet
	nextByteDecides := p.run > 0 || p.wordAfterTicks || p.escaped
	return pastLineStart && !nextByteDecides && !p.BetweenSentences()
}

// BetweenSentences reports whether the end of a sentence and a blank precede the cursor.
func (p *Position) BetweenSentences() bool {
	return cursor.Blanks[p.prev] && marker.IsStop(p.lastNonBlank)
}

// AfterWord reports whether a space and, before that, some text of this line precede the cursor.
func (p *Position) AfterWord() bool { return p.prev == ' ' && p.lastNonBlank != 0 }

// Verbatim reports whether the cursor is in a code fence or a JSON string, where markers are quoted.
func (p *Position) Verbatim() bool { return p.fence != 0 || p.inString }

// InCodeOrJSON reports whether the cursor is in any code, or anywhere in JSON.
func (p *Position) InCodeOrJSON() bool {
	inInlineCode := p.ticks > 0 || p.run > 0
	return p.Verbatim() || p.jsonDepth > 0 || inInlineCode
}

// Plain is a stretch of text that can begin nothing.
type Plain struct {
	Length int
	tail   tail // the line's, after it
	last   byte
}

// PlainPrefix returns as much of the start of text as can begin nothing. It may be used only [Position.InWords].
func (p *Position) PlainPrefix(text []byte, markers *marker.Table, block marker.Place) Plain {
	const onlyForMarkers = marker.WordStart | marker.AfterBoundary | marker.InProse | marker.InQuotes
	prev, tail, standing := p.prev, p.lines.this.tail, p.standing(block)
	for n, b := range text {
		places := markers.Watched(b) & (marker.After(prev) | standing)
		// Most words that start like a marker soon differ from it.
		if places != 0 && (places&^onlyForMarkers != 0 || markers.MayBegin(text[n:])) {
			return Plain{n, tail, prev}
		}
		prev, tail = b, withByte(tail, b)
	}
	return Plain{len(text), tail, prev}
}

// ObservePlain takes note of what PlainPrefix has just returned.
func (p *Position) ObservePlain(text Plain) {
	if text.tail != p.lines.this.tail {
		p.lines.this.tail, p.lastNonBlank = text.tail, byte(text.tail)
	}
	p.prev = text.last
}

// ObserveText takes note of text that begins with no white space.
func (p *Position) ObserveText(text []byte) {
	inAnswersProse := !p.inThought && p.jsonDepth == 0 && p.fence == 0
	opensJSON := inAnswersProse && p.BeginsLine() && (text[0] == '{' || text[0] == '[')
	for _, b := range text {
		p.Observe(b)
	}
	if opensJSON {
		p.jsonDepth = 1
	}
}

// Observe takes note of one byte of text.
func (p *Position) Observe(b byte) {
	p.EndRun(b)
	if p.apostrophe != "" {
		p.observeAfterApostrophe(b)
	}
	if !cursor.Spaces[b] {
		if p.BeginsLine() {
			p.beginLine(b)
		}
		p.lines.this.tail = withByte(p.lines.this.tail, b)
	}
	beginsItem := p.bullet == itemStart && !p.Verbatim()
	beginsBlock := p.lastNonBlank == 0 || beginsItem
	p.bullet = p.bullet.next(b, p.lastNonBlank == 0)
	if p.bullet == itemStart {
		p.lines.this.item = true
		if p.lastNonBlank == '.' {
			p.lastNonBlank, p.lines.this.tail = '-', '-' // the stop of "1. " ends no sentence
		}
	}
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

func (p *Position) observeJSON(b byte) {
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

// EndRun acts on a run of backticks or tildes, if the next byte ends one.
func (p *Position) EndRun(next byte) {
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
		likeAFence := run >= fenceLength && p.ticks == 0 && !p.inThought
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
func (p *Position) endLine() {
	likeAFence := p.ticks >= fenceLength && (p.ticksBeginLine || p.wordAfterTicks) // or in mid-line, "Here: ```go"
	if likeAFence && !p.inThought {
		p.fence, p.fenceLength, p.fenceInMidLine = '`', p.ticks, !p.ticksBeginLine
	}
	if p.tildes > 0 && p.lastNonBlank != '~' { // "~~~ xml", and not "~~~ a heading ~~~"
		p.fence, p.fenceLength, p.fenceInMidLine = '~', p.tildes, false
	}
	p.endQuotedLine()
	if p.BeginsLine() && p.sample == inSample {
		p.sample = afterSample
	} else if p.sample == inLineSample {
		p.sample = noSample
	}
	p.lines.next(p.indented)
	p.lastNonBlank, p.indent, p.ticks, p.tildes, p.wordAfterTicks = 0, 0, 0, 0, false
}
