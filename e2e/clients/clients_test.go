//go:build e2e && clients

// Package clients_test runs the Python clients in this folder. They need the packages in requirements.txt.
package clients_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestPythonClients(t *testing.T) {
	const findPackages = "import importlib.metadata as m\n" +
		"[m.version(line.split('==')[0].split('[')[0]) for line in open('requirements.txt')]"
	found := rig.Run(t, rig.Command(t, "python3", "-c", findPackages))
	if found.Code != 0 {
		t.Fatalf("this test needs Python packages: pip install -r e2e/clients/requirements.txt\n%s", found.Stderr)
	}

	leak := func(name, markup, prose string, script rig.Script, flags ...string) map[string]string {
		backend := rig.Llama(t, script.Answering().Write(t), flags...)
		recording := filepath.Join(t.TempDir(), "recording.jsonl")
		return map[string]string{
			"name": name, "markup": markup, "prose": prose, "answer": rig.Answer, "recording": recording,
			"raw": backend.URL + "/v1", "proxied": rig.Proxy(t, backend.URL, "--record", recording).URL + "/v1",
		}
	}
	leaks, err := json.Marshal([]map[string]string{
		leak("hermes", "<tool_call>", "One moment.", rig.Hermes.With("chatml-tools"), "--skip-chat-parsing"),
		leak("gemma", "call:get_weather{location:Tokyo}", "", rig.Gemma),
	})
	if err != nil {
		t.Fatal(err)
	}
	pytest := rig.Command(t, "python3", "-B", "-m", "pytest", "--verbose", "--tb=short", "-p", "no:cacheprovider", ".")
	pytest.Env = append(pytest.Env, "E2E_LEAKS="+string(leaks))
	// Nothing is to leave the machine, whatever the developer's own settings are.
	pytest.Env = append(pytest.Env, "OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false", "LANGSMITH_TRACING_V2=false",
		"LANGCHAIN_TRACING_V2=false", "OTEL_SDK_DISABLED=true", "DO_NOT_TRACK=1", "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1")
	t.Log(rig.MustRun(t, pytest))
}
