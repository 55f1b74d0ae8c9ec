// Package flat shows a model flat tools in place of nested ones, and gives its calls their own shape again. A small model
// that cannot write {"pose": {"pose": {"position": {"x": 1}}}} can often write {"x": 1}.
package flat

import (
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Mode is the setting.
type Mode string

// The modes. With any other, a request stays as it is.
const (
	// Lift puts the fields of each required object in its place.
	Lift Mode = "lift"
	// Trim also leaves out the optional objects, so that the model cannot set them.
	Trim Mode = "trim"
)

// Adds reports whether a mode does something to a tool that a milder one does not.
func (m Mode) Adds(parameters []byte) bool {
	p := &planner{root: gjson.ParseBytes(parameters), trims: m == Trim}
	return p.planTool() != nil && (p.trimmed || m == Lift)
}

// shapes holds those of the tools that were changed, by name.
type shapes map[string]shape

// Apply returns a request whose tools and earlier calls are flat, and whose Nest undoes that for a call.
func (m Mode) Apply(r *chat.Request) (*chat.Request, error) {
	if m != Lift && m != Trim {
		return r, nil
	}
	all := shapes{}
	tools := mapArray(r.Get("tools"), func(tool gjson.Result) string { return all.flattenTool(tool, m) })
	if len(all) == 0 {
		return r, nil
	}
	edited := r.Set("tools", tools)
	if len(r.CalledTools()) > 0 {
		edited = edited.Set("messages", mapArray(gjson.Parse(r.Messages), all.flattenCalls))
	}
	parsed, err := completions.ParseRequest(edited.Body)
	if err != nil {
		return nil, err
	}
	flat := *r // from here on the flat request counts as the client's, so that a repeated call is still seen to be one
	flat.Body, flat.Messages, flat.Tools, flat.Toolset = parsed.Body, parsed.Messages, parsed.Tools, parsed.Toolset
	flat.Nest = func(name, arguments string) string { return all.convert(name, arguments, shape.nest) }
	return &flat, nil
}

func (all shapes) flattenTool(tool gjson.Result, mode Mode) string {
	const path = "function.parameters"
	parameters := tool.Get(path)
	s := (&planner{root: parameters, trims: mode == Trim}).planTool()
	if s == nil {
		return tool.Raw
	}
	all[tool.Get("function.name").Str] = s
	flat := s.schema(parameters)
	if !strings.Contains(gjson.Get(flat, "properties").Raw, `"$ref"`) {
		flat, _ = sjson.Delete(flat, "$defs") // a plain key of an object can be deleted
		flat, _ = sjson.Delete(flat, "definitions")
	}
	return set(tool.Raw, path, flat)
}

func (all shapes) flattenCalls(message gjson.Result) string {
	calls := message.Get("tool_calls")
	if !calls.IsArray() {
		return message.Raw
	}
	return set(message.Raw, "tool_calls", mapArray(calls, func(call gjson.Result) string {
		name, arguments := call.Get("function.name").Str, call.Get("function.arguments").String()
		if all[name] == nil {
			return call.Raw
		}
		return set(call.Raw, "function.arguments", chat.Quote(all.convert(name, arguments, shape.flatten)))
	}))
}

func (all shapes) convert(name, arguments string, apply func(shape, gjson.Result) string) string {
	if value := gjson.Parse(arguments); all[name] != nil && value.IsObject() && gjson.Valid(arguments) {
		return apply(all[name], value)
	}
	return arguments
}

func mapArray(array gjson.Result, edit func(gjson.Result) string) string {
	var items []string
	for _, item := range array.Array() {
		items = append(items, edit(item))
	}
	return "[" + strings.Join(items, ",") + "]"
}
