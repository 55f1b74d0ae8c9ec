//go:build e2e

package diagnose

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend"
)

const listParsers = `
import json
from vllm.reasoning import ReasoningParserManager as reasoning
from vllm.tool_parsers import ToolParserManager as tools
print(json.dumps({"--tool-call-parser": tools.list_registered(), "--reasoning-parser": reasoning.list_registered()}))
`

func TestInstalledVLLMKnowsEveryParser(t *testing.T) {
	program, err := exec.LookPath("vllm")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		t.Fatalf("this test needs vllm on the PATH, as CONTRIBUTING.md describes: %v", err)
	}
	python := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(program), "python"), "-c", listParsers)
	python.Env, python.Stderr = append(python.Environ(), "VLLM_CONFIGURE_LOGGING=0"), t.Output()
	listed, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range families {
		words := strings.Fields(strings.Join(fixFor(backend.VLLM, f, "", needs{parse: f.vllm != "", reasoning: true}).Lines, " "))
		for i, flag := range words {
			isNamed := func(name gjson.Result) bool { return name.Str == words[i+1] }
			if strings.HasSuffix(flag, "-parser") && !slices.ContainsFunc(gjson.GetBytes(listed, flag).Array(), isNamed) {
				t.Errorf("%s: vLLM does not know %s %s", f.dialects, flag, words[i+1])
			}
		}
	}
}
