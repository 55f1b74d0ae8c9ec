package dialect

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
	"github.com/toolhoist/toolhoist/reasoning"
)

// Markers holds the markers of every dialect, reasoning style and turn.
var Markers = newTable().Table

// table is a table of markers while it is being filled.
type table struct{ *marker.Table }

// newTable adds the markers in an order that matters: of two kinds for one text, the later counts.
func newTable() table {
	t := table{&marker.Table{}}
	for _, tag := range plainTags {
		t.Add(tag, marker.PlainTag, marker.Anywhere)
	}
	for i := range rows {
		t.addDialect(&rows[i])
	}
	t.addStyles()
	t.addHarmony()
	t.addTurns()
	t.addQuotations()
	t.addCitations()
	t.addFamilies()
	t.Add("<|", marker.UnknownToken, marker.Anywhere)
	t.Add("<｜", marker.UnknownToken, marker.Anywhere)
	t.watchLayout()
	return t
}

// watchLayout notes the bytes that begin no marker, but may begin an unmarked call or change where the text stands.
func (t table) watchLayout() {
	for _, b := range []byte("\n`&{") {
		t.Watch(b, marker.Anywhere)
	}
	for _, b := range []byte(`"\{}[]`) {
		t.Watch(b, marker.InJSON)
	}
	for b := range 256 {
		t.Watch(byte(b), marker.AfterApostrophe)
		if b < utf8.RuneSelf && cursor.Letters[b] || cursor.Blanks[b] {
			t.Watch(byte(b), marker.AfterStop) // for unmarked calls, and for residues between sentences
		}
	}
}

// addCitations adds the tags of Cohere's models, which write a cited span as <co>in Leeds</co: 0:[1,2]>, or formerly as
// <co: 0>in Leeds</co: 0>. The tag that lists no sources has the start of the one that must follow it.
func (t table) addCitations() {
	t.Add("<co>", marker.CitationTag, marker.Anywhere).Close = "</co: "
	t.Add("<co: ", marker.CitationTag, marker.Anywhere)
	t.Add("</co: ", marker.CitationTag, marker.Anywhere)
}

func (t table) addHarmony() {
	addHeaders := func(start marker.HeaderStart, at marker.Place, texts ...string) {
		for _, text := range texts {
			t.Add(text, marker.MessageHeader, at).Header = start
		}
	}
	addHeaders(marker.StartsWithToken, marker.Anywhere, "<|start|>", "<|channel|>", "<|constrain|>", "<|message|>")
	addHeaders(marker.StartsWithRole, marker.AfterBoundary|marker.InResidue,
		"assistantanalysis", "assistantcommentary", "assistantfinal", "assistant to=")
	addHeaders(marker.StartsWithChannel, marker.ReplyStart, "analysis")
	addHeaders(marker.StartsWithRecipient, marker.LineStart, "commentary to=", "to=")
	t.Add(harmonyRow.close, marker.CallCloser, marker.Anywhere)
	t.Add("<|end|>", marker.TurnEnd, marker.Anywhere|marker.InFence).EndsMessage = true
}

func (t table) addDialect(d *row) {
	t.addOpener(d, d.open, d.at, marker.Opening{Close: d.close, Trust: d.trust})
	for _, other := range d.also {
		t.addOpener(d, other.open, d.at, marker.Opening{Close: other.close, Trust: d.trust})
	}
	for _, tag := range d.plain {
		t.addOpener(d, tag.open, d.at, marker.Opening{Close: tag.close, Trust: marker.Ambiguous})
	}
	t.addOpener(d, d.lead, 0, marker.Opening{Trust: marker.Ambiguous, InBody: true})
	t.addOpener(d, d.residue, d.residueAt, marker.Opening{Close: d.close, Trust: marker.OnlyOffered, InBody: true})
	for _, part := range d.parts {
		t.Add(part, marker.CallPart, marker.Anywhere)
	}
	if d.tagPrefix != "" {
		t.AddTagPrefix(d.tagPrefix)
	}
	if d.resultResidue.open != "" {
		t.Add(d.resultResidue.open, marker.ForeignTurn, marker.AfterCall).AfterName = d.resultResidue.close
	}
	if layout, ok := d.body.(body.Layout); ok {
		t.addTags(d, layout)
	}
}

// addOpener adds one meaning to an opener, and its closer to the markers unless that may be ordinary text.
func (t table) addOpener(d *row, text string, at marker.Place, o marker.Opening) {
	if text == "" {
		return
	}
	o.Format = d.format()
	m := t.Add(text, marker.CallOpener, cmp.Or(at, marker.UsualPlace(text)))
	m.Openings = append(m.Openings, o)
	ordinary := o.Close == body.CodeFence || o.Trust != marker.Certain && !o.InBody
	if o.Close == "" || ordinary {
		return
	}
	closer := t.Add(o.Close, marker.CallCloser, marker.Anywhere)
	if !o.InBody {
		closer.Closes = cmp.Or(closer.Closes, d.name)
	}
}

