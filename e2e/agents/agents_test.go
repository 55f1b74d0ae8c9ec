//go:build e2e && clients

// Package agents_test has unmodified open-source agents finish a task through the proxy, on a scripted model that leaks its
// reasoning and its calls. .ci/install installs them from the lock files in this folder.
package agents_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func TestMain(m *testing.M) { rig.Main(m) }

const task = "Follow the notes, beginning with note-FIRST.txt, and tell me the word in the last."

func TestCodexOnResponses(t *testing.T) {
	h := newHunt(t, "exec_command", "cmd")
	args := []string{"exec", "--skip-git-repo-check", "--sandbox", "read-only", "--model", rig.ModelName}
	for _, setting := range []string{
		`model_provider="toolhoist"`,
		`model_providers.toolhoist={name="toolhoist",base_url="` + h.proxy + `/v1",wire_api="responses"}`,
		"check_for_update_on_startup=false", "analytics.enabled=false", "feedback.enabled=false", `otel.metrics_exporter="none"`,
	} {
		args = append(args, "--config", setting)
	}
	for _, feature := range []string{"apps", "plugins", "remote_plugin", "daemon_auto_start", "daemon_updates"} {
		args = append(args, "--disable", feature)
	}
	h.run(t, "responses", "codex", append(args, task))
}

func TestPiOnMessages(t *testing.T) {
	h := newHunt(t, "bash", "command")
	models := rig.WriteFile(t, "models.json", `{"providers": {"toolhoist": {"baseUrl": "`+h.proxy+`", `+
		`"api": "anthropic-messages", "apiKey": "unused", "models": [{"id": "`+rig.ModelName+`", "reasoning": true}]}}}`)
	h.run(t, "messages", "pi", []string{"--print", "--provider", "toolhoist", "--model", rig.ModelName, task},
		"PI_CODING_AGENT_DIR="+filepath.Dir(models), "PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1")
}

func TestMiniSWEAgentOnOllamasAPI(t *testing.T) {
	h := newHunt(t, "bash", "command")
	h.signOff = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
	h.run(
		t,
		"ollama",
		"mini",
		[]string{"--model", "ollama_chat/" + rig.ModelName, "--yolo", "--exit-immediately", "--task", task},
		"OLLAMA_API_BASE="+h.proxy,
		"MSWEA_CONFIGURED=1",
		"MSWEA_COST_TRACKING=ignore_errors",
		"MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT=1",
		"LITELLM_LOCAL_MODEL_COST_MAP=True",
		"HF_HUB_OFFLINE=1",
	)
}

// hunt is a folder of notes, each of which names the next, and a model that follows them. It knows only what the agent
// sends it, so it gets to the word only if every call is run and every result comes back.
type hunt struct {
	folder, word   string
	notes          []string
	tool, argument string // with which the agent runs a command
	signOff        string // a command with which the agent wants a task ended
	proxy          string
	server         *rig.Server

	mu   sync.Mutex
	last gjson.Result // the last request with tools
}

func newHunt(t *testing.T, tool, argument string) *hunt {
	t.Helper()
	h := &hunt{folder: t.TempDir(), word: "word-" + rand.Text(), tool: tool, argument: argument}
	h.notes = []string{"note-FIRST.txt", "note-" + rand.Text() + ".txt", "note-" + rand.Text() + ".txt"}
	for i, says := range []string{h.notes[1], h.notes[2], h.word} {
		if err := os.WriteFile(filepath.Join(h.folder, h.notes[i]), []byte(says+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	backend := httptest.NewServer(fake.Backend{Models: []string{rig.ModelName}, Respond: h.respond})
	t.Cleanup(backend.Close)
	h.server = rig.Proxy(t, backend.URL)
	h.proxy = h.server.URL
	return h
}

var clue = regexp.MustCompile(`note-\w+\.txt|word-\w+`)

func (h *hunt) respond(request gjson.Result) fake.Reply {
	if !request.Get("tools").Exists() { // a probe
		return fake.Reply{Content: "Hello."}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.last = request
	found := h.notes[0]
	if results := request.Get(`messages.#(role=="tool")#.content`).Array(); len(results) > 0 {
		found = clue.FindString(results[len(results)-1].Str)
	}
	switch {
	case strings.HasPrefix(found, "note-"):
		return fake.Reply{Content: "<think>Next is " + found + ".</think>Reading on." + h.call("cat "+found)}
	case found == "":
		return fake.Reply{Status: http.StatusBadRequest, Content: `{"error":"the scripted model finds no clue in the result"}`}
	}
	return fake.Reply{Content: "<think>That is all.</think>It is " + found + "." + h.call(h.signOff)}
}

func (h *hunt) call(command string) string {
	if command == "" {
		return ""
	}
	return fmt.Sprintf("\n<tool_call>\n{\"name\": %q, \"arguments\": {%q: %q}}\n</tool_call>", h.tool, h.argument, command)
}

// run gives an agent an empty home, and none of the developer's settings. Whatever it asks of another host fails the test.
func (h *hunt) run(t *testing.T, protocol, program string, args []string, env ...string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Fatalf("this test needs %s on the PATH. Install it: bash .ci/install FOLDER, which puts it in FOLDER/bin", program)
	}
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("%s asked for %s", program, r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer elsewhere.Close()
	agent := rig.Command(t, program, args...)
	agent.Dir = h.folder
	agent.Env = env
	agent.Env = append(agent.Env, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "DO_NOT_TRACK=1", "COLUMNS=200",
		"HTTP_PROXY="+elsewhere.URL, "HTTPS_PROXY="+elsewhere.URL, "NO_PROXY=127.0.0.1")
	result := rig.Run(t, agent)

	h.mu.Lock()
	defer h.mu.Unlock()
	if result.Code != 0 || !strings.Contains(result.Stdout, "It is "+h.word) || strings.Contains(result.Stdout, "<tool_call>") {
		t.Fatalf("exit code %d\n%s\n%s\nthe last message: %s",
			result.Code, result.Stdout, result.Stderr, h.last.Get("messages.@reverse.0").Raw)
	}
	if !strings.Contains(h.server.Log(t), `"message":"`+protocol+`"`) {
		t.Errorf("%s did not speak the protocol %q", program, protocol)
	}
	var got, want []string
	for _, turn := range h.last.Get(`messages.#(role=="assistant")#`).Array() {
		command := gjson.Get(turn.Get("tool_calls.0.function.arguments").Str, h.argument).Str
		got = append(got, turn.Get("reasoning_content").Str, strings.TrimSpace(turn.Get("content").Str), command)
	}
	for _, note := range h.notes {
		want = append(want, "Next is "+note+".", "Reading on.", "cat "+note)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the model's own turns in its last request (-want +got):\n%s", diff)
	}
}
