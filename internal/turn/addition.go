package turn

import (
	"cmp"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// addition passes on what a further attempt adds to the reply: its calls, and its prose unless the client has had some.
// Until the attempt answers, nothing of it goes out, so one that fails leaves no trace.
type addition struct {
	turn  *turn
	muted bool

	answered bool
	finish   *chat.Event
	usage    string
	logprobs completions.GatheredLogprobs // that the client asked for
}

func (a *addition) take(e *chat.Event) error {
	t := a.turn
	a.usage = cmp.Or(e.Usage, a.usage)
	if t.finish != nil {
		e.Since = t.finish.Since // the client has been waiting since the first reply
	}
	switch e.Kind {
	case chat.Start:
		if !t.out.started {
			return t.out.send(e)
		}
	case chat.Flush:
		return t.out.send(e)
	case chat.Unknown:
		a.logprobs.Add(&e.Extra)
		a.sendLogprobs()
	case chat.Text:
		if !a.muted && (a.answered || chat.Visible(e.Text) > 0) {
			return a.answer(e)
		}
	case chat.Call:
		if first := &t.standing; first.FirstID != "" && !t.out.choice(0).called {
			e.Call.ID, e.Call.Extra = first.FirstID, cmp.Or(first.FirstExtra, e.Call.Extra)
		}
		return a.answer(e)
	case chat.Finish:
		a.finish = e.Clone()
	}
	return t.out.err
}

func (a *addition) answer(e *chat.Event) error {
	if attempt := a.turn.attempt; !attempt.clock.stop() {
		return attempt.ctx.Err() // it came too late
	}
	a.answered = true
	a.sendLogprobs()
	return a.turn.out.send(e)
}

func (a *addition) sendLogprobs() {
	if !a.answered {
		return
	}
	if extra := a.logprobs.Extra(); !extra.Empty() {
		a.logprobs = completions.GatheredLogprobs{}
		_ = a.turn.out.send(&chat.Event{Kind: chat.Unknown, Extra: extra}) // its error is kept
	}
}
