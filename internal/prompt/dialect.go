package prompt

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Dialect is the one that WithTools asks for, and in which a plain history shows the model's earlier calls.
const Dialect = "hermes"

func hermesCall(name, arguments string) string {
	return "<tool_call>\n" + `{"name": ` + chat.Quote(name) + `, "arguments": ` + arguments + "}\n</tool_call>"
}

// ExampleDialect is the one that WithExamples shows, and ExampleOpener begins a call in it.
const (
	ExampleDialect = "call-line"
	ExampleOpener  = "CALL "
)

// Keyword matches the names that an argument can have in ExampleDialect. A call with any other has them all in one object.
const Keyword = `[a-zA-Z0-9_$@.-]+`

// IsKeyword reports whether all of a name matches Keyword.
var IsKeyword = regexp.MustCompile(`^` + Keyword + `$`).MatchString

// exampleCall writes CALL go(to="hall", speed=2), or else CALL go({"to where": "hall"}).
func exampleCall(name, arguments string) string {
	var keywords []string
	for key, value := range gjson.Parse(arguments).ForEach {
		if !IsKeyword(key.Str) {
			keywords = []string{arguments}
			break
		}
		keywords = append(keywords, key.Str+"="+value.Raw)
	}
	return ExampleOpener + name + "(" + strings.Join(keywords, ", ") + ")"
}
