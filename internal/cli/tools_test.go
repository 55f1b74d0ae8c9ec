//go:build !slim

package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

const rover = "../../fixtures/ros/rover_msgs"

// writtenSuite runs bench --init, and returns the file.
func writtenSuite(t *testing.T, name string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if _, errs, code := runWithInput("", append([]string{"bench", "--init", path}, args...)...); code != 0 {
		t.Fatalf("%q: %s", args, errs)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestThePrintedListImportsAsItsSourcesDo(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "lamp"}, nil)
	server.AddTool(&mcp.Tool{Name: "blink", InputSchema: map[string]any{"type": "object"}}, nil)
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer web.Close()
	sources := []string{rover, "--mcp", web.URL, "--ros-path", rover + "/..", "--ros-optional", "z,speed"}
	out, errs, code := runWithInput("", append([]string{"tools"}, sources...)...)
	const want = `["back_up","dock_robot","follow_waypoints","navigate_to_pose","spin","undock_robot","wait","blink"]`
	if got := gjson.Get(out, `#(type=="function")#.function.name`).Raw; code != 0 || got != want {
		t.Fatalf("exit code %d with %s\n%s", code, got, errs)
	}
	list := filepath.Join(t.TempDir(), "tools.md")
	if err := os.WriteFile(list, []byte("```json\n"+out+"```\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	direct := writtenSuite(t, "s.yaml", append([]string{"--generate", "20", "--import"}, sources...)...)
	if direct != writtenSuite(t, "s.yaml", "--generate", "20", "--import", list) {
		t.Error("the suites differ")
	}
	if strings.Count(direct, "id: generated_") != 20 || strings.Count(direct, "tool: none") != 5 {
		t.Errorf("got:\n%s", direct)
	}
	if !strings.Contains(direct, "# They are plain sentences") {
		t.Error("the suite does not say that it had no writer")
	}
}

func TestTheNav2SuiteHasWhatToolsPrints(t *testing.T) {
	out, _, _ := runWithInput("", "tools", rover)
	suite := writtenSuite(t, "s.json", "--suite", "nav2")
	if got, want := gjson.Get(suite, "surfaces.0.tools|@ugly").Raw, gjson.Get(out, "#.function|@ugly").Raw; got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
	turns := gjson.Get(suite, "surfaces.#.scenarios.#.[id,half,user]").Array()
	if len(turns[0].Array()) != 32 || turns[0].Raw != turns[1].Raw {
		t.Errorf("the surfaces' turns differ:\n%s\n%s", turns[0].Raw, turns[1].Raw)
	}
}

func TestAWriterWordsTheSuite(t *testing.T) {
	backend := fake.Backend{Models: []string{"poet"}, Respond: func(request gjson.Result) fake.Reply {
		return fake.Reply{Content: "<think>Hm.</think>Dear rover! " + request.Get("messages|@reverse|0.content").Str}
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "another-servers") {
			t.Error("the writer got --backend-key")
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	suite := writtenSuite(t, "s.yaml", "--import", rover, "--generate", "12", "--writer", "poet", "--writer-backend", server.URL,
		"--backend-key", "another-servers")
	if strings.Count(suite, "Dear rover!") != 10 || strings.Contains(suite, "Hm.") ||
		!strings.Contains(suite, "# poet worded 10") {
		t.Errorf("got:\n%s", suite)
	}
}

func TestMistakesOfToolsAndGenerate(t *testing.T) {
	suite := filepath.Join(t.TempDir(), "s.yaml")
	for want, args := range map[string][]string{
		"name a source":           {"tools"},
		"no such file":            {"tools", "Gone.action"},
		"need --init":             {"bench", "--generate", "9"},
		"needs one set of tools":  {"bench", "--init", suite, "--generate", "9"},
		"cannot cover 7 tools":    {"bench", "--init", suite, "--import", rover, "--generate", "3"},
		"needs --writer-backend":  {"bench", "--init", suite, "--import", rover, "--generate", "9", "--writer", "m"},
		"goes with --generate":    {"bench", "--init", suite, "--import", rover, "--writer", "m"},
		"without .action or .srv": {"bench", "--init", suite, "--import", t.TempDir(), "--generate", "9"},
	} {
		out, errs, code := runWithInput("", args...)
		if _, err := os.Stat(suite); code != exitCannotRun || out != "" || !strings.Contains(errs, want) || err == nil {
			t.Errorf("%q: exit code %d with %q, want an error with %q and no file", args, code, errs, want)
		}
	}
}
