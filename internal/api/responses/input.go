package responses

import (
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/translate"
)

// readInput returns the items of the request's own input, with references resolved.
func (d *decoder) readInput() []item {
	input := d.root.Get("input")
	if input.IsText() {
		return []item{{kind: userText, parts: []translate.Part{{Text: input.Text()}}}}
	}
	if input.Exists() && !input.IsArray() {
		input.Fail("must be a string or an array of items")
	}
	var items []item
	for entry := range input.Items() {
		if read := d.readItem(entry.Need()); read.kind != nothing {
			items = append(items, read)
		}
	}
	return items
}

func (d *decoder) readItem(entry *translate.Value) item {
	kind := entry.Get("type").Text()
	if kind == "" && !entry.Get("role").Exists() && entry.Get("id").Exists() {
		kind = "item_reference"
	}
	switch kind {
	case "", "message":
		return readMessage(entry)
	case "function_call":
		return readCall(entry, entry.Get("arguments").Text())
	case "custom_tool_call":
		return readCall(entry, customArguments(entry.Get("input").Text()))
	case "function_call_output", "custom_tool_call_output":
		return item{kind: result, callID: entry.Get("call_id").Need().Text(), parts: readParts(entry.Get("output"))}
	case "item_reference":
		// To refuse an unknown one would break every saved chat for good after a restart.
		kept, found := d.store.item(d.caller, d.socket, entry.Get("id").Need().Text())
		if !found {
			d.report("unknown_reference_skipped")
		}
		return kept
	case "reasoning":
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
	message := item{parts: readParts(entry.Get("content"))}
	switch role.Text() {
	case "user":
		message.kind = userText
	case "system", "developer":
		message.kind = systemText
	case "assistant":
		text := withoutSummary(translate.JoinText(message.parts))
		if text != "" {
			message = item{kind: assistantText, parts: []translate.Part{{Text: text}}}
		}
	default:
		role.Fail("must be user, assistant, system or developer")
	}
	return message
}

// withoutSummary removes the reasoning that pydantic-ai sends back as an assistant's text: "<think>\nHm.\n</think>".
func withoutSummary(text string) string {
	if !strings.HasPrefix(text, "<think>") {
		return text
	}
	if _, rest, closed := strings.Cut(text, "</think>"); closed {
		return strings.TrimSpace(rest)
	}
	return text
}

func readParts(content *translate.Value) []translate.Part {
	if content.IsText() {
		return []translate.Part{{Text: content.Text()}}
	}
	if content.Exists() && !content.IsArray() {
		content.Fail("must be a string or an array of parts")
	}
	var parts []translate.Part
	for part := range content.Items() {
		kind := part.Get("type").Need()
		switch kind.Text() {
		case "input_text", "output_text", "text":
			parts = append(parts, translate.Part{Text: part.Get("text").Text()})
		case "refusal":
			parts = append(parts, translate.Part{Text: part.Get("refusal").Text()})
		case "input_image":
			parts = append(parts, translate.Part{Image: part.Get("image_url").Need().Text()})
		default: // to drop a file would have the model answer about something that it never saw
			kind.Fail("is %.40q, but only text and images can be sent to this backend", kind.Text())
		}
	}
	return parts
}
