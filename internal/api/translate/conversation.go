package translate

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// noResult answers a call that the history leaves open, as after an interruption. Strict backends refuse a gap.
const noResult = "No result was given."

// LeftOut stands for a part of a tool's result that cannot be translated. An error would end the conversation for good,
// since the client sends that result again with every turn.
const LeftOut = "[A file was left out here: the model reads only text and images.]"

// Part is a piece of a message: text, or else an image by its URL, which may be a data URL.
type Part struct{ Text, Image string }

// Conversation takes a history in the client's order, and writes it as the messages that every backend accepts.
// The same history always gives the same bytes, and a longer one the same ids, so that a backend's prefix cache holds.
type Conversation struct {
	messages []*message
	turn     *message // the assistant's, while more text and calls may join it
	taken    map[string]bool
	// The calls that may lack a result. Only those of the latest turn with calls are found by name or order.
	byID, byName map[string][]*call
	inOrder      []*call
}

// message is one message of Chat Completions, to which later parts of the same turn may still be added.
type message struct {
	role      string
	parts     []Part
	reasoning []Part
	calls     []*call
}

// call is an assistant's call in the history.
type call struct {
	id, name, arguments string
	hadID, answered     bool
	result              []Part
	turn                *message
}

// System adds instructions. Those that follow one another become one message.
func (c *Conversation) System(text string) {
	if text == "" {
		return
	}
	if last := len(c.messages) - 1; last >= 0 && c.messages[last].role == "system" {
		c.messages[last].parts = append(c.messages[last].parts, Part{Text: "\n\n" + text})
		return
	}
	c.add("system", Part{Text: text})
}

// User adds a user's message.
func (c *Conversation) User(parts ...Part) { c.add("user", parts...) }

// Assistant adds text to the assistant's turn, which lasts until anyone else speaks or a result comes.
func (c *Conversation) Assistant(text string) {
	turn := c.assistant()
	turn.parts = append(turn.parts, Part{Text: text})
}

// Reasoning adds to what the assistant thought in its turn. The chat template decides how much of that the model sees.
func (c *Conversation) Reasoning(text string) {
	if text != "" {
		turn := c.assistant()
		turn.reasoning = append(turn.reasoning, Part{Text: text})
	}
}

// Call adds a call to the assistant's turn. arguments is JSON text. An id that is empty, or was used before, is replaced.
func (c *Conversation) Call(id, name, arguments string) {
	turn := c.assistant()
	if c.taken == nil {
		c.taken, c.byID = map[string]bool{}, map[string][]*call{}
	}
	if len(turn.calls) == 0 {
		c.byName, c.inOrder = map[string][]*call{}, nil
	}
	added := &call{id: id, name: name, arguments: cmp.Or(arguments, "{}"), hadID: id != ""}
	for seed := uint64(len(c.taken)+1) << 32; added.id == "" || c.taken[added.id]; seed++ {
		added.id = chat.IDFrom(seed * 0x9E3779B97F4A7C15) // spreads neighbouring numbers over all the letters
	}
	c.taken[added.id] = true
	turn.calls = append(turn.calls, added)
	if id != "" {
		// A result belongs to the latest turn that used its id.
		if open := c.byID[id]; len(open) > 0 && open[0].turn != turn {
			c.byID[id] = nil
		}
		c.byID[id] = append(c.byID[id], added)
	}
	added.turn = turn
	c.byName[name], c.inOrder = append(c.byName[name], added), append(c.inOrder, added)
}

// Result adds a tool's result. Its call is found by id, else by name, else by order; either may be empty. A result whose
// call is gone, as from a trimmed history, becomes a user's message.
func (c *Conversation) Result(id, name string, parts ...Part) {
	c.turn = nil
	if found := c.openCall(id, name); found != nil {
		found.answered, found.result = true, parts
		return
	}
	c.User(labelledAsResult(parts)...)
}

// labelledAsResult keeps a result that has to go into a user's message from passing for the user's own words.
func labelledAsResult(parts []Part) []Part { return append([]Part{{Text: chat.ResultLabel}}, parts...) }

func (c *Conversation) openCall(id, name string) *call {
	if open := unanswered(c.byID[id]); len(open) > 0 {
		c.byID[id] = open
		return open[0]
	}
	c.inOrder = unanswered(c.inOrder)
	open := c.inOrder
	if named := unanswered(c.byName[name]); len(named) > 0 {
		c.byName[name], open = named, named
	}
	if len(open) == 0 || id != "" && open[0].hadID { // two ids that differ are no pair
		return nil
	}
	return open[0]
}

