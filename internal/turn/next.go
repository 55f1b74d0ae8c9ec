package turn

import (
	"slices"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/reply"
	"github.com/toolhoist/toolhoist/parsers"
)

// step is what a turn does next. All but the first two send a request, and have a row in remedies.
type step string

const (
	end          step = "end"           // the outcome that stands is the turn's
	handOver     step = "hand_over"     // another replica, or the model's fallback, answers
	followUp     step = "follow_up"     // which calls the user's words need, if any; only ever before the first
	first        step = "first"         // the client's own request
	underSchema  step = "under_schema"  // again, under a grammar that makes the call readable
	rawText      step = "raw_text"      // again, past the server's own call parser
	withoutTools step = "without_tools" // again, for words alone
)

// state is all that a turn knows beside the outcome that stands.
type state struct {
	// The settings.
	retries     int
	hasFallback bool
	hasReplica  bool // which takes over after a failure, and only then

	// The client's request.
	hasTools, wantsCalls, demandsCall bool
	tokenLimit, severalChoices        bool

	// The one count and the one deadline.
	spent int
	late  bool

	// What has gone out, and so cannot be taken back or said again.
	begun         bool // anything, reasoning included
	spoke, called bool
}

// outcome is how the attempt ended whose result stands. A later attempt that gives nothing better does not replace it.
type outcome struct {
	reply.Outcome
	from      step
	failure   error  // if the reply was refused or broke
	finish    string // otherwise
	swallowed bool   // the server's own parser kept part of the reply
	repeated  bool   // a retry has since made nothing but a call that already has its result
}

// next says what a turn does now. It is the whole of that policy, and docs/reference/turn.md is this function in words.
func next(s state, o outcome) step {
	if s.called {
		return end
	}
	if remedy := remedyFor(s, o); remedy != end && s.spent < s.retries && !s.late {
		return remedy
	}
	hasSuccessor := s.hasFallback || s.hasReplica && o.failure != nil
	if hasSuccessor && fallbackMayAnswer(s, o) {
		return handOver
	}
	return end
}

func fallbackMayAnswer(s state, o outcome) bool {
	if o.failure != nil {
		return !s.begun && FailureReason(o.failure) != ""
	}
	return o.Withheld() && !s.spoke && !s.severalChoices // nobody hears reasoning, or acts on it
}

// remedyFor returns the further request that could improve on an outcome, or end.
func remedyFor(s state, o outcome) step {
	switch {
	case s.severalChoices, o.from == withoutTools, o.isFinal():
		return end
	case o.Withheld() && s.hasFallback:
		return end // which has the better chance
	case o.Withheld(), o.repeated:
		return s.ifSilent(withoutTools)
	case o.failure != nil:
		return afterFailure(s, o)
	case o.wouldRecur(s):
		return end
	case s.wantsCalls && (s.demandsCall || o.Unreadable):
		return underSchema
	case o.swallowed:
		return rawText
	case o.Declined, o.DroppedFor(chat.NotOffered):
		return end
	case s.hasTools && (!s.wantsCalls || o.DroppedFor(chat.NotChosen, chat.InventedTurns, chat.Recited)):
		return s.ifSilent(withoutTools) // it wrote only a forbidden call, a result that it invented, or its prompt
	}
	return s.ifSilent(rawText) // nothing came at all, so the server's parser may have taken it
}

// ifSilent returns a remedy that only serves to get some answer, unless the client has had one.
func (s state) ifSilent(remedy step) step {
	if s.spoke {
		return end
	}
	return remedy
}

func afterFailure(s state, o outcome) step {
	switch {
	case !backend.ParserFailed(o.failure):
		return end
	case !s.wantsCalls:
		return s.ifSilent(rawText)
	case o.Unreadable: // as an earlier retry's raw text has shown
		return underSchema
	}
	return rawText
}

// isFinal reports whether asking again could draw out a call that was not meant: one that the model only copied, or a
// second version of one that could be read, with another value in place of the one that did not fit.
func (o *outcome) isFinal() bool {
	mendsFirstLoss := len(o.Lost) > 0 && slices.Contains(o.Attempted, o.Lost[0])
	return o.DroppedFor(parsers.Echoed) || o.DroppedFor(chat.Misfit, chat.NotMarked, parsers.TooLarge) && !mendsFirstLoss
}

// wouldRecur reports whether the reply was ended by a limit or a filter that another try would meet too. Only the server's
// own limit is worth that try, and only if a call is demanded.
func (o *outcome) wouldRecur(s state) bool {
	if o.finish == chat.Length {
		return s.tokenLimit || !s.demandsCall
	}
	return reply.EndOf(o.finish) == parsers.Cut
}
