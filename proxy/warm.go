package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/api/ollama"
	"github.com/toolhoist/toolhoist/internal/backend/upstream"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/guard"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/send"
	"github.com/toolhoist/toolhoist/internal/userfile"
)

// pollInterval is between two checks that the backend is up. A restart that takes less can go unseen.
const pollInterval = time.Second

// warmer has a backend read a prompt before any caller needs it: at the start, and whenever the backend has been down.
type warmer struct {
	requests []*chat.Request // one for each prompt that the first caller will wait for
	sender   *send.Sender    // shapes the prompt, so that it is the one that callers' requests become
	client   *upstream.Client
	key      string // the backend's, which is kept out of the log
	log      zerolog.Logger

	running sync.WaitGroup
	cancel  context.CancelFunc
}

// newWarmer returns nil without a file.
func newWarmer(name string, b *Backend, to *target, log zerolog.Logger) (*warmer, error) {
	if b.Warm == "" {
		return nil, nil
	}
	request, err := readWarmRequest(b.Warm)
	if err != nil {
		return nil, &ConfigError{name, "warm", err.Error()}
	}
	if to.model != "" {
		request = request.ForModel(to.model)
	}
	requests := []*chat.Request{request}
	if b.FollowUp != "" && len(request.Tools) > 0 {
		followUp, _ := prompt.FollowUp(request, examples.Signatures(context.Background(), request), request.Tools)
		followUp.Tools = nil // its prompt has them
		requests = append(requests, followUp.Delete("response_format"))
	}
	return &warmer{requests: requests, sender: to.sender, client: to.client, key: b.Key, log: log}, nil
}

func readWarmRequest(path string) (*chat.Request, error) {
	body, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	var r *chat.Request
	// At other options than its callers', such as num_ctx, Ollama would load the model twice.
	if gjson.GetBytes(body, "[options,keep_alive].0").Exists() {
		r, _, err = ollama.Protocol{}.Decode(api.Incoming{Body: body})
	} else {
		r, err = completions.ParseRequest(body)
	}
	if err != nil {
		return nil, fmt.Errorf("%s must hold a chat request, as JSON: %w", path, err)
	}
	if r.LastRole() != "user" { // templates want a turn to answer, and some put the tools into it
		r = r.Set("messages.-1", `{"role":"user","content":"Hi"}`)
		r.Messages = r.Get("messages").Raw
	}
	r = r.Delete("stream_options", "max_completion_tokens", "n_predict", "n").Set("stream", "false").Set("max_tokens", "1")
	r.Stream, r.Choices, r.Header = false, 1, chat.Header{{Name: "Content-Type", Value: "application/json"}}
	return r, nil
}

func (w *warmer) start() {
	if w != nil {
		var ctx context.Context
		ctx, w.cancel = context.WithCancel(context.Background())
		w.running.Go(func() { w.keepWarm(ctx) })
	}
}

func (w *warmer) stop() {
	if w != nil && w.cancel != nil {
		w.cancel()
		w.running.Wait()
	}
}

func (w *warmer) keepWarm(ctx context.Context) {
	for cold := true; ctx.Err() == nil; {
		switch {
		case w.isDown(ctx):
			cold = true
		case cold:
			cold = !w.warm(ctx)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
}

// isDown does not take a slow answer for a restart: a busy backend is the last that needs another prompt to read.
func (w *warmer) isDown(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	status, _, err := w.client.Server(nil).Fetch(ctx, w.client.URL.API+"/models", nil)
	return err != nil && ctx.Err() == nil || status >= http.StatusInternalServerError
}

func (w *warmer) send(ctx context.Context, r *chat.Request) error {
	session := w.sender.Begin(ctx, r)
	stream, err := session.Send(ctx, r.WithOwnReport(), send.Options{})
	if err != nil {
		return err
	}
	defer stream.Close()
	return stream.Play(func(*chat.Event) error { return nil })
}

// warm reports whether it is done, which it also is if the backend refuses the request: asking again would not help.
func (w *warmer) warm(ctx context.Context) (done bool) {
	began := time.Now()
	var err error
	for _, request := range w.requests {
		if err == nil {
			err = guard.Run(&w.log, func() error { return w.send(ctx, request) })
		}
	}
	failure, _ := errors.AsType[*chat.Error](err)
	switch {
	case err == nil:
		w.log.Info().Dur("took", time.Since(began)).Msg("the backend has read the prompt of --warm")
	case ctx.Err() != nil:
	case failure != nil && (failure.Code == chat.CodeUnreachable || failure.Status == http.StatusServiceUnavailable):
		return false
	default:
		line, cause := w.log.Warn(), err.Error()
		if failure != nil {
			line, cause = line.Int("status", failure.Status), record.Describe(failure, w.key).Message
		}
		line.Str("error", cause).Msg("the request of --warm failed, and is not sent again until the backend restarts")
	}
	return true
}
