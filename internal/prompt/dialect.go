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

// BareKey matches the names that ExampleDialect writes as name=value. A call with any other has all its arguments in one
// object. It is both a regular expression and GBNF.
const BareKey = `[a-zA-Z0-9_$@.-]+`

// IsBareKey reports whether all of a name matches BareKey.
var IsBareKey = regexp.MustCompile(`^` + BareKey + `$`).MatchString

// exampleCall writes CALL go(to="hall", speed=2), or else CALL go({"to where": "hall"}).
func exampleCall(name, arguments string) string {
	var keywords []string
	for key, value := range gjson.Parse(arguments).ForEach {
		if !IsBareKey(key.Str) {
			keywords = []string{arguments}
			break
		}
		keywords = append(keywords, key.Str+"="+value.Raw)
	}
	return ExampleOpener + name + "(" + strings.Join(keywords, ", ") + ")"
}
