//go:build !slim

package cli

import (
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func TestAnImportedSuiteFailsEachBadReplyWithItsOwnCause(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"tools.json": `{"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "stop", "inputSchema": {"type": "object"}},
			{"name": "drive_to", "inputSchema": {"type": "object", "properties": {"room": {"type": "string"}}}},
			{"name": "set_light", "inputSchema": {"type": "object", "properties": {"brightness": {"type": "integer"}}}}]}}`,
		"said.csv": "user,tool,arguments\nWhoa!,stop,\nLights.,set_light,\nHello.,none,\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, errs, code := runWithInput("", "bench", "--import", "tools.json", "said.csv", "--init", "robot.yaml"); code != 0 {
		t.Fatal(errs)
	}
	call := func(name, arguments string) string {
		return `<tool_call>{"name": "` + name + `", "arguments": ` + arguments + `}</tool_call>`
	}
	good := map[string]string{"Whoa!": call("stop", "{}"), "Lights.": call("set_light", `{"brightness": 80}`), "Hello.": "Hi."}
	for _, c := range []struct {
		user, reply, causes string
		code                int
	}{
		{"Hello.", "Hello.", `{}`, 0},
		{"Whoa!", call("stop", "{}") + call("drive_to", `{"room": "hall"}`), `{"extra_call":1}`, 1},
		{"Lights.", call("set_light", `{"brightness": "very"}`), `{"misfit":1}`, 1},
		{"Hello.", "", `{"silence":1}`, 1},
	} {
		server := httptest.NewServer(fake.Backend{Models: []string{"m"}, Respond: func(request gjson.Result) fake.Reply {
			user := request.Get("messages.0.content").Str
			if strings.HasPrefix(user, c.user) {
				return fake.Reply{Content: c.reply}
			}
			return fake.Reply{Content: good[user]}
		}})
		out, errs, code := runWithInput("", "bench", "--backend", server.URL, "--suite", "robot.yaml", "--out=o", "--json")
		server.Close()
		if causes := gjson.Get(out, "models.0.proxied.causes|@ugly").Raw; code != c.code || causes != c.causes {
			t.Errorf("%q: exit code %d with the causes %s, want %d with %s\n%s", c.reply, code, causes, c.code, c.causes, errs)
		}
	}
	for want, args := range map[string][]string{
		"use --init SUITE --import FILE": {"--init", "copy.yaml", "--suite", "said.csv"},
		"--import needs --init":          {"--import", "said.csv"},
		"exists":                         {"--init", "robot.yaml", "--import", "tools.json"},
		"among BFCL's tasks only":        {"--init", "copy.yaml", "--import", "tools.json", "--sample", "3"},
	} {
		_, errs, code := runWithInput("", append([]string{"bench"}, args...)...)
		if _, err := os.Stat("copy.yaml"); code != exitCannotRun || !strings.Contains(errs, want) || err == nil {
			t.Errorf("%q: exit code %d with %q, want an error with %q and no file", args, code, errs, want)
		}
	}
}
