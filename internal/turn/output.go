package turn

import (
	"cmp"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// maxHeld ends the holding of a reply's head for a backend that sends nothing but white space or unknown fields.
const maxHeld = 256

// output is the one record of what has gone to the client. Every event of a turn leaves through it.
type output struct {
	emit chat.Emit
	err  error // emit's first; nothing goes out after it

	// holdsHead keeps back what comes before the first real output, such as the Start, so that a fallback can begin afresh.
	holdsHead bool
	held      chat.Events

	started bool // a Start has been taken
	begun   bool // something has gone out that a fallback could not replace
	choices []said
}

// said is what one choice has given the client.
type said struct {
	spoke, called bool
	midLine       bool // the text so far does not end in white space
}

func (o *output) choice(index int) *said {
	for len(o.choices) <= index {
		o.choices = append(o.choices, said{})
	}
	return &o.choices[index]
}

func (o *output) send(e *chat.Event) error {
	if o.err != nil {
		return o.err
	}
	if e.Kind != chat.Flush && !o.note(e) && o.holdsHead && len(o.held) < maxHeld {
		o.held = append(o.held, e.Clone())
		return nil
	}
	if o.holdsHead && e.Kind != chat.Flush {
		o.err = o.held.Play(o.emit)
		o.begun, o.holdsHead, o.held = true, false, nil
	}
	if o.err == nil {
		o.err = o.emit(e)
	}
	return o.err
}

// note reports whether the reply has begun with this event, or before.
func (o *output) note(e *chat.Event) (begun bool) {
	c := o.choice(e.Choice)
	switch e.Kind {
	case chat.Start:
		o.started = true
	case chat.Text:
		c.spoke = c.spoke || chat.Visible(e.Text) > 0
		c.midLine = len(e.Text) > 0 && e.Text[len(e.Text)-1] > ' '
	case chat.Unknown:
		c.spoke = c.spoke || completions.Answers(e.Extra.Delta)
	case chat.Call:
		c.called = true
	case chat.Thought, chat.Finish:
		o.begun = true
	}
	o.begun = o.begun || c.spoke || c.called
	return o.begun
}

// finish ends a choice, after the fallback text if that is due.
func (o *output) finish(finish *chat.Event, r *chat.Request, fallback FallbackText) error {
	c := o.choice(finish.Choice)
	text := fallback.due(*c, finish.LostCall)
	if text == "" || r.JSONFormat { // a client that waits for JSON could not read it
		return o.send(finish)
	}
	if c.midLine {
		text = " " + text
	}
	r.Report.Fallback, finish.LostCall = true, false
	_ = o.send(&chat.Event{Kind: chat.Text, Choice: finish.Choice, Text: []byte(text), Since: finish.Since}) // it is kept
	return o.send(finish)
}

// What is said by default for a lost call: after "Okay." alone, the caller would think that it was made.
const (
	lostCallText     = "Sorry, I could not do that."
	lostSomeCallText = "Sorry, I could not do all of that." // or the caller might ask again for what has been done
)

// FallbackText says what the caller hears when a call is lost, or a reply has nothing in it. The zero value is the default:
// a built-in sentence for a lost call, and nothing for an empty reply.
type FallbackText struct {
	Text string // for both
	Off  bool
}

// Or returns f if it has been set, and otherwise other.
func (f FallbackText) Or(other FallbackText) FallbackText { return cmp.Or(f, other) }

func (f FallbackText) due(c said, lostCall bool) string {
	switch {
	case f.Text != "" && (lostCall || !c.spoke && !c.called):
		return f.Text
	case f.Off, !lostCall:
		return ""
	case c.called:
		return lostSomeCallText
	}
	return lostCallText
}

// AddTo returns a complete reply to r with the text where it is due.
func (f FallbackText) AddTo(events chat.Events, r *chat.Request) (added chat.Events) {
	out := output{emit: func(e *chat.Event) error { added = append(added, e); return nil }}
	for _, e := range events {
		if e.Kind == chat.Finish {
			_ = out.finish(e, r, f) // emit never fails
		} else {
			_ = out.send(e)
		}
	}
	return added
}
