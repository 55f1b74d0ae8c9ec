package completions

import (
	"cmp"
	"strings"
	"sync/atomic"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// An agent sends the same tools with every request, so its requests share one reading of them.
var (
	toolCache [32]atomic.Pointer[knownTools]
	toolsRead atomic.Uint64 // the next list takes the place of the oldest
)

const maxCachedTools = 1 << 20 // bytes of JSON

// knownTools is one reading of a list of tools. Requests share it, so it never changes.
type knownTools struct {
	list   string
	tools  []parsers.Tool
	strict []string
	set    *parsers.Toolset // nil if there are none
}

func (k *knownTools) giveTo(r *chat.Request) {
	r.Tools, r.StrictTools, r.Toolset = k.tools, k.strict, k.set
}

// cachedTools returns the list that a text begins with, or nil. Comparing is many times faster than finding the list's end.
func cachedTools(text string) *knownTools {
	for i := range toolCache {
		if known := toolCache[i].Load(); known != nil && strings.HasPrefix(text, known.list) {
			return known
		}
	}
	return nil
}

func readAndCacheTools(list string) (*knownTools, error) {
	keep := len(list) <= maxCachedTools
	if keep {
		list = strings.Clone(list) // or the cache would hold on to the whole conversation
	}
	known, err := readTools(list)
	if err != nil || len(known.tools) == 0 {
		return known, err
	}
	known.set = parsers.NewToolset(known.tools)
	if keep {
		toolCache[toolsRead.Add(1)%uint64(len(toolCache))].Store(known)
	}
	return known, nil
}

func readTools(list string) (*knownTools, error) {
	if !isArray(list) {
		return nil, chat.BadRequest(`"tools" must be an array`)
	}
	known := &knownTools{list: list}
	for index, entry := 0, items(list); entry.nextItem(); index++ {
		var tool parsers.Tool
		function := member(entry.value, "function")
		if !isObject(function) {
			function = entry.value
		}
		for m := members(function); m.nextMember(); {
			switch {
			case m.key == "name":
				tool.Name = Text(m.value)
			case m.key == "parameters" && isObject(m.value):
				tool.Parameters = chat.Bytes(m.value)
			}
		}
		if tool.Name != "" {
			known.tools = append(known.tools, tool)
			if member(function, "strict") == "true" {
				known.strict = append(known.strict, tool.Name)
			}
		} else if kind := Text(member(entry.value, "type")); kind == "" || kind == "function" { // others are the backend's affair
			return nil, chat.BadRequest(`"tools[%d]" has no "function.name"`, index)
		}
	}
	return known, nil
}

func readToolChoice(value string) chat.ToolChoice {
	if Text(member(value, "type")) != "allowed_tools" {
		name := Text(member(member(value, "function"), "name"))
		return chat.ToolChoice{None: Text(value) == "none", Required: Text(value) == "required" || name != "", Name: name}
	}
	allowed := cmp.Or(member(value, "allowed_tools"), value) // nested here, and flat as Responses has it
	choice := chat.ToolChoice{Required: Text(member(allowed, "mode")) == "required"}
	for entry := items(member(allowed, "tools")); entry.nextItem(); {
		if name := Text(member(cmp.Or(member(entry.value, "function"), entry.value), "name")); name != "" {
			choice.Allowed = append(choice.Allowed, name)
		}
	}
	if choice.Allowed == nil {
		return chat.ToolChoice{None: true}
	}
	return choice
}
