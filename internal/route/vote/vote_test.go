package vote

import "testing"

func TestTallyDecidesAsSoonAsItCan(t *testing.T) {
	for _, c := range []struct {
		members, need int
		ballots       []Ballot
		want          Outcome
	}{
		{3, 2, []Ballot{"a", "a"}, Agreed},
		{3, 2, []Ballot{"a", "b", "b"}, Agreed},
		{3, 2, []Ballot{"a", Abstain, "b"}, Split},
		{3, 2, []Ballot{NoCall, NoCall}, AgreedNoCall},
		{3, 2, []Ballot{Abstain, Abstain}, Split},
		{3, 2, []Ballot{NoCall, Abstain}, Split},
		{3, 3, []Ballot{"a", "b"}, Split},
	} {
		tally := NewTally(c.members, c.need)
		for i, ballot := range c.ballots {
			want := map[bool]Outcome{true: c.want, false: Open}[i == len(c.ballots)-1]
			if got := tally.Cast(ballot); got != want {
				t.Errorf("%+v: ballot %d gives %d, want %d", c, i, got, want)
			}
		}
	}
}