func unanswered(calls []*call) []*call {
	for len(calls) > 0 && calls[0].answered {
		calls = calls[1:]
	}
	return calls
}

// Empty reports whether nothing has been added.
func (c *Conversation) Empty() bool { return len(c.messages) == 0 }

func (c *Conversation) add(role string, parts ...Part) {
	c.messages, c.turn = append(c.messages, &message{role: role, parts: parts}), nil
}

func (c *Conversation) assistant() *message {
	if c.turn == nil {
		c.add("assistant")
		c.turn = c.messages[len(c.messages)-1]
	}
	return c.turn
}

// size is about that of the JSON.
func (c *Conversation) size() (n int) {
	add := func(parts []Part) {
		for _, part := range parts {
			n += len(part.Text) + len(part.Text)/16 + len(part.Image) + 64
		}
	}
	for _, m := range c.messages {
		add(m.parts)
		add(m.reasoning)
		for _, call := range m.calls {
			n += len(call.arguments)*5/4 + 192
			add(call.result)
		}
	}
	return n
}

func (c *Conversation) appendJSON(b []byte) []byte {
	b = append(b, '[')
	for _, m := range c.messages {
		b = appendContent(append(append(append(b, `{"role":"`...), m.role...), '"'), m.parts)
		if len(m.reasoning) > 0 {
			b = completions.AppendQuoted(append(b, `,"reasoning_content":`...), JoinText(m.reasoning))
		}
		if len(m.calls) == 0 {
			b = append(b, "},"...)
			continue
		}
		b = appendResults(append(appendCalls(b, m.calls), "},"...), m.calls)
	}
	return closeList(b)
}

func appendCalls(b []byte, calls []*call) []byte {
	b = append(b, `,"tool_calls":[`...)
	for _, call := range calls {
		b = completions.AppendQuoted(append(b, `{"id":`...), call.id)
		b = completions.AppendQuoted(append(b, `,"type":"function","function":{"name":`...), call.name)
		b = append(completions.AppendQuoted(append(b, `,"arguments":`...), call.arguments), "}},"...)
	}
	return closeList(b)
}

// appendResults keeps the order of the calls, since many templates show no ids. Only a user's message can hold images.
func appendResults(b []byte, calls []*call) []byte {
	var images []Part
	for _, call := range calls {
		text := noResult
		if call.answered {
			text = JoinText(call.result)
		}
		b = completions.AppendQuoted(append(b, `{"role":"tool","tool_call_id":`...), call.id)
		b = append(completions.AppendQuoted(append(b, `,"content":`...), text), "},"...)
		for _, part := range call.result {
			if part.Image != "" {
				images = append(images, part)
			}
		}
	}
	if len(images) == 0 {
		return b
	}
	return append(appendContent(append(b, `{"role":"user"`...), labelledAsResult(images)), "},"...)
}

func appendContent(b []byte, parts []Part) []byte {
	b = append(b, `,"content":`...)
	if !slices.ContainsFunc(parts, func(part Part) bool { return part.Image != "" }) {
		return completions.AppendQuoted(b, JoinText(parts))
	}
	b = append(b, '[')
	for _, part := range parts {
		switch {
		case part.Image != "":
			b = append(completions.AppendQuoted(append(b, `{"type":"image_url","image_url":{"url":`...), part.Image), "}},"...)
		case part.Text != "":
			b = append(completions.AppendQuoted(append(b, `{"type":"text","text":`...), part.Text), "},"...)
		}
	}
	return closeList(b)
}

// JoinText returns the text of the parts, with a line break wherever two would otherwise run together.
func JoinText(parts []Part) string {
	if len(parts) == 1 {
		return parts[0].Text
	}
	var joined strings.Builder
	for _, part := range parts {
		last, _ := utf8.DecodeLastRuneInString(joined.String())
		first, _ := utf8.DecodeRuneInString(part.Text)
		isSpaced := unicode.IsSpace(last) || unicode.IsSpace(first)
		if joined.Len() > 0 && part.Text != "" && !isSpaced {
			joined.WriteByte('\n')
		}
		joined.WriteString(part.Text)
	}
	return joined.String()
}

// closeList ends an array in which a comma follows each item.
func closeList(b []byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, ']')
}
