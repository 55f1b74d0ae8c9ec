package responses

import (
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/translate"
)

// readItems reads an array of items: a request's input, or a stored input or output.
func (d *decoder) readItems(list *translate.Value) (items []item) {
	for entry := range list.Items() {
		switch read := d.readItem(entry.Need()); {
		case read.kind == assistantText:
			items = appendAssistant(items, translate.JoinText(read.parts))
		case read.kind != nothing, read.change != "":
			items = append(items, read)
		}
	}
	return items
}

func textItem(kind itemKind, text string) item {
	return item{kind: kind, parts: []translate.Part{{Text: text}}}
}

// typeOf returns an item's type, which a message and a reference may leave out.
func typeOf(entry *translate.Value) string {
	switch kind := entry.Get("type").Text(); {
	case kind != "":
		return kind
	case !entry.Get("role").Exists() && entry.Get("id").Exists():
		return "item_reference"
	}
	return "message"
}

func (d *decoder) readItem(entry *translate.Value) item {
	switch typeOf(entry) {
	case "message":
		return readMessage(entry)
	case "function_call":
		return readCall(entry, entry.Get("arguments").Text())
	case "custom_tool_call":
		return readCall(entry, customArguments(entry.Get("input").Text()))
	case "function_call_output", "custom_tool_call_output":
		return item{kind: result, callID: entry.Get("call_id").Need().Text(), parts: readParts(entry.Get("output"), true)}
	case searchItem, "tool_search_output":
		return readSearch(entry)
	case "additional_tools", "configuration_update":
		return item{change: entry.Raw()}
	case "current_time_reminder":
		return textItem(systemText, "The time is "+entry.Get("current_time").Need().Text()+".")
	case "compaction_trigger":
		entry.Fail("asks for a compaction, which needs a provider's own Responses route")
	case "reasoning":
		return readReasoning(entry)
	default: // such as a hosted tool's call, from a turn with a provider
		d.report("unknown_item_skipped")
	}
	return item{}
}

func readCall(entry *translate.Value, arguments string) item {
	name := flatName(entry.Get("namespace").Text(), entry.Get("name").Need().Text())
	return item{kind: call, callID: entry.Get("call_id").Need().Text(), name: name, arguments: arguments}
}

func readMessage(entry *translate.Value) item {
	role := entry.Get("role").Need()
	message := item{parts: readParts(entry.Get("content"), false)}
	switch role.Text() {
	case "user":
		message.kind = userText
	case "system", "developer":
		message.kind = systemText
	case "assistant":
		message.kind = assistantText
	default:
		role.Fail("must be user, assistant, system or developer")
	}
	return message
}

// appendAssistant adds an assistant's text, apart from the reasoning that pydantic-ai sends back in it: "<think>Hm.</think>".
func appendAssistant(items []item, text string) []item {
	if inner, opened := strings.CutPrefix(text, "<think>"); opened {
		if thought, rest, closed := strings.Cut(inner, "</think>"); closed {
			items, text = append(items, textItem(reasoningText, strings.TrimSpace(thought))), strings.TrimSpace(rest)
		}
	}
	if text == "" {
		return items
	}
	return append(items, textItem(assistantText, text))
}

// readReasoning takes the reasoning itself, or else its summary, which is where the proxy's own responses have it.
func readReasoning(entry *translate.Value) item {
	thought := item{kind: reasoningText}
	for _, field := range []string{"content", "summary"} {
		for part := range entry.Get(field).Items() {
			thought.parts = append(thought.parts, translate.Part{Text: part.Get("text").Text()})
		}
		if translate.JoinText(thought.parts) != "" {
			return thought
		}
	}
	return item{}
}

// readParts refuses a file, since to drop it would have the model answer about something that it never saw. In a tool's
// result, which the client cannot take back, a note stands for it.
func readParts(content *translate.Value, inResult bool) []translate.Part {
	if content.IsText() {
		return []translate.Part{{Text: content.Text()}}
	}
	if content.Exists() && !content.IsArray() {
		content.Fail("must be a string or an array of parts")
	}
	var parts []translate.Part
	for part := range content.Items() {
		kind, image := part.Get("type").Need(), part.Get("image_url")
		switch name := kind.Text(); {
		case name == "input_text", name == "output_text", name == "text":
			parts = append(parts, translate.Part{Text: part.Get("text").Text()})
		case name == "refusal":
			parts = append(parts, translate.Part{Text: part.Get("refusal").Text()})
		case name == "input_image" && (image.Exists() || !inResult):
			parts = append(parts, translate.Part{Image: image.Need().Text()})
		case inResult:
			parts = append(parts, translate.Part{Text: translate.LeftOut})
		default:
			kind.Fail("is %.40q, but only text and images can be sent to this backend", name)
		}
	}
	return parts
}
