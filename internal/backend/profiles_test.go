package backend

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// toolless is an Ollama that wants a key and has no model with tools. It counts the questions about models.
func toolless(t *testing.T, asked *atomic.Int64) *Profiles {
	b := NewProfiles(func(header chat.Header) Server {
		return Server{Fetch: func(_ context.Context, path string, _ []byte) (int, []byte, error) {
			switch {
			case header.Get("Authorization") != "right":
				return http.StatusUnauthorized, nil, nil
			case path == "/api/version":
				return http.StatusOK, []byte(`{"version":"1"}`), nil
			case path == "/api/show":
				asked.Add(1)
				return http.StatusOK, []byte(`{"capabilities":[]}`), nil
			case path == "/chat/completions":
				return http.StatusOK, []byte(`{"choices":[{"message":{"content":"Hm.</think>Hi."}}]}`), nil
			}
			return http.StatusNotFound, nil, nil
		}}
	}, zerolog.Nop())
	t.Cleanup(b.Close)
	return b
}

func support(b *Profiles, model, key string) Support {
	m := b.Model(context.Background(), &chat.Request{Model: model, Header: chat.Header{{Name: "Authorization", Value: key}}})
	<-m.probed.done
	return m.Profile().Support
}

func TestKnowledgeExpires(t *testing.T) {
	var asked, later atomic.Int64
	b := toolless(t, &asked)
	b.now = func() time.Time { return time.Now().Add(time.Duration(later.Load())) }
	for i, want := range []int64{1, 1, 2, 2} {
		if i == 2 {
			later.Store(int64(lifetime))
		}
		if got := support(b, "m", "right"); got != Refused || asked.Load() != want {
			t.Errorf("request %d: support %d after %d probes, want %d after %d", i, got, asked.Load(), Refused, want)
		}
	}
}

func TestWhatAReplyShowedOutlivesTheProbesButNotTheModel(t *testing.T) {
	var later atomic.Int64
	b := toolless(t, new(atomic.Int64))
	b.now = func() time.Time { return time.Now().Add(time.Duration(later.Load())) }
	ctx, r := context.Background(), &chat.Request{Header: chat.Header{{Name: "Authorization", Value: "right"}}}
	b.Model(ctx, r).Answered("one.gguf")
	b.Model(ctx, r).Opening(r).Observe(r, true)
	b.Model(ctx, r).Opening(r).Open(ctx) // waits for the sample
	later.Store(int64(lifetime))
	kept := b.Model(ctx, r).Opening(r).Open(ctx)
	b.Model(ctx, r).Answered("two.gguf")
	if still := b.Model(ctx, r).Opening(r).Open(ctx); !kept || still {
		t.Errorf("open is %t after the probes expired, and %t after the model changed", kept, still)
	}
}

func TestWrongKeyTeachesNothing(t *testing.T) {
	b := toolless(t, new(atomic.Int64))
	if wrong, right := support(b, "m", "wrong"), support(b, "m", "right"); wrong != Native || right != Refused {
		t.Errorf("support is %d with the wrong key, then %d with the right one", wrong, right)
	}
}

func TestKnowledgeIsBounded(t *testing.T) {
	b := toolless(t, new(atomic.Int64))
	for i := range maxModels + 50 {
		support(b, fmt.Sprint(i), "right")
	}
	if len(b.models) != maxModels {
		t.Errorf("%d models are remembered, want %d", len(b.models), maxModels)
	}
}

func TestAPanicInAProbeIsLogged(t *testing.T) {
	lines, log := io.Pipe()
	b := NewProfiles(func(chat.Header) Server {
		return Server{Fetch: func(context.Context, string, []byte) (int, []byte, error) { panic("a bug") }}
	}, zerolog.New(log))
	t.Cleanup(b.Close)
	b.Model(t.Context(), &chat.Request{Model: "m"})
	if line, _ := bufio.NewReader(lines).ReadString('\n'); !strings.Contains(line, "failed on a bug") {
		t.Errorf("the log has %q", line)
	}
}
