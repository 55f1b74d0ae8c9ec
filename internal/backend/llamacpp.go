package backend

import (
	"context"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
	"github.com/toolhoist/toolhoist/reasoning"
)

func (s Server) renderLlamaCpp(ctx context.Context, request []byte) (gjson.Result, error) {
	reply, err := s.ask(ctx, s.URL.Root+"/apply-template", request)
	return reply.Get("prompt"), err
}

// toolsOnLlamaCpp takes the server's word for its template where the template cannot be rendered.
func (s Server) toolsOnLlamaCpp(ctx context.Context, model string) (Support, error) {
	support, err := s.toolsInRendering(ctx, LlamaCpp, model)
	if err != nil {
		props, _ := s.ask(ctx, s.URL.Root+"/props", nil)
		if props.Get("chat_template_caps.supports_tools").Type == gjson.False {
			return Dropped, nil
		}
	}
	return support, err
}

// DropsCalls reports whether llama-server says that the template leaves earlier calls out of the prompt, as SmolLM3's does.
func (m *Model) DropsCalls(ctx context.Context, r *chat.Request) bool {
	return m.answer(ctx, r, "earlier calls", func(ctx context.Context, s Server, _ Kind, _ string) (bool, time.Duration) {
		props, err := s.ask(ctx, s.URL.Root+"/props", nil)
		if err != nil && !isObjection(err) {
			return false, 0
		}
		return props.Get("chat_template_caps.supports_tool_calls").Type == gjson.False, lifetime
	})
}

// loadsOnDemand reports whether rendering a prompt may load a model: on a router, or on a server that has put its model
// to sleep. So it may, for all that is known, if /props gives no answer.
func (s Server) loadsOnDemand(ctx context.Context) bool {
	props, err := s.ask(ctx, s.URL.Root+"/props", nil)
	return err != nil || props.Get("role").Str == "router" || props.Get("is_sleeping").Bool()
}

// dialectMarkers lists what may be special tokens in the dialects' calls. llama-server skips those that are not.
var dialectMarkers = sync.OnceValue(func() (markers []string) {
	marker := regexp.MustCompile(`<[^<>\s]+>|\[/?[A-Z_]+\]`)
	for _, dialect := range parsers.Dialects() {
		markers = append(markers, marker.FindAllString(dialect.Example, -1)...)
	}
	for _, style := range reasoning.Styles() {
		markers = append(markers, marker.FindAllString(style.Open+style.Close, -1)...)
	}
	slices.Sort(markers)
	return slices.Compact(markers)
})

// unparsedOnLlamaCpp completes the rendered prompt on /v1/completions, which has no parser and takes the same sampling.
func (s Server) unparsedOnLlamaCpp(ctx context.Context, r *chat.Request) (Generated, error) {
	rendered, err := s.Render(ctx, LlamaCpp, r.Body)
	if err != nil {
		return Generated{}, err
	}
	request := membersOf(gjson.ParseBytes(r.Body))
	for _, field := range []string{"messages", "tools", "tool_choice", "stream", "stream_options", "logprobs", "n_probs"} {
		delete(request, field)
	}
	request["prompt"], request["preserved_tokens"] = rendered, dialectMarkers()
	request.take("max_tokens", r.Get("max_completion_tokens"))
	return s.generate(ctx, s.URL.API+"/completions", request)
}
