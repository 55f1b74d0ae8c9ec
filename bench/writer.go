package bench

import (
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

// connectWriter lets the writer word what is generated. The caller closes the connection.
func connectWriter(ctx context.Context, writer Options, o *generate.Options, log io.Writer) (*runner.Connection, error) {
	conn, err := writer.connect(ctx, writer.Backend, writer.Key)
	if err != nil {
		return nil, err
	}
	models := writer.Models
	if len(models) == 0 {
		if models, err = conn.Models(ctx, nil); err != nil {
			conn.Close()
			return nil, errors.New("name it with --writer, since its backend does not list exactly one model")
		}
	}
	o.WriterName = models[0]
	o.Writer = func(ctx context.Context, messages []task.Message, seed int64) (string, error) {
		request := client.Request{Model: models[0], Messages: messages, Temperature: 0.7, MaxTokens: 1024, Seed: seed}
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
			fmt.Fprint(log, term.Safe(fmt.Sprintf("%s: %d of %d sentences\n", models[0], done, total)))
		}
	}
	return conn, nil
}
