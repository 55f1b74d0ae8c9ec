package diagnose

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/direct"
	"github.com/toolhoist/toolhoist/parsers"
)

func TestFamiliesNameOnlyRealDialects(t *testing.T) {
	for _, f := range families {
		for name := range strings.FieldsSeq(f.dialects) {
			if !slices.ContainsFunc(parsers.Dialects(), func(d parsers.Dialect) bool { return d.Name == name }) {
				t.Errorf("there is no dialect %q", name)
			}
		}
	}
}

func TestEveryDialectIsALeakUnderItsOwnName(t *testing.T) {
	for _, dialect := range parsers.Dialects() {
		request := chatRequest("", "", "", weatherTool, timeTool)
		r := &reply{RoundTrip: &direct.RoundTrip{Request: request}, content: dialect.Example}
		r.text = readMarkup(r, nil)
		got := delivery(weatherCheck, r)
		if got.fault != leaked || r.text.dialect != dialect.Name {
			t.Errorf("%s: %q in the dialect %q", dialect.Name, got.Detail, r.text.dialect)
		}
	}
}

func TestServerFixes(t *testing.T) {
	const vllm = "--enable-auto-tool-choice --tool-call-parser "
	leak, refusal := needs{parse: true}, needs{accept: true}
	for _, test := range []struct {
		kind           backend.Kind
		dialect, model string
		needs          needs
		want           []string
	}{
		{backend.VLLM, "hermes", "mine", leak, []string{vllm + "hermes"}},
		{backend.VLLM, "hermes", "mine", needs{parse: true, reasoning: true},
			[]string{vllm + "hermes", "--reasoning-parser deepseek_r1"}},
		{backend.VLLM, "hermes", "Qwen/Qwen3-8B", leak, []string{vllm + "hermes", "--reasoning-parser qwen3"}},
		{backend.VLLM, "", "Qwen/Qwen3-Coder-30B-A3B-Instruct", refusal, []string{vllm + "qwen3_coder"}},
		{backend.VLLM, "", "unheard-of", refusal, []string{vllm + "NAME"}},
		{backend.VLLM, "harmony", "qwen3", leak, []string{vllm + "openai", "--reasoning-parser openai_gptoss"}},
		{backend.VLLM, "gemma4", "functiongemma-270m-it", leak, []string{vllm + "functiongemma"}},
		{backend.VLLM, "json", "Salesforce/xLAM-2-1b-fc-r", leak, []string{vllm + "xlam"}},
		{backend.VLLM, "pythonic", "Llama-3.2-3B", leak, []string{vllm + "pythonic"}},
		{backend.VLLM, "", "Qwen3-8B", needs{reasoning: true}, []string{"--reasoning-parser qwen3"}},
		{backend.SGLang, "qwen-xml", "mine", leak, []string{"--tool-call-parser qwen3_coder"}},
		{backend.SGLang, "hermes", "Qwen3-8B", needs{parse: true, reasoning: true},
			[]string{"--tool-call-parser qwen", "--reasoning-parser auto"}},
		{backend.SGLang, "glm", "GLM-4.5", leak, []string{"--tool-call-parser glm"}},
		{backend.SGLang, "", "unheard-of", refusal, []string{"--tool-call-parser auto"}},
		{backend.LlamaSwap, "", "mine", refusal, []string{"--jinja"}},
		{backend.LlamaCpp, "", "Qwen3.5-0.8B.gguf", needs{render: true},
			[]string{"--jinja", "--chat-template-file models/templates/Qwen3.5-4B.jinja"}},
		{backend.Ollama, "", "qwen3:8b", needs{accept: true, modelReasons: true},
			[]string{"FROM qwen3:8b", "RENDERER qwen3-vl-thinking", "PARSER qwen3-thinking"}},
		{backend.Ollama, "", "qwen3:4b-instruct", refusal,
			[]string{"FROM qwen3:4b-instruct", "RENDERER qwen3-vl-instruct", "PARSER qwen3-vl-instruct"}},
		{backend.LlamaCpp, "", "mine", refusal, []string{"--jinja"}},
		{backend.LlamaCpp, "", "Qwen2.5-3B.gguf", needs{render: true},
			[]string{"--jinja", "--chat-template-file models/templates/Qwen-Qwen2.5-7B-Instruct.jinja"}},
		{backend.Ollama, "", "gemma4:e2b", refusal, []string{"FROM gemma4:e2b", "RENDERER gemma4", "PARSER gemma4"}},
		{backend.Ollama, "", "granite4", refusal, nil}, // a parser alone would leave the tools out of the prompt
	} {
		got := fixFor(test.kind, familyOf(test.dialect, test.model), test.model, test.needs)
		if diff := cmp.Diff(test.want, got.Lines); diff != "" {
			t.Errorf("%s, %q, %s (-want +got):\n%s", test.kind, test.dialect, test.model, diff)
		}
	}
}
