package stage_test

import (
	"context"
	"testing"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/stage"
)

// doubting plays its events, and then hands the reply over if it can.
type doubting struct {
	chat.Events
	ctx context.Context
}

func (d doubting) Play(emit chat.Emit) error {
	if err := d.Events.Play(emit); err != nil {
		return err
	}
	if stage.CanHandOver(d.ctx) {
		return stage.ErrUnsure
	}
	return nil
}

func TestUnsureReplyIsHandedOver(t *testing.T) {
	start := func(id string) *chat.Event { return &chat.Event{Kind: chat.Start, Head: &chat.Head{ID: id}} }
	big := completerFunc(func(context.Context) (chat.Stream, error) {
		return chat.Events{start("big:"), {Kind: chat.Text, Text: []byte("Sure.")}}, nil
	})
	for want, sent := range map[string]chat.Events{
		"big:Sure.":       {start("small:")},
		"small:Hm. Sure.": {start("small:"), {Kind: chat.Thought, Text: []byte("Hm. ")}},
		"small:Well.":     {start("small:"), {Kind: chat.Text, Text: []byte("Well.")}},
	} {
		small := completerFunc(func(ctx context.Context) (chat.Stream, error) { return doubting{sent, ctx}, nil })
		fallback := &stage.Member{Name: "big", Completer: big}
		chain := stage.Chain(small, &stage.Failover{Health: &stage.Breaker{}, Fallback: fallback})
		stream, err := chain.Complete(t.Context(), &chat.Request{Report: &chat.Report{}})
		if err != nil {
			t.Fatal(err)
		}
		var got string
		err = stream.Play(func(e *chat.Event) error {
			if e.Kind == chat.Start {
				got += e.Head.ID
			}
			got += string(e.Text)
			return nil
		})
		stream.Close()
		if got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
