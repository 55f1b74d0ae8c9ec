package completions

import (
	"strings"
	"unsafe"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// maxPattern bounds what each open stream keeps.
const maxPattern = 1 << 10

// tokenPattern is a chunk that held one piece of text and nothing else of note, with that text cut out. The chunks of a
// stream mostly differ in nothing else, so the next one can be read by comparing it, with no need to parse it.
type tokenPattern struct {
	frame []byte // the chunk without its text's JSON string
	gap   int    // where that stood

	kind   chat.Kind
	field  chat.ReasoningField
	choice int
	extra  chat.Extra // members that are all null, such as vLLM's "logprobs"
}

// match returns the JSON string that a chunk has in the pattern's gap, or "" if the chunk is of another form.
func (p *tokenPattern) match(chunk string) string {
	before, after := chat.View(p.frame[:p.gap]), chat.View(p.frame[p.gap:])
	hasFrame := len(chunk) > len(p.frame) && strings.HasPrefix(chunk, before) && strings.HasSuffix(chunk, after)
	if p.gap == 0 || !hasFrame {
		return ""
	}
	v := validator{text: chunk[len(before) : len(chunk)-len(after)]}
	if v.text[0] != '"' || !v.string() || v.at < len(v.text) {
		return ""
	}
	return v.text
}

// learnPattern makes the choice that has just been read the pattern, if it is a plain token and alone in its chunk.
func (d *decoder) learnPattern(chunk, choice string) {
	c, p := &d.current, &d.events.pattern
	isAlone := len(d.choices) == len(choice)+len("[]") && d.usage == "" && !d.extra.NonNull
	hasOneText := c.texts == 1 && c.content+c.reasoningContent+c.reasoning != ""
	isToken := hasOneText && (c.calls == "" || c.calls == null) && c.reason == ""
	isSmallChunk := !d.head.Whole && len(chunk) <= maxPattern
	if !isAlone || !isToken || !isSmallChunk {
		return
	}
	p.gap = offsetIn(chunk, c.token)
	p.frame = append(append(p.frame[:0], chunk[:p.gap]...), chunk[p.gap+len(c.token):]...)
	p.kind, p.field, p.choice = chat.Thought, chat.InReasoningContent, c.index
	switch {
	case c.content != "":
		p.kind = chat.Text
	case c.reasoning != "":
		p.field = chat.InReasoning
	}
	p.extra.Clear()
	p.extra.Top, p.extra.Choice = append(p.extra.Top, d.extra.Top...), append(p.extra.Choice, d.extra.Choice...)
	p.extra.Delta = append(p.extra.Delta, d.extra.Delta...)
}

// emitToken emits what frame would for a chunk that matches the pattern. token is its JSON string.
func (d *decoder) emitToken(token string) error {
	p := &d.events.pattern
	d.current.index = p.choice
	if !p.extra.Empty() {
		d.next(chat.Unknown).Extra = p.extra
		if err := d.emit(&d.event); err != nil {
			return err
		}
	}
	if token == `""` {
		return nil
	}
	e := d.next(p.kind)
	e.Text, e.Field = chat.Bytes(Text(token)), p.field
	return d.emit(e)
}

// offsetIn returns where a part of a text, sliced from it, begins.
func offsetIn(whole, part string) int {
	return int(uintptr(unsafe.Pointer(unsafe.StringData(part))) - uintptr(unsafe.Pointer(unsafe.StringData(whole))))
}
