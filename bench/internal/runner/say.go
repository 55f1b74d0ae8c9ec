package runner

import (
	"context"

	"github.com/toolhoist/toolhoist/bench/internal/client"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// Say asks a model something that is no task, past the proxy.
func (c *Connection) Say(ctx context.Context, request client.Request) (task.Reply, error) {
	reply, err := c.ask(ctx, c.client(), request)
	if err == nil {
		err = c.checkFailure(ctx, request.Model, reply)
	}
	return reply, err
}
