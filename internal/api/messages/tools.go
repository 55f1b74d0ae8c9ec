package messages

import (
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/translate"
)

// toolReader follows which tools the model has, from the request's list through the conversation's changes to it.
type toolReader struct {
	*translate.Toolbox
	dropped bool // a tool that only Anthropic could run
}

func (t *toolReader) readList(root *translate.Value) {
	hostedSearch := false
	for tool := range root.Get("tools").Items() {
		t.read(tool, tool.Get("defer_loading").Bool(false))
		hostedSearch = hostedSearch || strings.HasPrefix(tool.Get("type").Text(), "tool_search_tool")
	}
	if hostedSearch { // it was dropped, so nothing would load them
		t.LoadAll()
	}
	for range root.Get("mcp_servers").Items() {
		t.dropped = true
	}
}

// read leaves out a tool without a schema, which is Anthropic's own, such as web_search.
func (t *toolReader) read(tool *translate.Value, deferred bool) {
	schema := tool.Get("input_schema")
	if !schema.Exists() {
		t.dropped = true
		return
	}
	description := tool.Get("description").Text()
	for example := range tool.Get("input_examples").Items() {
		description += "\nAn example of its input: " + example.Object()
	}
	t.Offer(translate.Tool{
		Name: tool.Get("name").Need().Text(), Description: strings.TrimPrefix(description, "\n"),
		Parameters: schema.Object(), Strict: tool.Get("strict").Bool(false), Deferred: deferred,
	})
}

// readChanges goes through the blocks of a message or of a result.
func (t *toolReader) readChanges(content *translate.Value) {
	if !content.IsArray() {
		return
	}
	for block := range content.Items() {
		switch tool := block.Get("tool"); block.Get("type").Text() {
		case "tool_result":
			t.readChanges(block.Get("content"))
		case "compaction":
			t.readChanges(block.Get("tool_changes"))
		case "tool_reference":
			t.Load(block.Get("tool_name").Text())
		case "tool_addition":
			if definition := tool.Get("definition"); definition.Exists() {
				t.read(definition, false)
			} else if tool.Get("type").Text() == "tool_reference" {
				t.Load(tool.Get("name").Text())
			}
		case "tool_removal":
			if tool.Get("type").Text() == "tool_reference" {
				t.Withdraw(tool.Get("name").Text())
			}
		}
	}
}
