package diagnose

import (
	"cmp"
	"strings"

	"github.com/toolhoist/toolhoist/internal/backend"
)

// serverFix is a change to the server that should remove the fault. diagnose cannot try it.
type serverFix struct {
	Advice string   `json:"advice"`
	Lines  []string `json:"lines,omitempty"` // flags, or lines of a Modelfile
}

// needs says what a server has to be made to do.
type needs struct {
	accept    bool // take a request with tools
	render    bool // show the tools to the model
	parse     bool // read its calls
	reasoning bool // separate its reasoning
	schema    bool // make a grammar of the tools' schemas
	stream    bool // take tools in a stream

	modelReasons bool   // whether or not the server separated that
	parserInUse  string // Ollama's
}

func (n needs) calls() bool { return n.accept || n.render || n.parse }

func fixFor(kind backend.Kind, f family, model string, n needs) *serverFix {
	switch {
	case n.schema:
		return &serverFix{Advice: "It can make no grammar of a tool's schema. In the tools, " +
			"put each \"pattern\" between ^ and $, remove a large \"maxLength\" or \"maxItems\", and check each " +
			"\"type\" and \"$ref\"."}
	case n.stream:
		return &serverFix{Advice: "This version takes tools only in a request that is not streamed. Upgrade it."}
	case !n.calls() && !n.reasoning:
		return nil
	}
	switch kind {
	case backend.LlamaCpp:
		return llamaFix(f, n)
	case backend.LlamaSwap:
		fix := llamaFix(f, n)
		fix.Advice = "Change this model's cmd in llama-swap's configuration. If that runs llama-server: " + fix.Advice
		return fix
	case backend.Ollama:
		return ollamaFix(f, model, n)
	case backend.VLLM:
		return vllmFix(f, n)
	case backend.SGLang:
		return sglangFix(f, n)
	}
	if f.vllm == "" {
		return &serverFix{Advice: "Give the server a chat template that lists tools, and switch on its tool-call and " +
			"reasoning parsers for this model."}
	}
	fix := vllmFix(f, n)
	fix.Advice = "This server was not recognised. Look for its parser settings; on vLLM they would be:"
	return fix
}

func llamaFix(f family, n needs) *serverFix {
	fix, flags := &serverFix{}, []string{"--jinja"}
	template := "--chat-template-file TEMPLATE.jinja"
	source := " Look for one of this model's that has, and save it as TEMPLATE.jinja."
	if f.template != "" {
		template = "--chat-template-file models/templates/" + f.template + ".jinja"
		source = " One that has is in llama.cpp's sources."
	}
	switch {
	case n.accept:
		fix.Advice = "Restart llama-server without --no-jinja, and with:"
	case n.render:
		fix.Advice, flags = "The chat template has no tools."+source+" Restart llama-server with:", append(flags, template)
	case n.parse && f.template != "":
		fix.Advice = "If llama-server runs with --skip-chat-parsing, remove that. If not, its template asks for another " +
			"syntax than the model writes: restart it with this one from llama.cpp's sources:"
		flags = append(flags, template)
	default:
		fix.Advice = "Restart llama-server with the model's own chat template, without --skip-chat-parsing, and with:"
	}
	if n.reasoning {
		flags = append(flags, "--reasoning-format deepseek")
	}
	fix.Lines = flags
	return fix
}

func ollamaFix(f family, model string, n needs) *serverFix {
	const template = "a TEMPLATE that uses {{ .Tools }} and {{ .ToolCalls }}"
	// The parser for Hermes calls leaves <think> in the text. The one that takes it would take any other model's answer.
	canThink := f.parser == "qwen3-vl-instruct" && n.modelReasons
	if canThink {
		f.parser = "qwen3-thinking"
		f.renderer = strings.Replace(f.renderer, "-instruct", "-thinking", 1)
	}
	hasRightParser := f.parser != "" && f.parser == n.parserInUse
	needsRenderer := n.accept || n.render
	switch {
	case !n.calls() && !canThink:
		return &serverFix{Advice: "Ollama separates reasoning only for a model whose Modelfile has a thinking PARSER, or " +
			"a TEMPLATE that puts {{ .Thinking }} between the model's tags."}
	case hasRightParser && !needsRenderer:
		return &serverFix{Advice: "The Modelfile already has the right line, \"PARSER " + f.parser + "\", and that parser " +
			"misses what the model writes. Only a newer Ollama can change that."}
	case f.parser == "", f.renderer == "" && needsRenderer:
		return &serverFix{Advice: "Ollama has no built-in RENDERER and PARSER that are known to fit this model. Its " +
			"Modelfile needs " + template + " in the model's own syntax; or pull a model that is tagged \"tools\"."}
	}
	fix := &serverFix{Advice: "Save this as Modelfile, run \"ollama create NAME\" and use that model:"}
	fix.Lines = []string{"FROM " + model}
	if f.renderer != "" {
		fix.Lines = append(fix.Lines, "RENDERER "+f.renderer)
	}
	fix.Lines = append(fix.Lines, "PARSER "+f.parser)
	return fix
}

func vllmFix(f family, n needs) *serverFix {
	fix := &serverFix{Advice: "Restart vLLM with:"}
	if n.calls() {
		fix.Lines = []string{"--enable-auto-tool-choice --tool-call-parser " + cmp.Or(f.vllm, "NAME")}
		if f.vllm == "" {
			fix.Advice = "No parser is known to fit this model; \"vllm serve --help=tool-call-parser\" lists the names. " +
				fix.Advice
		}
	}
	if n.render {
		fix.Lines = append(fix.Lines, "--chat-template TEMPLATE.jinja")
		fix.Advice = "TEMPLATE.jinja is a chat template for this model that lists tools. " + fix.Advice
	}
	if n.reasoning || f.vllmReasoning != "" {
		fix.Lines = append(fix.Lines, "--reasoning-parser "+cmp.Or(f.vllmReasoning, "deepseek_r1")) // reads plain <think>
	}
	return fix
}

func sglangFix(f family, n needs) *serverFix {
	fix := &serverFix{Advice: "Restart SGLang with:"}
	if n.calls() {
		fix.Lines = []string{"--tool-call-parser " + cmp.Or(f.sglang, "auto")}
	}
	if n.render {
		fix.Lines = append(fix.Lines, "--chat-template TEMPLATE.jinja")
	}
	if n.reasoning {
		fix.Lines = append(fix.Lines, "--reasoning-parser auto")
	}
	return fix
}
