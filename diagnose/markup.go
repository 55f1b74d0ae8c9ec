package diagnose

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/parsers"
)

// markup is what a reply's text holds beside prose.
type markup struct {
	calls       []call
	dialect     string
	repairs     []string // what the first call needed
	inReasoning bool     // the calls end the reasoning field
	halfCall    bool     // a call begins that cannot be read

	thought            bool // the text holds reasoning
	reasoningInContent bool // content holds a reasoning block, even an empty one
	preopened          bool // content closes a block that the prompt opened

	stray     string // a marker that belongs to none of the above
	namesTool bool
}

var (
	quoted = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	// marker does not rely on the parser, so that it also finds what the parser, and with it the proxy, would miss.
	// It matches <|im_end|>, <tool_call|>, [TOOL_CALLS] and </function>, but not <b> or [NOTE].
	marker = regexp.MustCompile(`<[|｜][^<>\s]*>|<[^<>\s]*[|｜]>|\[/?[A-Z]+_[A-Z_]+\]|` +
		`(?i)</?[\w:]*(?:tool|function|invoke|think|_turn|eos)\w*(?:[= ][^<>\n]*)?>`)
)

func readMarkup(r *reply, syntax *parsers.Syntax) (found markup) {
	var tools []parsers.Tool
	for _, tool := range gjson.GetBytes(r.Request, "tools.#.function").Array() {
		name := tool.Get("name").Str
		tools = append(tools, parsers.Tool{Name: name, Parameters: []byte(tool.Get("parameters").Raw)})
		found.namesTool = found.namesTool || strings.Contains(r.content, name)
	}
	end := parsers.Stopped
	if r.cut() {
		end = parsers.Cut
	}
	options := parsers.Options{Tools: parsers.NewToolset(tools), Syntax: syntax}
	summary := parsers.Parse(options, r.reasoning, r.content, end, func(e parsers.Event) { found.take(e, r) })
	found.preopened = summary.Preopened
	openedInContent := summary.SelfOpened && r.reasoning == "" // even "<think></think>", which gives no event
	found.reasoningInContent = found.reasoningInContent || summary.Preopened || openedInContent
	if !found.reasoningInContent {
		found.stray = marker.FindString(quoted.ReplaceAllString(r.content, ""))
	}
	return found
}

func (m *markup) take(e parsers.Event, r *reply) {
	switch e.Kind {
	case parsers.Thought:
		m.thought = m.thought || len(bytes.TrimSpace(e.Text)) > 0
		m.reasoningInContent = m.reasoningInContent || e.Field == parsers.Content
	case parsers.Called:
		inField := e.Call.Origin == parsers.InReasoning && r.reasoning != ""
		if inField && len(r.calls) > 0 {
			return // a draft of the call that was delivered
		}
		if m.calls == nil {
			m.dialect, m.repairs, m.inReasoning = e.Call.Dialect, e.Call.Repairs, inField
		}
		m.calls = append(m.calls, call{name: e.Call.Name, arguments: e.Call.Arguments})
	case parsers.Dropped:
		if r.content != "" {
			m.halfCall, m.dialect = true, cmp.Or(m.dialect, e.Fault.Dialect)
		}
	}
}
