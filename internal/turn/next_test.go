package turn

import (
	"context"
	"net/http"
	"testing"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/reply"
	"github.com/toolhoist/toolhoist/parsers"
)

func TestNext(t *testing.T) {
	type change = func(*state)
	var (
		spoke      = func(s *state) { s.begun, s.spoke = true, true }
		thought    = func(s *state) { s.begun = true }
		called     = func(s *state) { s.begun, s.called = true, true }
		spent      = func(s *state) { s.spent = 1 }
		late       = func(s *state) { s.retries, s.spent, s.late = 5, 1, true }
		twoRetries = func(s *state) { s.retries = 2 }
		fallback   = func(s *state) { s.hasFallback = true }
		demanded   = func(s *state) { s.demandsCall = true }
		limited    = func(s *state) { s.tokenLimit = true }
		forbidden  = func(s *state) { s.wantsCalls = false }
		several    = func(s *state) { s.severalChoices = true }
	)
	finished := func(reason string, read reply.Outcome) outcome {
		return outcome{from: first, finish: reason, Outcome: read}
	}
	dropped := func(reason parsers.Reason) outcome {
		return finished(chat.Stop, reply.Outcome{Dropped: []parsers.Reason{reason}})
	}
	failed := func(status int, message string) outcome {
		return outcome{from: first, failure: chat.BackendError(status, []byte(message))}
	}
	broken := reply.Outcome{
		Dropped:    []parsers.Reason{parsers.Unreadable},
		Unreadable: true,
		Attempted:  []string{"a"},
		Lost:       []string{"a"},
	}
	var (
		plain        = finished(chat.Stop, reply.Outcome{})
		unreadable   = finished(chat.Stop, broken)
		cut          = finished(chat.Length, broken)
		unsure       = dropped(chat.Unsure)
		parserFailed = failed(http.StatusInternalServerError, "Failed to parse input")
		outage       = failed(http.StatusServiceUnavailable, "loading")
	)
	afterGuarded := broken
	afterGuarded.Dropped, afterGuarded.Lost = []parsers.Reason{chat.Misfit, parsers.Unreadable}, []string{"guarded", "a"}
	shownBroken := parserFailed
	shownBroken.Outcome = broken

	for name, c := range map[string]struct {
		outcome outcome
		state   []change
		want    step
	}{
		"prose":                        {plain, []change{spoke}, end},
		"a call":                       {unreadable, []change{called, fallback}, end},
		"nothing":                      {plain, nil, rawText},
		"nothing, with a fallback":     {plain, []change{fallback, spent}, end},
		"no call is needed":            {finished(chat.Stop, reply.Outcome{Declined: true}), nil, end},
		"swallowed":                    {outcome{finish: chat.Stop, swallowed: true}, []change{spoke}, rawText},
		"unreadable":                   {unreadable, []change{spoke}, underSchema},
		"unreadable, count spent":      {unreadable, []change{spent}, end},
		"unreadable, too late":         {unreadable, []change{late}, end},
		"unreadable, of several":       {unreadable, []change{several}, end},
		"unreadable, after a misfit":   {finished(chat.Stop, afterGuarded), nil, end},
		"a demand is unmet":            {plain, []change{demanded, spoke}, underSchema},
		"a misfit":                     {dropped(chat.Misfit), []change{demanded}, end},
		"unmarked":                     {dropped(chat.NotMarked), []change{demanded}, end},
		"a copy":                       {dropped(parsers.Echoed), []change{demanded}, end},
		"cut off":                      {cut, nil, end},
		"cut by the server's limit":    {cut, []change{demanded}, underSchema},
		"cut by the client's limit":    {cut, []change{demanded, limited}, end},
		"filtered":                     {finished("content_filter", reply.Outcome{}), nil, end},
		"only a forbidden call":        {dropped(chat.NotWanted), []change{forbidden}, withoutTools},
		"only an invented result":      {dropped(chat.InventedTurns), nil, withoutTools},
		"the retry repeated a call":    {outcome{finish: chat.Stop, repeated: true}, []change{spent, twoRetries}, withoutTools},
		"words are the last resort":    {outcome{from: withoutTools, finish: chat.Stop}, []change{demanded, spoke}, end},
		"unsure":                       {unsure, nil, withoutTools},
		"unsure, of a retry":           {unsure, []change{spent}, end},
		"unsure, with a fallback":      {unsure, []change{fallback, thought}, handOver},
		"unsure, of a late retry":      {unsure, []change{fallback, late}, handOver},
		"unsure, after prose":          {unsure, []change{fallback, spoke}, end},
		"the parser failed":            {parserFailed, []change{fallback, spoke}, rawText},
		"it failed on a broken call":   {shownBroken, []change{spent, twoRetries}, underSchema},
		"it failed, count spent":       {parserFailed, []change{fallback, spent}, handOver},
		"it failed after all was said": {parserFailed, []change{forbidden, spoke}, end},
		"an outage":                    {outage, nil, end},
		"an outage, with a fallback":   {outage, []change{fallback, several}, handOver},
		"an outage after reasoning":    {outage, []change{fallback, thought}, end},
		"a bad request":                {failed(http.StatusBadRequest, "too long"), []change{fallback}, end},
		"the client left":              {outcome{failure: context.Canceled}, []change{fallback}, end},
	} {
		s := state{retries: 1, hasTools: true, wantsCalls: true}
		for _, apply := range c.state {
			apply(&s)
		}
		if got := next(s, c.outcome); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
