//go:build e2e

package e2e_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

type diagnosis struct {
	Code                      int
	Verdict, Backend, Dialect string
	ProxyFixes                bool
	Fix                       string // the server's flags or Modelfile lines
}

func diagnose(t *testing.T, server *rig.Server, flags ...string) (diagnosis, gjson.Result) {
	t.Helper()
	result := rig.Toolhoist(t, append([]string{"diagnose", server.URL, "--json"}, flags...)...)
	if !gjson.Valid(result.Stdout) {
		t.Fatalf("no report: exit %d\n%s", result.Code, result.Stderr)
	}
	report := gjson.Parse(result.Stdout)
	var fix []string
	for _, line := range report.Get("server_fix.lines").Array() {
		fix = append(fix, line.Str)
	}
	return diagnosis{
		result.Code, report.Get("verdict").Str, report.Get("backend").Str, report.Get("dialect").Str,
		report.Get("proxy_fixes").Bool(), strings.Join(fix, "; "),
	}, report
}

func TestDiagnoseVerdicts(t *testing.T) {
	llama := func(script rig.Script, template string, flags ...string) func(*testing.T) *rig.Server {
		script.Template = template
		return func(t *testing.T) *rig.Server { return rig.Llama(t, script.Write(t), flags...) }
	}
	ollama := func(script rig.Script, modelfile string) func(*testing.T) *rig.Server {
		return func(t *testing.T) *rig.Server { return rig.Ollama(t, script.Write(t), modelfile) }
	}
	narrator := rig.Script{Pieces: []string{"Let me", " check the", " weather."}}
	// It calls only when it is shown the tool, as a real model does.
	attentive := rig.Script{Pieces: narrator.Pieces, Cue: "get_weather", Otherwise: rig.Hermes.Pieces[4:]}
	misspelt := rig.Script{Pieces: []string{"Hi.", "<|tool_call>", `call:get_weather(location="Tokyo")`, "<tool_call|>"}}
	// Ollama takes tools for any template that mentions them.
	const dropsTools = "TEMPLATE \"\"\"{{ if .Tools }}{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}\n" +
		"{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n\"\"\""

	for name, test := range map[string]struct {
		start func(*testing.T) *rig.Server
		want  diagnosis
		says  string
	}{
		"llama leak": {llama(rig.Hermes, "chatml-tools", "--skip-chat-parsing"),
			diagnosis{1, "leak", "llama.cpp", "hermes", true, "--jinja; --reasoning-format deepseek"}, "--skip-chat-parsing"},
		"llama leak of a residue": {llama(rig.Gemma, "chatml"),
			diagnosis{1, "leak", "llama.cpp", "gemma4", true,
				"--jinja; --chat-template-file models/templates/google-gemma-4-31B-it.jinja"}, "call:get_weather{location:Tokyo}"},
		"llama tools_dropped": {llama(attentive, "chatml"),
			diagnosis{1, "tools_dropped", "llama.cpp", "", true, "--jinja; --chat-template-file TEMPLATE.jinja"}, "never sees"},
		"llama refused": {llama(attentive, "chatml", "--no-jinja"),
			diagnosis{1, "refused", "llama.cpp", "", true, "--jinja"}, "requires --jinja"},
		"llama no_call": {llama(narrator, "chatml-tools"),
			diagnosis{1, "no_call", "llama.cpp", "", false, ""}, "no proxy will help"},
		"ollama leak": {ollama(rig.QwenXML, rig.OllamaGemma),
			diagnosis{1, "leak", "ollama", "qwen-xml", true, "FROM scripted:latest; RENDERER qwen3-coder; PARSER qwen3-coder"},
			"<function=get_weather>"},
		"ollama leak past the right parser": {ollama(rig.QwenXML, rig.OllamaQwenCoder),
			diagnosis{1, "leak", "ollama", "qwen-xml", true, ""}, "already has"},
		"ollama tools_dropped": {ollama(attentive, dropsTools),
			diagnosis{1, "tools_dropped", "ollama", "", true, ""}, "{{ .Tools }}"},
		"ollama refused": {ollama(attentive, rig.OllamaChatML),
			diagnosis{1, "refused", "ollama", "", true, ""}, "{{ .Tools }}"},
		"ollama no_call": {ollama(narrator, rig.OllamaQwenCoder),
			diagnosis{1, "no_call", "ollama", "", false, ""}, "no proxy will help"},
		"ollama swallows the call": {ollama(misspelt, rig.OllamaGemma),
			diagnosis{1, "malformed", "ollama", "gemma4", false, ""}, "threw it away"},
	} {
		t.Run(name, func(t *testing.T) {
			got, report := diagnose(t, test.start(t))
			if diff := cmp.Diff(test.want, got); diff != "" || !strings.Contains(report.Raw, test.says) {
				t.Errorf("want %q in the report, and (-want +got):\n%s\n%s", test.says, diff, report)
			}
		})
	}
}

func TestDiagnoseHealthyLlama(t *testing.T) {
	// Short pieces, because one that both sets off the server's grammar and breaks it aborts the server.
	script := rig.Script{Template: "chatml-tools", Pieces: []string{
		"<tool_call>", "\n", `{"name": "`, "get_weather", `", "arguments": {`, `"location": "`, "To", "ky", "o", `"}}`,
		"\n</tool_call>",
	}}.Answering()
	got, report := diagnose(t, rig.Llama(t, script.Write(t)))
	if got.Code != 0 || got.Verdict != "ok" || got.Backend != "llama.cpp" {
		t.Errorf("got %+v\n%s", got, report)
	}
	// The server delivers a call that the token cap has cut, and the proxy does not.
	cut := report.Get(`checks.#(name=="cut_off").[raw.status,proxied.status]`).Raw
	if cut != `["fail","pass"]` {
		t.Errorf("cut_off: %s\n%s", cut, report)
	}
}

// The Modelfile lines that diagnose prints for a leak turn that leak into a healthy endpoint.
func TestDiagnoseOllamaFixWorks(t *testing.T) {
	const listsTools = "TEMPLATE \"\"\"{{ .Tools }}{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}" +
		"{{ range .ToolCalls }}<call>{{ .Function }}{{ end }}<|im_end|>\n{{ end }}<|im_start|>assistant\n\"\"\""
	for dialect, script := range map[string]rig.Script{"gemma4": rig.Gemma, "hermes": {Pieces: rig.Hermes.Pieces[4:]}} {
		t.Run(dialect, func(t *testing.T) {
			gguf := script.Write(t)
			before, report := diagnose(t, rig.Ollama(t, gguf, listsTools), "--quick")
			if before.Verdict != "leak" || before.Dialect != dialect {
				t.Fatalf("got %+v\n%s", before, report)
			}
			fixed := append([]string{listsTools}, strings.Split(before.Fix, "; ")[1:]...) // the rig writes its own FROM
			after, report := diagnose(t, rig.Ollama(t, gguf, fixed...), "--quick")
			if diff := cmp.Diff(diagnosis{Verdict: "ok", Backend: "ollama"}, after); diff != "" {
				t.Errorf("with %q (-want +got):\n%s\n%s", fixed, diff, report)
			}
		})
	}
}
