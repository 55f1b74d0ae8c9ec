package responses

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// customParameters makes a function of a custom tool, which takes free text.
const customParameters = `{"type":"object","properties":{"input":{"type":"string",` +
	`"description":"The tool's whole input, as plain text."}},"required":["input"]}`

// maxNamespace bounds what is repeated in the name of each member.
const maxNamespace = 128

// toolset is what the reply needs to know of the request's tools.
type toolset struct {
	origins map[string]origin // by the function's name on the backend
	echo    []string          // the JSON of each tool that was kept
	choice  string            // JSON
}

// origin is a tool as the client knows it.
type origin struct {
	namespace, name string
	callType        string // the type of the item that calls it; empty for a function
}

func (o origin) isSearch() bool { return o.callType == searchItem }

func flatName(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "__" + name
}

func customArguments(input string) string { return `{"input":` + chat.Quote(input) + `}` }

// customInput is the reverse of customArguments. A model may give the one argument a name of its own, as in
// {"patch": "..."}. Any other arguments go to the tool as they are, so that it can say what is wrong with them.
func customInput(arguments string) string {
	members := gjson.Parse(arguments).Map()
	for name, value := range members {
		if value.Type == gjson.String && (name == "input" || len(members) == 1) {
			return value.Str
		}
	}
	return arguments
}

func (d *decoder) readTools() {
	d.tools.origins = map[string]origin{}
	for tool := range d.root.Get("tools").Items() {
		if d.readTool(tool, false) {
			d.tools.echo = append(d.tools.echo, tool.Object())
		}
	}
	if !d.tools.origins[searchName].isSearch() { // nothing could load a deferred tool
		d.request.LoadAll()
	}
}

// readTool offers a tool or the members of a namespace, and reports whether any was kept. A late tool is one that an item
// of the input brings, and so is no longer deferred.
func (d *decoder) readTool(tool *translate.Value, late bool) (kept bool) {
	if tool.Get("type").Text() != "namespace" {
		return d.readMember(tool, "", late)
	}
	namespace := tool.Get("name").Need().Text()
	if len(namespace) > maxNamespace {
		tool.Get("name").Fail("must be at most %d bytes long", maxNamespace)
	}
	for member := range tool.Get("tools").Items() {
		kept = d.readMember(member, namespace, late) || kept
	}
	return kept
}

func (d *decoder) readMember(tool *translate.Value, namespace string, late bool) (kept bool) {
	from := origin{namespace: namespace, name: tool.Get("name").Text()}
	function := translate.Tool{Description: tool.Get("description").Text()}
	switch kind := tool.Get("type").Need().Text(); {
	case kind == "function":
		function.Parameters, function.Strict = tool.Get("parameters").Object(), tool.Get("strict").Bool(false)
	case kind == "custom":
		from.callType, function.Parameters = customItem, customParameters
		function.Description = strings.TrimSpace(function.Description + describeGrammar(tool.Get("format")))
	case kind == searchName && tool.Get("execution").Text() == "client":
		from.name, from.callType, function.Parameters = searchName, searchItem, tool.Get("parameters").Object()
	default:
		d.report("hosted_tools_dropped")
		return false
	}
	if from.name == "" {
		tool.Get("name").Need()
	}
	function.Name, function.Deferred = flatName(namespace, from.name), !late && tool.Get("defer_loading").Bool(false)
	if other, taken := d.tools.origins[function.Name]; taken && other != from {
		tool.Get("name").Fail("gives a second tool the name %.80q", function.Name)
	}
	d.tools.origins[function.Name] = from
	d.request.Offer(function)
	return true
}

func describeGrammar(format *translate.Value) string {
	definition := format.Get("definition").Text()
	if definition == "" {
		return ""
	}
	return "\n\nThe input must match this grammar (" + cmp.Or(format.Get("syntax").Text(), "lark") + "):\n" + definition
}

func (d *decoder) readToolChoice() {
	choice := d.root.Get("tool_choice")
	d.tools.choice = `"auto"`
	if !choice.IsObject() {
		d.readMode(choice)
		d.tools.choice = cmp.Or(choice.Raw(), d.tools.choice)
		return
	}
	switch choice.Get("type").Need().Text() {
	case "function", "custom":
		d.request.ToolChoice.Name = d.chosen(choice)
	case "allowed_tools":
		d.readMode(choice.Get("mode"))
		d.keepAllowed(choice.Get("tools"))
	default: // a hosted tool, which was dropped
		return
	}
	d.tools.choice = choice.Object()
}

func (d *decoder) readMode(mode *translate.Value) {
	switch mode.Text() {
	case "", "auto":
	case "none":
		d.request.ToolChoice.None = true
	case "required":
		d.request.ToolChoice.Required = true
	default:
		mode.Fail("must be auto, none or required")
	}
}

// chosen returns the backend's name for the tool that a choice names. The choice may leave out its namespace.
func (d *decoder) chosen(choice *translate.Value) string {
	name := choice.Get("name").Need()
	flat := flatName(choice.Get("namespace").Text(), name.Text())
	if _, offered := d.tools.origins[flat]; offered {
		return flat
	}
	for _, tool := range d.request.Tools {
		if d.tools.origins[tool.Name].name == flat {
			return tool.Name
		}
	}
	name.Fail(`is %.80q, which is not among "tools"`, flat)
	return ""
}

func (d *decoder) keepAllowed(list *translate.Value) {
	allowed := map[origin]bool{} // with a name, a namespace, or both
	for tool := range list.Items() {
		name := tool.Get("name").Text()
		if tool.Get("type").Text() == searchName {
			name = searchName
		}
		if tool.Get("type").Text() == "namespace" {
			allowed[origin{namespace: name}] = name != ""
		} else {
			allowed[origin{namespace: tool.Get("namespace").Text(), name: name}] = name != ""
		}
	}
	d.request.Tools = slices.DeleteFunc(d.request.Tools, func(tool translate.Tool) bool {
		from := d.tools.origins[tool.Name]
		from.callType = ""
		return !allowed[from] && !allowed[origin{name: from.name}] && !allowed[origin{namespace: from.namespace}]
	})
}
