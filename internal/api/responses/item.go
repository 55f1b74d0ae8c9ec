package responses

import "github.com/toolhoist/toolhoist/internal/api/translate"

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
