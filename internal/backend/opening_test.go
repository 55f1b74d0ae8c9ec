package backend

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/chat"
)

func TestSeparationStandsUntilTheModelShowsOtherwise(t *testing.T) {
	var busy atomic.Bool
	b := NewProfiles(func(chat.Header) Server {
		return Server{Fetch: func(_ context.Context, path string, _ []byte) (int, []byte, error) {
			switch {
			case path == "/props":
				return http.StatusOK, []byte(`{"build_info":"1"}`), nil
			case path == "/apply-template":
				return http.StatusOK, []byte(`{"prompt":"Hi\n<think>\n"}`), nil
			case path == "/chat/completions" && busy.Load():
				return http.StatusServiceUnavailable, nil, nil
			case path == "/chat/completions":
				return http.StatusOK, []byte(`{"choices":[{"message":{"reasoning_content":"a"}}]}`), nil
			}
			return http.StatusNotFound, nil, nil
		}}
	}, zerolog.Nop())
	t.Cleanup(b.Close)
	r := &chat.Request{}
	o := b.Model(t.Context(), r).Opening(r)
	<-o.probed.done
	busy.Store(true)
	o.Observe(r, true) // a caller has had the model write </think>
	<-o.probed.done
	if open := o.Open(t.Context()); open || !o.Separated() {
		t.Errorf("open is %t and separated is %t", open, o.Separated())
	}
}
