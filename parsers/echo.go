package parsers

import (
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// echo says whether a result copies text that the model was given.
type echo uint8

const (
	noEcho      echo = iota
	earlierEcho      // a user's message has come since, so it counts if the answer holds nothing but calls
	sureEcho
)

// echoWatch judges each result of one reader by the text that it was read from.
type echoWatch struct {
	fs     *fieldScanner
	r      *callReader
	from   int // where the text of the next result begins
	last   echo
	copies []result // all the results so far, while all are copies
	hasOwn bool     // a result was no copy

	ordinary bool // the first result named no offered tool, after a tag that is also ordinary XML
}

// watchEchoes passes the results of a reader that begins at start to next, each with its echo.
func (fs *fieldScanner) watchEchoes(r *callReader, start int, next func(*echoWatch, result)) *echoWatch {
	w := &echoWatch{fs: fs, r: r, from: start}
	r.deliver = func(res result) {
		w.ordinary = w.ordinary || r.count == 1 && r.inOrdinaryXML() && !res.namesOfferedTool()
		if !w.ordinary {
			next(w, w.judge(res))
		}
	}
	return w
}

// gather keeps a result for the reader's owner.
func (w *echoWatch) gather(res result) { w.r.results = append(w.r.results, res) }

// deliverOwn delivers the model's own results at once. Copies wait, as markup that holds nothing else is prose.
func (w *echoWatch) deliverOwn(res result) {
	w.copies = append(w.copies, res)
	w.hasOwn = w.hasOwn || res.echo == noEcho
	if !w.hasOwn {
		return
	}
	for _, res := range w.copies {
		switch res.echo {
		case noEcho:
			w.fs.deliver(res)
		case earlierEcho:
			w.fs.parked = append(w.fs.parked, parked{results: []result{res}, text: []byte{}})
		case sureEcho:
			w.fs.deliver(res.asEchoed())
		}
	}
	w.copies = w.copies[:0]
}

func (w *echoWatch) judge(res result) result {
	c, start := w.r.c, w.from
	w.from = max(start, c.Pos())
	if w.fs.s.options.History == nil || res.kind == emptyListResult || c.OverLimit() {
		return res
	}
	res.marked = w.r.origin == Marked
	text := c.Text(start, w.from)
	switch {
	case res.kind == faultResult:
		text = w.brokenHead(start, res.fault)
	case w.r.origin == Unmarked:
		text = strings.TrimPrefix(strings.TrimLeft(text, "[,; \t\r\n"), "print(")
	case w.r.count > 1 && w.last == noEcho:
		text = "" // without an opener, this is not the text of a marked call
	}
	res.echo = w.fs.echoOf(res, text)
	w.last = res.echo
	return res
}

var notSpace = cursor.LettersAnd("0123456789!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")

// brokenHead returns as much of a broken call as tells whose it is: up to the tool's name, or else its first bytes. The
// rest cannot be compared, as nothing shows where it ends.
func (w *echoWatch) brokenHead(start int, fault *Fault) string {
	const longest, withoutName = 256, 12
	c := w.r.c
	end := c.Pos()
	if fault.Reason == CutOff && !c.Stopped() {
		return "" // the model's own call begins like any other
	}
	defer c.MoveTo(end)
	for c.MoveTo(start); c.Pos() < min(end, start+longest); c.Next() {
		if c.Try(func() bool { return w.r.tools.skipName(c) && !nameBytes.Has(c.Peek()) }) {
			return c.Text(start, c.Pos())
		}
	}
	c.MoveTo(end)
	c.SkipSpace()
	c.Span(notSpace, withoutName)
	return c.Text(start, c.Pos())
}

func (fs *fieldScanner) echoOf(res result, text string) echo {
	o := &fs.s.options
	given := o.History.given()
	switch {
	case given.recent.holds(o, res, text):
		return sureEcho
	case !given.earlier.holds(o, res, text):
		return noEcho
	case fs.s.content.answer.begun:
		return sureEcho
	case res.marked && res.call != nil && res.call.Dialect != o.AskedDialect && o.Syntax.isForeign(res.call.Dialect):
		return sureEcho
	}
	return earlierEcho
}

// asEchoed returns the fault that reports a copy.
func (res result) asEchoed() result {
	if res.kind == callResult {
		return dropped(Echoed, res.call.Dialect, "")
	}
	return dropped(Echoed, res.fault.Dialect, "")
}

// reportEchoes reports the copies among results whose text stays in the reply.
func (s *Scanner) reportEchoes(results []result) {
	for _, res := range results {
		if res.echo != noEcho {
			s.emit(Event{Kind: Dropped, Fault: res.asEchoed().fault})
		}
	}
}

func hasEcho(results []result, e echo) bool {
	return slices.ContainsFunc(results, func(res result) bool { return res.echo == e })
}

// keepEchoes deals with markup that has been read, if it holds nothing but copies, and reports whether it does. Otherwise
// it puts a fault in the place of each sure one.
func (fs *fieldScanner) keepEchoes(results []result) bool {
	switch {
	case len(results) == 0:
		return false
	case hasEcho(results, noEcho):
		for i, res := range results {
			if res.echo == sureEcho {
				results[i] = res.asEchoed()
			}
		}
		return false
	case hasEcho(results, sureEcho):
		fs.quote()
		fs.s.reportEchoes(results)
	default:
		fs.park(results)
		fs.afterCall = true
	}
	return true
}

// quote takes all that has been read as text, with the markup that led up to it.
func (fs *fieldScanner) quote() {
	length := fs.c.Pos() - fs.start
	fs.c.MoveTo(fs.start)
	if len(fs.leadIn) > 0 {
		if !fs.thinking {
			fs.releaseParked()
		}
		fs.emit(fs.leadIn)
		fs.flow = held
	}
	fs.takeAsText(1)
	if length > 1 {
		fs.takeAsText(length - 1)
	}
}

// keepLeadIn copies the markup that has been read, which is about to be dropped but belongs to the call that follows:
// the <tool_calls> of <tool_calls><tool_call>. If that call is a copy, this is a part of it.
func (fs *fieldScanner) keepLeadIn() {
	const longest = 1 << 10
	from := fs.start
	if fs.holding() {
		from = fs.pending
	}
	if fs.s.options.History != nil && len(fs.leadIn)+fs.c.Pos()-from <= longest {
		fs.leadIn = append(fs.leadIn, fs.c.Bytes(from, fs.c.Pos())...)
	}
}
