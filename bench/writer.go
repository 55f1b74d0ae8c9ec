package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/toolhoist/toolhoist/bench/internal/client"
	"github.com/toolhoist/toolhoist/bench/internal/generate"
	"github.com/toolhoist/toolhoist/bench/internal/runner"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/bench/internal/tuning"
	"github.com/toolhoist/toolhoist/internal/term"
)

// connectModel reaches a model that is not graded. Unless flag has named it, it is the backend's only one.
func (o Options) connectModel(ctx context.Context, backend, key, model, flag string) (*runner.Connection, string, error) {
	conn, err := o.connect(ctx, backend, key)
	if err != nil || model != "" {
		return conn, model, err
	}
	models, err := conn.Models(ctx, nil)
	if err != nil {
		conn.Close()
		return nil, "", fmt.Errorf("name it with %s, since its backend does not list exactly one model", flag)
	}
	return conn, models[0], nil
}

// connectWriter lets the writer word what is generated. The caller closes the connection.
func connectWriter(ctx context.Context, writer Options, o *generate.Options, log io.Writer) (*runner.Connection, error) {
	model := cmp.Or(writer.Models...)
	conn, model, err := writer.connectModel(ctx, writer.Backend, writer.Key, model, "--writer")
	if err != nil {
		return nil, err
	}
	o.WriterName = model
	o.Writer = func(ctx context.Context, messages []task.Message, seed int64) (string, error) {
		request := client.Request{Model: model, Messages: messages, Temperature: 0.7, MaxTokens: 1024, Seed: seed}
		reply, err := conn.Say(ctx, request)
		if err == nil && reply.Error != "" {
			err = errors.New(reply.Error)
		}
		return tuning.Proposed(reply), err
	}
	var shown time.Time
	o.Progress = func(done, total int) {
		if done == total || time.Since(shown) > 5*time.Second {
			shown = time.Now()
			fmt.Fprint(log, term.Safe(fmt.Sprintf("%s: %d of %d sentences\n", model, done, total)))
		}
	}
	return conn, nil
}
