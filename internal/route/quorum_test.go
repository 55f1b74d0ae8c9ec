package route_test

import (
	"context"
	"testing"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/route"
	"github.com/toolhoist/toolhoist/internal/turn"
	"github.com/toolhoist/toolhoist/parsers"
)

type answerer func(context.Context) (chat.Stream, error)

func (f answerer) Answer(ctx context.Context, _ *chat.Request, _ turn.Terms) (chat.Stream, error) {
	return f(ctx)
}

// BenchmarkQuorumDecision reports the time from the deciding member's reply to the call's delivery, while a third
// member is still at work.
func BenchmarkQuorumDecision(b *testing.B) {
	reply := chat.Events{
		{Kind: chat.Start, Head: &chat.Head{}},
		{Kind: chat.Call, Call: &chat.ToolCall{Call: parsers.Call{Name: "set_timer", Arguments: `{"minutes":5,"label":"tea"}`}}},
		{Kind: chat.Finish, Reason: chat.ToolCalls},
	}
	first := make(chan bool, 1)
	var voted time.Time
	quorum := route.Quorum{Need: 2, Members: []route.Member{
		{Answerer: answerer(func(context.Context) (chat.Stream, error) { first <- true; return reply, nil })},
		{Answerer: answerer(func(context.Context) (chat.Stream, error) { <-first; voted = time.Now(); return reply, nil })},
		{Answerer: answerer(func(ctx context.Context) (chat.Stream, error) { <-ctx.Done(); return nil, ctx.Err() })},
	}}
	var deciding time.Duration
	for b.Loop() {
		stream, err := quorum.Answer(context.Background(), &chat.Request{Report: &chat.Report{}}, turn.Terms{})
		if err != nil {
			b.Fatal(err)
		}
		_ = stream.Play(func(e *chat.Event) error {
			if e.Kind == chat.Call {
				deciding += time.Since(voted)
			}
			return nil
		})
	}
	b.ReportMetric(float64(deciding.Microseconds())/float64(b.N), "µs/decision")
}
