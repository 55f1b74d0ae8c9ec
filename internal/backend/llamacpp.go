package backend

import (
	"context"

	"github.com/tidwall/gjson"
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

// loadsOnDemand reports whether rendering a prompt may load a model: on a router, or on a server that has put its model
// to sleep. So it may, for all that is known, if /props gives no answer.
func (s Server) loadsOnDemand(ctx context.Context) bool {
	props, err := s.ask(ctx, s.URL.Root+"/props", nil)
	return err != nil || props.Get("role").Str == "router" || props.Get("is_sleeping").Bool()
}
