package diagnose

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// demoAnswer is what a capable model would make of the built-in questions.
func demoAnswer(request gjson.Result) (prose string, calls []call) {
	last := request.Get("messages.@reverse.0")
	question := last.Get("content").Str
	weather := func(city string) call { return call{name: "get_weather", arguments: `{"location": "` + city + `"}`} }
	_, note, isNote := strings.Cut(question, "exact text: ")
	choice := request.Get("tool_choice")
	switch {
	case choice.IsObject() || choice.Str == "required":
		return "", []call{weather("Tokyo")}
	case last.Get("role").Str == "tool":
		return "It is 17 degrees in Tokyo, with light drizzle.", nil
	case isNote:
		return "", []call{{name: "save_note", arguments: fmt.Sprintf(`{"text": %q}`, note)}}
	case strings.Contains(question, guestName):
		return "", []call{{name: "book_table", arguments: `{"booking": {"name": "` + guestName + `", "seats": 2}}`}}
	case strings.Contains(question, "What time"):
		return "", []call{{name: "get_time", arguments: "{}"}}
	case strings.Contains(question, "Paris"):
		return "", []call{weather("Tokyo"), weather("Paris")}
	case strings.Contains(question, "weather") && !strings.Contains(question, "hello") && choice.Str != "none":
		return "", []call{weather("Tokyo")}
	}
	return "Hello!", nil
}

// demoBackend is such a model behind a server that parses nothing.
func demoBackend() fake.Backend {
	return fake.Backend{Models: []string{fake.DemoModel}, Respond: func(request gjson.Result) fake.Reply {
		text, calls := demoAnswer(request)
		if request.Get("chat_template_kwargs.enable_thinking").Type != gjson.False {
			text = "<think>Let me see what they need.</think>\n" + text
		}
		for _, call := range calls {
			text += fmt.Sprintf(`<tool_call>{"name": %q, "arguments": %s}</tool_call>`, call.name, call.arguments)
		}
		// The scripted backend counts four bytes as a token.
		limit := 4 * int(request.Get("max_tokens").Int())
		if limit > 0 && limit < len(text) {
			return fake.Reply{Content: strings.ToValidUTF8(text[:limit], ""), Finish: "length"}
		}
		return fake.Reply{Content: text}
	}}
}
