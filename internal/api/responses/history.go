package responses

import (
	"container/list"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/toolhoist/toolhoist/internal/api/translate"
)

// itemKind is the part that an item plays in a conversation.
type itemKind uint8

const (
	nothing itemKind = iota // no part, though it may change the tools
	systemText
	userText
	assistantText
	call
	result
	reasoningText
)

// item is an item of input or output, as far as a backend needs it.
type item struct {
	kind                    itemKind
	id                      string // of an item of output
	parts                   []translate.Part
	callID, name, arguments string // name is the one that the backend knows
	change                  string // the item's JSON, if it changes the tools or the settings from here on
}

func (it *item) addTo(c *translate.Conversation) {
	switch it.kind {
	case systemText:
		c.System(translate.JoinText(it.parts))
	case userText:
		c.User(it.parts...)
	case assistantText:
		c.Assistant(translate.JoinText(it.parts))
	case reasoningText:
		c.Reasoning(translate.JoinText(it.parts))
	case call:
		c.Call(it.callID, it.name, it.arguments)
	case result:
		c.Result(it.callID, "", it.parts...)
	}
}

// sizeOf counts the bytes that items take in memory.
func sizeOf(items []item) (size int64) {
	for _, it := range items {
		size += int64(unsafe.Sizeof(it)) + int64(len(it.id)+len(it.callID)+len(it.name)+len(it.arguments)+len(it.change))
		for _, part := range it.parts {
			size += int64(unsafe.Sizeof(part)) + int64(len(part.Text)+len(part.Image))
		}
	}
	return size
}

// detached copies items out of the request or the buffers that their strings lie in, which they would keep in memory.
func detached(items []item) []item {
	items = slices.Clone(items)
	for i := range items {
		it := &items[i]
		it.callID, it.name, it.arguments = strings.Clone(it.callID), strings.Clone(it.name), strings.Clone(it.arguments)
		it.change, it.parts = strings.Clone(it.change), slices.Clone(it.parts)
		for j, part := range it.parts {
			it.parts[j] = translate.Part{Text: strings.Clone(part.Text), Image: strings.Clone(part.Image)}
		}
	}
	return items
}

// turn is one response with the input that it added. A conversation's turns share what came before them.
type turn struct {
	id            string
	caller        caller
	socket        *Socket // if set, the turn is kept for that socket alone
	parent        *turn
	input, output []item

	// These belong to the store.
	size  int64
	used  time.Time
	place *list.Element // nil unless it is stored
}

// About what a turn and each of its ids take in the store's own lists and maps.
const turnOverhead, idOverhead = 384, 96

func (t *turn) ownSize() int64 {
	return sizeOf(t.input) + sizeOf(t.output) + turnOverhead + idOverhead*int64(len(t.output))
}

// wholeSize counts the bytes of the turn and of all before it.
func (t *turn) wholeSize() int64 {
	size := t.ownSize()
	for at := t.parent; at != nil; at = at.parent {
		size += at.size
	}
	return size
}

// history returns the whole conversation up to the end of the turn's input.
func (t *turn) history() []item {
	if t.parent == nil {
		return t.input
	}
	var chain []*turn
	for at := t; at != nil; at = at.parent {
		chain = append(chain, at)
	}
	var items []item
	for _, at := range slices.Backward(chain) {
		if at.parent != nil {
			items = appendUnrepeated(items, at.parent.output, at.input)
		}
		items = append(items, at.input...)
	}
	return items
}

// appendUnrepeated adds a response's output, without what the next input repeats. LiveKit continues a response and
// also sends back its calls and its text, the latter only as far as it was spoken.
func appendUnrepeated(items, output, next []item) []item {
	if user := slices.IndexFunc(next, func(it item) bool { return it.kind == userText }); user >= 0 {
		next = next[:user]
	}
	written, sentBack := assistantWords(output), assistantWords(next)
	textRepeats := sentBack != "" && (strings.HasPrefix(written, sentBack) || strings.HasPrefix(sentBack, written))
	thoughtRepeats := slices.ContainsFunc(next, func(it item) bool { return it.kind == reasoningText })
	calls := map[string]bool{}
	for _, it := range next {
		if it.kind == call {
			calls[it.callID] = true
		}
	}
	for _, it := range output {
		isRepeatedText := it.kind == assistantText && textRepeats
		isRepeatedCall := it.kind == call && calls[it.callID]
		isRepeatedThought := it.kind == reasoningText && thoughtRepeats
		if !isRepeatedText && !isRepeatedCall && !isRepeatedThought {
			items = append(items, it)
		}
	}
	return items
}

// assistantWords is the assistant's text without its white space.
func assistantWords(items []item) string {
	var words strings.Builder
	for _, it := range items {
		if it.kind == assistantText {
			for word := range strings.FieldsSeq(translate.JoinText(it.parts)) {
				words.WriteString(word)
			}
		}
	}
	return words.String()
}
