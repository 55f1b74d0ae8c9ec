package marker

import (
	"testing"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

func TestTake(t *testing.T) {
	var base Table
	base.Add("<|im_end|>", TurnEnd, Anywhere)
	base.Add("Action:", CallPart, LineStart)
	own := base.Extend()
	own.Add("Answer:", ThinkCloser, Anywhere).OnlyInThought = true
	for _, c := range []struct {
		table  *Table
		text   string
		places Place
		want   string
	}{
		{&base, "<|im_end|> x", Anywhere, "<|im_end|>"},
		{&base, "<｜im_end｜> x", Anywhere, "<｜im_end｜>"},
		{&base, "<|acme:im_end|>", Anywhere, "<|acme:im_end|>"},
		{&base, "Action: x", Anywhere, ""},
		{own, "Action: x", OwnLine, "Action:"},
		{own, "Answer: x", Anywhere, ""},
		{own, "Answer: x", Anywhere | InThought, "Answer:"},
		{&base, "Answer: x", Anywhere | InThought, ""},
	} {
		at, got := cursor.Over(c.text), ""
		if m := c.table.Take(at, c.places); m != nil {
			got = m.Text
		}
		if got != c.want || at.Pos() != len(c.want) {
			t.Errorf("%q in the places %b gives %q and moves to %d, want %q", c.text, c.places, got, at.Pos(), c.want)
		}
	}
}
