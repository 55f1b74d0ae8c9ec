package backend

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// renderVLLM has the request made into tokens, and those into text.
func (s Server) renderVLLM(ctx context.Context, request []byte) (gjson.Result, error) {
	reply, err := s.ask(ctx, s.URL.Root+"/tokenize", request)
	if err == nil && reply.Get("tokens").IsArray() {
		model := chat.Quote(gjson.GetBytes(request, "model").String())
		tokens := fmt.Appendf(nil, `{"model":%s,"tokens":%s}`, model, reply.Get("tokens").Raw)
		reply, err = s.ask(ctx, s.URL.Root+"/detokenize", tokens)
	}
	return reply.Get("prompt"), err
}

// DropsToolsUnderNone reports whether the prompt is no longer with tools and tool_choice "none" than without them.
// It costs two requests of one token each.
func (s Server) DropsToolsUnderNone(ctx context.Context, model string) bool {
	count := func(more string) int64 {
		reply, _ := s.ask(ctx, s.URL.ChatPath(), Sample(model, `,"max_tokens":1`+more))
		return reply.Get("usage.prompt_tokens").Int()
	}
	with := count(sampleTools + `,"tool_choice":"none"`)
	return with > 0 && with == count("")
}

// WithoutParser returns the request as a vLLM that has no tool parser takes it. The template still gets the tools, and
// the model's markers stay in its text.
func WithoutParser(r *chat.Request) *chat.Request {
	return prompt.WithChoice(r).Set("tool_choice", `"none"`).Set("skip_special_tokens", "false")
}
