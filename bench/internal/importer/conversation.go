package importer

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

func roleOf(message gjson.Result) string {
	role := message.Get("role").Str
	if role == "developer" {
		return task.System
	}
	return role
}

// textOf reads content that is a string or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var parts []string
	for _, part := range content.Get("#.text").Array() {
		parts = append(parts, part.Str)
	}
	return strings.Join(parts, "\n")
}

// splitPersona takes the system messages that open a conversation.
func splitPersona(messages []gjson.Result) (persona []string, rest []gjson.Result) {
	for len(messages) > 0 && roleOf(messages[0]) == task.System {
		persona, messages = append(persona, textOf(messages[0].Get("content"))), messages[1:]
	}
	return persona, messages
}

// personaOf finds the system prompt of a request, in Chat Completions, Messages or Responses.
func personaOf(request map[string]json.RawMessage) string {
	persona, _ := splitPersona(gjson.ParseBytes(request["messages"]).Array())
	for _, key := range []string{"system", "instructions"} {
		if value, given := request[key]; given {
			persona = append(persona, textOf(gjson.ParseBytes(value)))
		}
	}
	return strings.Join(persona, "\n\n")
}

// readConversation returns a scenario's history, and what its user says last: nothing, if it ends with a tool's result.
func readConversation(messages []gjson.Result) (history *yaml.Node, user string, err error) {
	_, messages = splitPersona(messages)
	hasMedia := func(message gjson.Result) bool { return message.Get(`content.#(type!="text")`).Exists() }
	switch {
	case len(messages) == 0:
		return nil, "", skipped("without a user's turn")
	case slices.ContainsFunc(messages, hasMedia):
		return nil, "", skipped("with images, sound or files")
	}
	last := messages[len(messages)-1]
	if roleOf(last) == task.User {
		user, messages = strings.TrimSpace(textOf(last.Get("content"))), messages[:len(messages)-1]
	}
	if user == "" && roleOf(last) != task.ToolResult {
		return nil, "", skipped("that end with neither a user's words nor a tool's result")
	}
	history = sequence()
	for len(messages) > 0 {
		message, results := messages[0], messages[1:]
		end := slices.IndexFunc(results, func(m gjson.Result) bool { return roleOf(m) != task.ToolResult })
		if end >= 0 {
			results = results[:end]
		}
		messages = messages[1+len(results):]
		role, content, calls := roleOf(message), textOf(message.Get("content")), message.Get("tool_calls").Array()
		if len(calls) != len(results) || !slices.Contains([]string{task.System, task.User, task.Assistant}, role) {
			return nil, "", skipped("whose calls and results do not pair up")
		}
		turn := newMapping()
		if content != "" || len(calls) == 0 {
			turn.set(role, text(content))
		}
		history.Content = append(history.Content, turn.set("calls", pastCalls(calls, results)).Node)
	}
	return history, user, nil
}

// pastCalls pairs calls with their results by id, or else by position.
func pastCalls(calls, results []gjson.Result) *yaml.Node {
	nodes, results := sequence(), slices.Clone(results)
	for _, call := range calls {
		answers := func(result gjson.Result) bool { return result.Get("tool_call_id").Str == call.Get("id").Str }
		at := max(slices.IndexFunc(results, answers), 0)
		node := newMapping().setText("tool", call.Get("function.name").Str).
			set("arguments", objectNode(call.Get("function.arguments").String())).
			set("result", text(textOf(results[at].Get("content"))))
		nodes.Content, results = append(nodes.Content, node.Node), slices.Delete(results, at, at+1)
	}
	return nodes
}
