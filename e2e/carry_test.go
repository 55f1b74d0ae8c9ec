//go:build e2e

package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// unaware is what the model says unless "drizzle" is in its prompt.
var unaware = rig.Script{Pieces: []string{"No", " idea."}}.Answering()

// answers reports whether the model has seen its cue. members are those of the request beside its model.
func answers(t *testing.T, url, members string) bool {
	t.Helper()
	body := `{"model":"` + rig.ModelName + `","stream":false,` + members + `}`
	got := readAll(t, open(t, http.MethodPost, url, []byte(body))) //nolint:bodyclose // readAll does
	if got.status != http.StatusOK {
		t.Fatalf("%s: status %d: %s", url, got.status, got.body)
	}
	return strings.Contains(got.body, rig.Answer)
}

func TestALateSystemMessageReachesTheModel(t *testing.T) {
	t.Parallel()
	firstOnly := strings.Replace(rig.ChatML, "in messages", "in messages if m.role != 'system' or m == messages[0]", 1)
	backend := rig.Llama(t, unaware.With(rig.WriteFile(t, "first.jinja", firstOnly)).Write(t))
	proxy := rig.Proxy(t, backend.URL)
	const history = `[{"role":"system","content":"Be brief."},{"role":"user","content":"Hi"},{"role":"assistant","content":"Yes?"},` +
		`{"role":"system","content":"Expect drizzle."},{"role":"user","content":"Weather?"}]`
	if answers(t, backend.URL+"/v1/chat/completions", `"messages":`+history) {
		t.Fatal("the template shows the message without the proxy")
	}
	for path, field := range map[string]string{
		"/v1/chat/completions": "messages", "/v1/responses": "input", "/v1/messages": "messages", "/api/chat": "messages",
	} {
		if !answers(t, proxy.URL+path, `"`+field+`":`+history) {
			t.Errorf("%s loses it", path)
		}
	}
}

func TestReasoningOfAToolLoopReachesTheModel(t *testing.T) {
	t.Parallel()
	withThoughts := rig.ListsTools + strings.Replace(rig.ChatML, "{{ m.content", "{{ m.reasoning_content or '' }}{{ m.content", 1)
	gguf := unaware.With(rig.WriteFile(t, "thoughts.jinja", withThoughts)).Write(t)
	onOllama := strings.Replace(rig.OllamaChatML, "{{ .Content }}", "{{ .Thinking }}{{ .Content }}", 1)
	const loop = `"max_tokens":64,"thinking":{"type":"enabled","budget_tokens":32},"top_k":5,"cache_salt":"a",` +
		`"messages":[{"role":"user","content":"Weather?"},{"role":"assistant","content":[` +
		`{"type":"thinking","thinking":"Maybe drizzle."},{"type":"tool_use","id":"a","name":"look","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"Clouds."}]}]`
	for name, backend := range map[string]*rig.Server{"llama-server": rig.Llama(t, gguf), "Ollama": rig.Ollama(t, gguf, onOllama)} {
		url := rig.Proxy(t, backend.URL, "--tools", "native").URL + "/v1/messages"
		if !answers(t, url, loop) || answers(t, url, strings.Replace(loop, "drizzle", "sun", 1)) {
			t.Errorf("%s: the answer does not follow the reasoning", name)
		}
	}
}

func TestOllamaKeepsItsTemperatureAndItsClientSeesTools(t *testing.T) {
	t.Parallel()
	// At this temperature the model writes noise, and at Ollama's default for /v1 its script.
	backend := rig.Ollama(
		t,
		unaware.Write(t),
		rig.OllamaChatML,
		"PARAMETER temperature 100000\nPARAMETER top_p 1\nPARAMETER seed 1",
	)
	proxy := rig.Proxy(t, backend.URL)
	const ask = `"max_tokens":8,"messages":[{"role":"user","content":"Any drizzle?"}]`
	if !answers(t, backend.URL+"/v1/chat/completions", ask) || !answers(t, proxy.URL+"/v1/messages", ask+`,"temperature":0`) {
		t.Error("the model does not keep to its script")
	}
	if answers(t, proxy.URL+"/v1/messages", ask) {
		t.Error("the Modelfile's temperature was overridden")
	}

	other := rig.Proxy(t, rig.Llama(t, unaware.Write(t), "--no-webui").URL)
	for _, server := range []*rig.Server{proxy, other} {
		show := rig.Command(t, "ollama", "show", rig.ModelName)
		show.Env = append(show.Env, "HOME="+t.TempDir(), "OLLAMA_HOST="+server.URL)
		if shown := rig.MustRun(t, show); !strings.Contains(shown, "tools") {
			t.Errorf("ollama show lacks the capability:\n%s", shown)
		}
	}
}
