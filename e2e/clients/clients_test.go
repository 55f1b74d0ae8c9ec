//go:build e2e && clients

// Package clients_test runs the Python clients in this folder. They need the packages in requirements.txt.
package clients_test

import (
	"encoding/json"
	"testing"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestPythonClients(t *testing.T) {
	const findPackages = "import importlib.metadata as m; m.version('livekit-plugins-openai'); m.version('pipecat-ai')"
	found := rig.Run(t, rig.Command(t, "python3", "-c", "import pytest; "+findPackages))
	if found.Code != 0 {
		t.Fatalf("this test needs Python packages: pip install -r e2e/clients/requirements.txt\n%s", found.Stderr)
	}

	leak := func(name, markup, prose string, script rig.Script, flags ...string) map[string]string {
		backend := rig.Llama(t, script.Answering().Write(t), flags...)
		return map[string]string{
			"name": name, "markup": markup, "prose": prose, "answer": rig.Answer,
			"raw": backend.URL + "/v1", "proxied": rig.Proxy(t, backend.URL).URL + "/v1",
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
	t.Log(rig.MustRun(t, pytest))
}
