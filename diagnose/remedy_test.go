package diagnose

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/chat"
)

func TestARemedyIsSuggestedOnlyIfItWasSeenToWork(t *testing.T) {
	callsIf := func(sign string, evenOnAGreeting bool) func(gjson.Result) fake.Reply {
		return func(request gjson.Result) fake.Reply {
			aboutWeather := strings.Contains(request.Get("messages.@reverse.0.content").Str, "Tokyo")
			if strings.Contains(request.Raw, sign) && (aboutWeather || evenOnAGreeting) {
				return fake.Reply{Content: hermesCall, Tokens: []chat.Token{{Text: hermesCall}}}
			}
			return fake.Reply{Content: "It is sunny."}
		}
	}
	for name, test := range map[string]struct {
		respond func(gjson.Result) fake.Reply
		want    string
	}{
		"examples":             {callsIf("When a tool fits", false), "--examples auto"},
		"a follow-up":          {callsIf("json_schema", false), "--min-confidence 0.7 --follow-up all"},
		"a call on every turn": {callsIf("json_schema", true), ""},
		"never a call":         {saying("It is sunny."), ""},
	} {
		t.Run(name, func(t *testing.T) {
			report := reportOn(t, Options{URL: serve(t, startBackend(test.respond)), Quick: true})
			command := strings.Join(strings.Fields(strings.ReplaceAll(report.Get("remedy.serve_command").Str, `\`, "")), " ")
			if !strings.HasSuffix(command, test.want) || (command == "") != (test.want == "") ||
				report.Get("proxy_fixes").Bool() {
				t.Errorf("want a command that ends in %q, got %s", test.want, report.Raw)
			}
		})
	}
}
