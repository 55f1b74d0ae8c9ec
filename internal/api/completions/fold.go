package completions

import (
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Folded gathers the events of a reply into one body.
type Folded struct {
	Head    chat.Head
	Choices []FoldedChoice
	Usage   string
	top     []byte
}

// FoldedChoice is one choice of a folded reply.
type FoldedChoice struct {
	Content, Reasoning []byte
	Calls              []*chat.ToolCall
	Reason             string
	Logprobs           GatheredLogprobs

	field         chat.ReasoningField
	choice, delta []byte
}

// Add takes one event. It is a chat.Emit that never fails.
func (f *Folded) Add(e *chat.Event) error {
	for len(f.Choices) <= e.Choice {
		f.Choices = append(f.Choices, FoldedChoice{})
	}
	c := &f.Choices[e.Choice]
	switch e.Kind {
	case chat.Start:
		f.Head = *e.Head
	case chat.Text:
		c.Content = append(c.Content, e.Text...)
	case chat.Thought:
		if len(c.Reasoning) == 0 {
			c.field = e.Field
		}
		c.Reasoning = append(c.Reasoning, e.Text...)
	case chat.Call:
		c.Calls = append(c.Calls, e.Call)
	case chat.Finish:
		c.Reason = e.Reason
	}
	if e.Usage != "" {
		f.Usage = e.Usage
	}
	if c.Logprobs.Add(&e.Extra) {
		rest := *e
		rest.Extra = WithoutLogprobs(&e.Extra)
		e = &rest
	}
	f.top = mergeMembers(f.top, e.Extra.Top)
	c.choice, c.delta = mergeMembers(c.choice, e.Extra.Choice), mergeMembers(c.delta, e.Extra.Delta)
	return nil
}

// appendJSON writes the reply as an unstreamed body.
func (f *Folded) appendJSON(b []byte, report *chat.Report) []byte {
	b = append(appendHead(b, &f.Head, "chat.completion"), `,"choices":[`...)
	for i := range f.Choices {
		if i > 0 {
			b = append(b, ',')
		}
		b = f.Choices[i].appendJSON(strconv.AppendInt(append(b, `{"index":`...), int64(i), 10))
	}
	b = append(appendUsage(append(b, ']'), f.Usage), f.top...)
	return append(AppendReport(b, report), "}\n"...)
}

func (c *FoldedChoice) appendJSON(b []byte) []byte {
	b = append(b, `,"message":{"role":"assistant","content":`...)
	if len(c.Content) == 0 && len(c.Calls) > 0 {
		b = append(b, "null"...)
	} else {
		b = gjson.AppendJSONString(b, chat.View(c.Content))
	}
	if len(c.Reasoning) > 0 {
		b = appendThought(append(b, ','), c.field, c.Reasoning)
	}
	if len(c.Calls) > 0 {
		b = append(b, `,"tool_calls":[`...)
		for _, call := range c.Calls {
			b = append(appendCall(append(b, '{'), call), "},"...)
		}
		b[len(b)-1] = ']'
	}
	b = gjson.AppendJSONString(append(append(b, c.delta...), `},"finish_reason":`...), c.Reason)
	return append(append(b, mergeMembers(c.choice, c.Logprobs.Extra().Choice)...), '}')
}