// addTags adds the tags within a tagged body, which are markup even where its opener is missing.
func (t table) addTags(d *row, l body.Layout) {
	head, trust := l.BareHead()
	t.addOpener(d, head, 0, marker.Opening{Close: l.CallClose(), Trust: trust, InBody: true})
	if glued := body.GluedHead(head); glued != head && trust != marker.Certain {
		t.addOpener(d, glued, 0, marker.Opening{Close: l.CallClose(), Trust: trust, InBody: true})
	}
	open := l.ArgumentOpen()
	if open != "" {
		m := t.Add(open, marker.ArgumentOpener, marker.Anywhere)
		m.Openings = append(m.Openings, marker.Opening{Format: d.format(), Close: d.close})
	}
	for _, part := range l.Parts() {
		t.Add(part, marker.CallPart, marker.Anywhere)
	}
}

func (t table) addStyles() {
	styles := reasoning.Styles()
	for i := range styles {
		style := &styles[i]
		opens, closes := marker.Anywhere, marker.Anywhere
		if style.Phrases {
			opens = marker.ReplyStart
		}
		if style.Phrases && marker.UsualPlace(style.Close) == marker.WordStart {
			closes = marker.InPhrases
		}
		t.Add(style.Open, marker.ThinkOpener, opens).Style = style
		t.Add(style.Close, marker.ThinkCloser, closes).Style = style
	}
}

func (t table) addTurns() {
	for _, text := range turnEnds {
		t.Add(text, marker.TurnEnd, marker.Anywhere|marker.InFence)
	}
	for _, text := range htmlTurnEnds {
		t.Add(text, marker.TurnEnd, marker.Anywhere|marker.InFence).AlsoHTML = true
	}
	for _, text := range resultOpeners {
		t.Add(text, marker.ForeignTurn, turnPlace(text)).OpensResult = true
	}
	for _, text := range userTurns {
		t.Add(text, marker.ForeignTurn, turnPlace(text))
	}
	for _, text := range turnResidues {
		t.Add(text, marker.ForeignTurn, marker.AfterCall)
	}
	for _, header := range roleHeaders {
		t.Add(header.open, marker.RoleHeader, marker.Anywhere).Close = header.close
	}
	for _, text := range thoughtMessages {
		t.Add(text, marker.ThoughtMessage, marker.Anywhere)
	}
	for _, text := range answerOpeners {
		t.Add(text, marker.AnswerOpener, marker.Anywhere)
	}
	for _, text := range messageClosers {
		t.Get(text).EndsMessage = true
	}
	for _, text := range strays {
		t.Add(text, marker.Stray, marker.Anywhere)
	}
	for _, text := range resultClosers {
		t.Add(text, marker.CallPart, marker.Anywhere)
	}
	for i := range frames {
		f := &frames[i]
		t.Add(f.Open, marker.AnswerFrame, f.At).Frame = f
		if f.Close != "" {
			t.Add(f.Close, marker.AnswerFrame, marker.Anywhere).Frame = f
		}
	}
}

func turnPlace(text string) marker.Place {
	if marker.UsualPlace(text) == marker.WordStart {
		return marker.LineStart
	}
	return marker.Anywhere
}

func (t table) addQuotations() {
	for _, marks := range quoteMarks {
		t.Add(marks.close, marker.QuoteMark, marker.InQuotes)
		opens := marker.InProse
		if marks.open == "'" {
			opens = marker.WordStart
		}
		t.Add(marks.open, marker.QuoteMark, opens).Close = marks.close
	}
	for _, name := range quotingElements {
		for _, tag := range []string{"<" + name + ">", "<" + name + " ", "</" + name + ">"} {
			t.Add(tag, marker.QuotingTag, marker.InProse)
		}
	}
}

// addFamilies gives an opener that has a row, such as <seed:tool_call>, the other bodies of its family too.
func (t table) addFamilies() {
	// DeepSeek's opener without its special characters is Step's or Kimi's.
	deepSeek := t.Get("<｜tool▁call▁begin｜>")
	for _, bar := range []string{"｜", "|"} {
		plainer := deepSeek.Respelled(strings.NewReplacer("▁", "_", "｜", bar).Replace)
		m := t.Get(plainer.Text)
		m.Openings = append(m.Openings, plainer.Openings...)
	}
	for _, d := range rows {
		for _, envelope := range append([]pair{{d.open, d.close}}, d.also...) {
			family := t.TakeRespelled(cursor.Over(envelope.open))
			if family.Is(marker.CallOpener) && !strings.Contains(envelope.open, "｜") && !strings.HasPrefix(envelope.open, "<|") {
				m := t.Get(envelope.open)
				m.Openings = append(m.Openings, family.Openings...)
			}
		}
	}
}
