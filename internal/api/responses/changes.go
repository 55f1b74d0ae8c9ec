package responses

import (
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// searchName is the type of the tool that loads deferred ones, and the name of its function on the backend.
const searchName = "tool_search"

// readSearch reads a search for tools, or what it found. One that a provider ran is no call of the conversation, but the
// tools that it found stay loaded.
func readSearch(entry *translate.Value) item {
	callID := entry.Get("call_id").Text()
	byClient := callID != "" && entry.Get("execution").Text() != "server"
	if entry.Get("type").Text() == searchItem {
		if !byClient {
			return item{}
		}
		return item{kind: call, callID: callID, name: searchName, arguments: entry.Get("arguments").Object()}
	}
	found := item{change: entry.Raw()}
	if !byClient {
		return found
	}
	found.kind, found.callID = result, callID
	for tool := range entry.Get("tools").Items() {
		name := tool.Get("name").Text()
		if tool.Get("type").Text() != "namespace" {
			found.parts = append(found.parts, translate.Loaded(name))
			continue
		}
		for member := range tool.Get("tools").Items() {
			flat := flatName(name[:min(len(name), maxNamespace)], member.Get("name").Text()) // a longer one is refused later
			found.parts = append(found.parts, translate.Loaded(flat))
		}
	}
	if len(found.parts) == 0 {
		found.parts = []translate.Part{{Text: "No tool was found."}}
	}
	return found
}

// applyChange takes the tools or settings from the JSON of an item, which may be that of an earlier request.
func (d *decoder) applyChange(change string) error {
	if change == "" {
		return nil
	}
	entry, err := translate.Parse(chat.Bytes(change))
	if err != nil {
		return err
	}
	kind := entry.Get("type").Text()
	if kind == "configuration_update" {
		d.readEffort(entry.Get("reasoning"))
		for _, name := range []string{"tools", "text"} {
			if field := entry.Get(name); field.Exists() {
				field.Fail("cannot be translated; change the request's own field")
			}
		}
	} else {
		for tool := range entry.Get("tools").Items() {
			d.readTool(tool, true)
		}
	}
	if err := entry.Err(); err != nil {
		return chat.BadRequest(`in the %s of "input", %v`, kind, err)
	}
	return nil
}
