package completions

import (
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// An agent sends the same tools with every request, so its requests share one reading of them.
var (
	toolCache [32]atomic.Pointer[knownTools]
	toolSeed  = maphash.MakeSeed()
)

const maxCachedTools = 256 << 10 // bytes of JSON

type knownTools struct {
	list  string
	tools []parsers.Tool
	set   *parsers.Toolset // nil if there are none
}

func cachedTools(list string) ([]parsers.Tool, *parsers.Toolset, error) {
	slot := &toolCache[maphash.String(toolSeed, list)%uint64(len(toolCache))]
	if known := slot.Load(); known != nil && known.list == list {
		return known.tools, known.set, nil
	}
	keep := len(list) <= maxCachedTools
	if keep {
		list = strings.Clone(list) // or the cache would hold on to the whole conversation
	}
	tools, err := readTools(list)
	if err != nil || len(tools) == 0 {
		return nil, nil, err
	}
	known := &knownTools{list, tools, parsers.NewToolset(tools)}
	if keep {
		slot.Store(known)
	}
	return known.tools, known.set, nil
}

func readTools(list string) ([]parsers.Tool, error) {
	if !isArray(list) {
		return nil, chat.BadRequest(`"tools" must be an array`)
	}
	var tools []parsers.Tool
	for index, entry := 0, items(list); entry.nextItem(); index++ {
		var tool parsers.Tool
		function := member(entry.value, "function")
		if !isObject(function) {
			function = entry.value
		}
		for m := members(function); m.nextMember(); {
			switch {
			case m.key == "name":
				tool.Name = text(m.value)
			case m.key == "parameters" && isObject(m.value):
				tool.Parameters = chat.Bytes(m.value)
			}
		}
		if tool.Name != "" {
			tools = append(tools, tool)
		} else if kind := text(member(entry.value, "type")); kind == "" || kind == "function" { // others are the backend's affair
			return nil, chat.BadRequest(`"tools[%d]" has no "function.name"`, index)
		}
	}
	return tools, nil
}
