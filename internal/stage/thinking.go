package stage

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// ThinkingOff sends the backend the switch that it understands, unless the request has set one.
type ThinkingOff struct {
	Next  chat.Completer
	Known *backend.Profiles
}

const templateSwitches = "chat_template_kwargs"

// Complete implements chat.Completer.
func (t *ThinkingOff) Complete(ctx context.Context, r *chat.Request) (chat.Stream, error) {
	if hasOwnSwitch(r) {
		return t.Next.Complete(ctx, r)
	}
	field, switched := templateSwitches, r
	switch t.Known.Model(ctx, r).Profile().Kind {
	case backend.Ollama:
		field, switched = "reasoning_effort", r.Set("reasoning_effort", `"none"`)
	case backend.VLLM, backend.SGLang:
		switched = r.Set(templateSwitches+".thinking", "false")
		fallthrough
	default:
		switched = switched.Set(templateSwitches+".enable_thinking", "false")
	}
	switched.Switches = `,"` + field + `":` + switched.Get(field).Raw
	stream, err := t.Next.Complete(ctx, switched)
	if refusal, ok := errors.AsType[*chat.Error](err); ok && refusal.Status < http.StatusInternalServerError &&
		strings.Contains(string(refusal.Body), field) {
		return t.Next.Complete(ctx, r) // a server that takes no unknown fields
	}
	return stream, err
}

func hasOwnSwitch(r *chat.Request) (own bool) {
	gjson.Parse("{" + strings.TrimPrefix(r.Switches, ",") + "}").ForEach(func(key, value gjson.Result) bool {
		own = key.Str != templateSwitches || !value.IsObject()
		for name := range value.Map() {
			own = own || strings.Contains(name, "think") || strings.Contains(name, "reasoning")
		}
		return !own
	})
	return own
}
