// Package toollist reads the lists of tools that users have: OpenAI's, Anthropic's, and MCP's.
package toollist

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Tool is a function, whichever API declared it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	ReadOnly    bool            `json:"-"` // MCP's readOnlyHint
}

// List is what a file holds.
type List struct {
	Tools []Tool
	// Request holds the other fields of the request that the tools stood in, if they did.
	Request map[string]json.RawMessage
	// Hosted names the types of tools that are no functions, such as web_search.
	Hosted []string
	// Partial says that an MCP server had a further page.
	Partial bool
}

var (
	// event matches the lines of a server-sent event, in which an MCP server may answer over HTTP, up to its data. A line
	// that begins with a colon is a comment.
	event      = regexp.MustCompile(`(?m)^(?:(?:event|id|retry|):.*|data:)`)
	fence      = regexp.MustCompile("(?m)^[ \t]*(?:```+|~~~+)[ \t]*\\w*[ \t]*$")
	beginsList = regexp.MustCompile(`^\s*([{[]|(event|id|retry|data|):)`)
	notNewline = regexp.MustCompile(`.+`)
)

// Resembles reports whether a text begins as one that Read takes, or has JSON in a Markdown fence.
func Resembles(text []byte) bool { return beginsList.Match(unfenced(text)) }

// unfenced blanks all that stands outside a text's fences, if it has any. The lines keep their numbers, and all end in \n.
func unfenced(text []byte) []byte {
	parts := fence.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), -1)
	for i := 0; i < len(parts) && len(parts) > 1; i += 2 {
		parts[i] = notNewline.ReplaceAllString(parts[i], "")
	}
	return []byte(strings.Join(parts, ""))
}

// Read takes a list of tools, one tool, a request with tools, or MCP's tools/list, bare or in its JSON-RPC reply.
// Several of these may follow each other, as the pages of a long list do.
func Read(text []byte) (List, error) {
	var list List
	if !utf8.Valid(text) {
		return list, errors.New("it is not UTF-8: save it in that encoding")
	}
	text = event.ReplaceAll(unfenced(text), nil)
	decoder, found := json.NewDecoder(bytes.NewReader(text)), false
	for {
		var value json.RawMessage
		err := decoder.Decode(&value)
		switch {
		case errors.Is(err, io.EOF) && found:
			return list, nil
		case errors.Is(err, io.EOF):
			return list, errors.New(`expected a list of tools, or a request with "tools"`)
		case err != nil:
			at := len(bytes.TrimSpace(text))
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				at = min(int(syntax.Offset), len(text))
			}
			return list, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(text[:at], []byte("\n")), err)
		}
		holdsTools, err := list.add(gjson.ParseBytes(value))
		if err != nil {
			return list, err
		}
		found = found || holdsTools
	}
}

// member finds a key in any spelling: inputSchema is also input_schema.
func member(object gjson.Result, names ...string) gjson.Result {
	for _, name := range names {
		for key, value := range object.ForEach {
			if strings.EqualFold(strings.NewReplacer("_", "", "-", "").Replace(key.Str), name) && value.Type != gjson.Null {
				return value
			}
		}
	}
	return gjson.Result{}
}

func (l *List) add(value gjson.Result) (holdsTools bool, err error) {
	tools := member(value, "tools", "functions")
	switch {
	case member(value, "jsonrpc").Exists() && member(value, "error").Exists():
		return false, fmt.Errorf("it is the MCP server's error, not its tools: %.200q", member(value, "error").Get("message"))
	case member(value, "result").IsObject() && !member(value, "name").Exists():
		return l.add(member(value, "result"))
	case member(value, "type").Str == "namespace":
		tools = value
	case tools.IsArray(), member(value, "messages").IsArray():
		l.Partial = member(value, "nextcursor").Str != ""
		err = json.Unmarshal([]byte(value.Raw), &l.Request)
		delete(l.Request, "tools")
	case value.IsArray(), member(value, "function", "name").Exists():
		tools = value
	default:
		return false, nil
	}
	for i, declared := range tools.Array() {
		if err := l.addTool(declared, ""); err != nil {
			return true, fmt.Errorf("tool %d %w", i+1, err)
		}
	}
	return true, err
}

// addTool names a member of a Responses namespace as the proxy does for the model: crm__find.
func (l *List) addTool(declared gjson.Result, prefix string) error {
	kind, function := strings.ToLower(member(declared, "type").Str), member(declared, "function")
	if !function.IsObject() {
		function = declared
	}
	schema := member(function, "parameters", "inputschema")
	t := Tool{
		Name: member(function, "name").Str, Description: member(function, "description").Str,
		ReadOnly: member(member(function, "annotations"), "readonlyhint").Bool(),
	}
	switch {
	case kind == "namespace" && t.Name != "":
		for i, inner := range member(declared, "tools").Array() {
			if err := l.addTool(inner, t.Name+"__"); err != nil {
				return fmt.Errorf("(%s): its tool %d %w", t.Name, i+1, err)
			}
		}
		return nil
	case kind != "" && kind != "function" && !schema.Exists():
		l.Hosted = append(l.Hosted, kind)
		return nil
	case t.Name == "":
		return errors.New("has no name")
	case schema.IsObject():
		t.Parameters = json.RawMessage(schema.Raw)
	case schema.Exists():
		return fmt.Errorf("(%s) has parameters that are no JSON schema", t.Name)
	}
	// A schema under another key must not pass for a tool that takes anything.
	for key, value := range function.ForEach {
		isSchema := value.Get("properties").IsObject() || key.Str == "properties"
		if t.Parameters == nil && isSchema && value.Raw != member(function, "outputschema").Raw {
			return fmt.Errorf("(%s) has its schema under %q: name that parameters, input_schema or inputSchema", t.Name, key.Str)
		}
	}
	t.Name = prefix + t.Name
	l.Tools = append(l.Tools, t)
	return nil
}

// Declarations returns the tools as Chat Completions declares them. It is not nil.
func (l List) Declarations() []json.RawMessage {
	declarations := make([]json.RawMessage, len(l.Tools))
	for i, t := range l.Tools {
		declarations[i], _ = json.Marshal(map[string]any{"type": "function", "function": t}) // its schema was read as JSON
	}
	return declarations
}

// Write prints the tools as a JSON list for Chat Completions.
func (l List) Write(out io.Writer) error {
	type declaration struct {
		Type     string `json:"type"`
		Function Tool   `json:"function"`
	}
	declarations := make([]declaration, len(l.Tools))
	for i, t := range l.Tools {
		declarations[i] = declaration{"function", t}
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(declarations)
}
