//go:build e2e

package rig

import (
	"path/filepath"
	"testing"
)

// Script describes a tiny model that makes a real server write an exact reply. scripts/scripted-gguf.py explains how.
type Script struct {
	// Pieces is the reply, a token each.
	Pieces []string
	// Otherwise is the reply when the prompt holds Cue, or when a grammar forbids Pieces.
	Otherwise []string
	Cue       string
	// Loop repeats the pieces without end.
	Loop bool
	// Special lists the pieces that are control tokens, which llama-server strips.
	Special []string
	// Template is chatml (the default, without tools), chatml-tools, chatml-think, chatml-think-open,
	// chatml-alternating or a Jinja file. Ollama ignores it.
	Template string
}

// Write makes the model and returns the path of its GGUF file.
func (s Script) Write(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scripted.gguf")
	args := []string{filepath.Join(Root(), "scripts", "scripted-gguf.py"), path}
	for flag, values := range map[string][]string{
		"--otherwise": s.Otherwise, "--cue": {s.Cue}, "--special": s.Special, "--template": {s.Template},
	} {
		for _, value := range values {
			if value != "" {
				args = append(args, flag+"="+value)
			}
		}
	}
	if s.Loop {
		args = append(args, "--loop")
	}
	MustRun(t, Command(t, "python3", append(args, s.Pieces...)...))
	return path
}

// Forecast is the result of get_weather in every test, and Answer what a scripted model says once it has seen it.
const (
	Forecast = "18 degrees and drizzle"
	Answer   = "Take an umbrella."
)

// Answering returns s with Answer as its reply to a prompt that holds Forecast.
func (s Script) Answering() Script {
	s.Cue, s.Otherwise = "drizzle", []string{"Take", " an", " umbrella."}
	return s
}

// With returns s with another chat template.
func (s Script) With(template string) Script {
	s.Template = template
	return s
}

// HermesCall calls get_weather for Tokyo, in pieces short enough for llama-server's grammar.
var HermesCall = []string{
	"<tool_call>", "\n{\"name\": \"get_weather\", ", "\"arguments\": {\"location\": \"Tokyo\"}}\n", "</tool_call>",
}

// Each of these scripts calls get_weather for Tokyo.
var (
	// Hermes thinks, says "One moment." and writes JSON between tool_call tags.
	Hermes = Script{Pieces: append([]string{"<think>", "Hm.", "</think>", "One moment."}, HermesCall...)}
	// Gemma's markers are control tokens, so llama-server leaves only call:get_weather{location:Tokyo}.
	Gemma = Script{
		Pieces:  []string{"<|tool_call>", "call:get_weather{location:", `<|"|>`, "Tokyo", `<|"|>`, "}", "<tool_call|>"},
		Special: []string{"<|tool_call>", "<tool_call|>", `<|"|>`},
	}
	// QwenXML says "One moment." and omits the opening marker, so the parser of OllamaQwenCoder lets it through.
	QwenXML = Script{Pieces: []string{
		"One moment.", "<function=get_weather>", "<parameter=location>Tokyo</parameter>", "</function>",
	}}
)
