package backend

import (
	"cmp"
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

func (s Server) tokenizeOnVLLM(ctx context.Context, model, text string) (gjson.Result, error) {
	request := fmt.Appendf(nil, `{"model":%s,"prompt":%s,"add_special_tokens":false}`, chat.Quote(model), chat.Quote(text))
	return s.ask(ctx, s.URL.Root+"/tokenize", request)
}

// countOnVLLM counts the tokens of a text. A reply's end waits for it, so it is given little time.
func (s Server) countOnVLLM(ctx context.Context, model string, text []byte) (count int64, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, _ := s.tokenizeOnVLLM(ctx, model, chat.View(text))
	return reply.Get("count").Int(), reply.Get("count").Exists()
}

// vllmSampling lists the fields that mean the same on vLLM's chat and completions routes.
var vllmSampling = []string{
	"model", "temperature", "top_p", "top_k", "min_p", "seed", "frequency_penalty", "presence_penalty",
	"repetition_penalty", "logit_bias", "bad_words", "stop", "stop_token_ids", "min_tokens", "user", "priority", "cache_salt",
}

// unparsedOnVLLM completes the prompt's tokens on /v1/completions, which has no parser.
func (s Server) unparsedOnVLLM(ctx context.Context, r *chat.Request) (Generated, error) {
	rendered, err := s.ask(ctx, s.URL.Root+"/tokenize", r.Body)
	if err != nil || !rendered.Get("tokens").IsArray() {
		return Generated{}, cmp.Or(err, ErrNoPrompt)
	}
	// This route's own default is 16 tokens.
	room := rendered.Get("max_model_len").Int() - rendered.Get("count").Int()
	limit := cmp.Or(r.Get("max_completion_tokens").Int(), r.Get("max_tokens").Int(), room)
	request := object{"prompt": raw(rendered.Get("tokens")), "max_tokens": limit, "skip_special_tokens": false}
	for _, field := range vllmSampling {
		request.take(field, r.Get(field))
	}
	return s.generate(ctx, s.URL.API+"/completions", request)
}

// DropsToolsUnderNone reports whether tool_choice "none" takes the tools from the model: it leaves them out of the
// prompt, or shows in it, as with Kimi K3, whose template then forbids calls. It costs two requests of one token each.
func (s Server) DropsToolsUnderNone(ctx context.Context, model string) bool {
	// added returns by how many tokens some members lengthen the prompt on a route.
	added := func(path, count, members string) (int64, bool) {
		with, _ := s.ask(ctx, path, Sample(model, `,"max_tokens":1`+members))
		bare, _ := s.ask(ctx, path, Sample(model, `,"max_tokens":1`))
		return with.Get(count).Int() - bare.Get(count).Int(), with.Get(count).Int() > 0 && bare.Get(count).Int() > 0
	}
	underNone, known := added(s.URL.ChatPath(), "usage.prompt_tokens", sampleTools+`,"tool_choice":"none"`)
	if !known || underNone == 0 {
		return known
	}
	byTools, known := added(s.URL.Root+"/tokenize", "count", sampleTools)
	return known && byTools != underNone
}

// WithoutParser returns the request as a vLLM that has no tool parser takes it. The template still gets the tools, and
// the model's markers stay in its text.
func WithoutParser(r *chat.Request) *chat.Request {
	return prompt.WithChoice(r).Set("tool_choice", `"none"`).Set("skip_special_tokens", "false")
}
