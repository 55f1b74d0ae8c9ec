package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A family is a line of models and the names under which each server knows its syntax. An empty name means that the
// server has none.
type family struct {
	models   string // a pattern for model names
	dialects string // the dialects that it writes, with spaces between
	marker   string // ends its calls, if not </tool_call>

	vllm, vllmReasoning string
	sglang              string // as of 1.0
	renderer, parser    string // Ollama's
	template            string // in llama.cpp's models/templates
}

// families has "qwen3-coder" before "qwen3" before "qwen": the first row that fits is taken.
// A row without a pattern is the choice for a dialect when the model's name says nothing.
var families = []family{
	{models: `gemma-?4`, dialects: "gemma4", marker: "<tool_call|>", vllm: "gemma4", vllmReasoning: "gemma4",
		sglang: "gemma4", renderer: "gemma4", parser: "gemma4", template: "google-gemma-4-31B-it"},
	{models: `function-?gemma`, dialects: "functiongemma gemma4", marker: "<end_function_call>",
		vllm: "functiongemma", renderer: "functiongemma", parser: "functiongemma"},
	{models: `gpt-?oss`, dialects: "harmony", vllm: "openai", vllmReasoning: "openai_gptoss", sglang: "gpt-oss",
		parser: "harmony", template: "openai-gpt-oss-120b"},
	{models: `r1-distill`, dialects: "deepseek-v3", vllm: "deepseek_v3", vllmReasoning: "deepseek_r1",
		template: "llama-cpp-deepseek-r1"},
	{models: `qwen-?3.*coder`, dialects: "qwen-xml", vllm: "qwen3_coder", sglang: "qwen3_coder",
		renderer: "qwen3-coder", parser: "qwen3-coder", template: "Qwen3-Coder"},
	{models: `qwen-?3\.[5-9]`, dialects: "qwen-xml", vllm: "qwen3_coder", vllmReasoning: "qwen3", sglang: "qwen3_coder",
		renderer: "qwen3.5", parser: "qwen3.5", template: "Qwen3.5-4B"},
	{models: `nemotron-?3`, dialects: "qwen-xml", vllm: "qwen3_coder", vllmReasoning: "nemotron_v3", sglang: "qwen3_coder",
		renderer: "nemotron-3-nano", parser: "nemotron-3-nano", template: "NVIDIA-Nemotron-3-Nano-30B-A3B-BF16"},
	{models: `qwq`, dialects: "hermes", vllm: "hermes", vllmReasoning: "deepseek_r1", sglang: "qwen",
		renderer: "qwen3-vl-thinking", parser: "qwen3-vl-thinking", template: "Qwen-QwQ-32B"},
	{models: `qwen-?3`, dialects: "hermes", vllm: "hermes", vllmReasoning: "qwen3", sglang: "qwen",
		renderer: "qwen3-vl-instruct", parser: "qwen3-vl-instruct", template: "Qwen-Qwen3-0.6B"},
	{models: `qwen|hermes`, dialects: "hermes", vllm: "hermes", sglang: "qwen",
		renderer: "qwen3-vl-instruct", parser: "qwen3-vl-instruct", template: "Qwen-Qwen2.5-7B-Instruct"},
	{models: `granite-?4`, dialects: "hermes", vllm: "granite4", sglang: "qwen", parser: "qwen3-vl-instruct",
		template: "ibm-granite-granite-4.0"},
	{models: `granite`, dialects: "granite3 json", vllm: "granite", template: "ibm-granite-granite-3.3-2B-Instruct"},
	{models: `phi-?4`, dialects: "phi4", vllm: "phi4_mini_json"},
	{models: `deepseek-?v4\.1`, dialects: "dsml-spaced dsml-stripped",
		vllm: "deepseek_v41", vllmReasoning: "deepseek_v41", sglang: "deepseekv41"},
	{models: `deepseek-?v4`, dialects: "dsml invoke", vllm: "deepseek_v4", vllmReasoning: "deepseek_v4",
		sglang: "deepseekv4"},
	{models: `deepseek-?v3\.2`, dialects: "dsml invoke", vllm: "deepseek_v32", vllmReasoning: "deepseek_v3",
		sglang: "deepseekv32", template: "deepseek-ai-DeepSeek-V3.2"},
	{models: `deepseek-?v3\.1`, dialects: "deepseek-v3.1", vllm: "deepseek_v31", vllmReasoning: "deepseek_v3",
		sglang: "deepseekv31", renderer: "deepseek3.1", parser: "deepseek3", template: "deepseek-ai-DeepSeek-V3.1"},
	{models: `cogito`, dialects: "deepseek-v3", vllm: "deepseek_v3", renderer: "cogito", parser: "cogito"},
	{models: `deepseek-?v3`, dialects: "deepseek-v3", vllm: "deepseek_v3", sglang: "deepseekv3"},
	{models: `glm-?4\.[56]`, dialects: "glm", vllm: "glm45", vllmReasoning: "glm45", sglang: "glm", template: "GLM-4.6"},
	{models: `laguna`, dialects: "laguna glm", vllm: "poolside_v1", vllmReasoning: "poolside_v1", sglang: "poolside_v1",
		renderer: "laguna", parser: "laguna"},
	{models: `glm`, dialects: "glm", vllm: "glm47", vllmReasoning: "glm47", sglang: "glm47",
		renderer: "glm-4.7", parser: "glm-4.7", template: "GLM-4.7-Flash"},
	{models: `kimi-?k3`, dialects: "kimi-k3", vllm: "kimi_k3", vllmReasoning: "kimi_k3", sglang: "kimi_k3"},
	{models: `kimi-?k2`, dialects: "kimi-k2", marker: "<|tool_call_end|>", vllm: "kimi_k2", vllmReasoning: "kimi_k2",
		sglang: "kimi_k2", template: "moonshotai-Kimi-K2"},
	{models: `minimax-?m3`, dialects: "minimax-m3", vllm: "minimax_m3", vllmReasoning: "minimax_m3", sglang: "minimax-m3"},
	{models: `minimax-?m2`, dialects: "minimax-m2", marker: "</invoke>", vllm: "minimax_m2", vllmReasoning: "minimax_m2",
		sglang: "minimax-m2", template: "MiniMax-M2"},
	{models: `xlam|hammer`, dialects: "json", vllm: "xlam"},
	{models: `llama-?4`, dialects: "llama4 pythonic", vllm: "llama4_pythonic", sglang: "pythonic"},
	{models: `llama-?3`, dialects: "llama3 json", vllm: "llama3_json", sglang: "llama3",
		template: "meta-llama-Llama-3.1-8B-Instruct"},
	{models: `ministral|devstral|small-?3\.2`, dialects: "mistral-args", marker: "[TOOL_CALLS]", vllm: "mistral",
		sglang: "mistral", parser: "ministral", template: "Mistral-Small-3.2-24B-Instruct-2506"},
	{models: `mistral`, dialects: "mistral json", marker: "[TOOL_CALLS]", vllm: "mistral", sglang: "mistral",
		template: "mistralai-Mistral-Nemo-Instruct-2407"},
	{models: `lfm-?2`, dialects: "lfm2 pythonic", marker: "<|tool_call_end|>", vllm: "lfm2", sglang: "lfm2",
		renderer: "lfm2", parser: "lfm2", template: "LFM2-8B-A1B"},
	{models: `olmo-?3`, dialects: "olmo3", marker: "</function_calls>", vllm: "olmo3", renderer: "olmo3", parser: "olmo3"},
	{models: `seed-?oss`, dialects: "seed-oss", vllm: "seed_oss", vllmReasoning: "seed_oss",
		template: "ByteDance-Seed-OSS"},
	{models: `command-?(r7b|a)`, dialects: "cohere", vllm: "cohere_command3",
		template: "CohereForAI-c4ai-command-r7b-12-2024-tool_use"},
	{models: `a13b`, dialects: "tool-calls", vllm: "hunyuan_a13b", vllmReasoning: "hunyuan_a13b"},
	{models: `apertus`, dialects: "apertus", vllm: "apertus", sglang: "apertus2509", template: "Apertus-8B-Instruct"},

	// Several families write these, so a renderer or a template of one could be wrong for the model.
	{dialects: "hermes", vllm: "hermes", sglang: "qwen", parser: "qwen3-vl-instruct"},
	{dialects: "json", vllm: "llama3_json", sglang: "llama3"},
	{dialects: "pythonic", vllm: "pythonic", sglang: "pythonic"},
	{dialects: "invoke"},
	{dialects: "tool-calls"},
	{dialects: "glm", vllm: "glm47", vllmReasoning: "glm47", sglang: "glm47", parser: "glm-4.7"},
	{dialects: "deepseek-v3", vllm: "deepseek_v3", sglang: "deepseekv3"},

	{dialects: "granite-20b", vllm: "granite-20b-fc"},
	{dialects: "hunyuan3 hunyuan3-suffixed", vllm: "hy_v3", vllmReasoning: "hy_v3", sglang: "hunyuan"},
	{dialects: "step3", vllm: "step3", vllmReasoning: "step3", sglang: "step3"},
	{dialects: "glimmer", vllm: "muse_glimmer", vllmReasoning: "muse_glimmer", sglang: "muse"},
	{dialects: "minicpm", vllm: "minicpm5", sglang: "minicpm5"},
	{dialects: "internlm", vllm: "internlm", sglang: "interns1"},
	{dialects: "longcat", vllm: "longcat"},
	{dialects: "gigachat", vllm: "gigachat3", sglang: "gigachat3", template: "GigaChat3-10B-A1.8B"},
	{dialects: "inkling", vllm: "inkling", vllmReasoning: "inkling", sglang: "inkling"},
	{dialects: "nemotron", template: "NVIDIA-Nemotron-Nano-v2"},
	{dialects: "functionary", template: "meetkai-functionary-medium-v3.2"},
	{dialects: "command-r", template: "CohereForAI-c4ai-command-r-plus-tool_use"},
}

func (f family) writes(dialect string) bool {
	return slices.Contains(strings.Fields(f.dialects), dialect)
}

func (f family) closingMarker() string { return cmp.Or(f.marker, "</tool_call>") }

// familyOf goes by the dialect, if one was seen, and else by the model's name. The zero family is the unknown one.
func familyOf(dialect, model string) family {
	var first, general family
	for _, f := range families {
		named := f.models != "" && regexp.MustCompile("(?i)"+f.models).MatchString(model)
		switch {
		case named && (dialect == "" || f.writes(dialect)):
			return f
		case f.writes(dialect) && f.models == "":
			general = f
		case f.writes(dialect):
			first = cmp.Or(first, f)
		}
	}
	return cmp.Or(general, first)
}
