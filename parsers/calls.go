package parsers

import (
	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
	"github.com/toolhoist/toolhoist/parsers/internal/output"
)

// mostInDoubt is how many calls in a row may wait for what follows them. More are no example but a loop, which the receiver
// has to see in order to end it.
const mostInDoubt = 32

// calls is what the readers of marked and of unmarked calls share: it tells the model's own from copies, and delivers them.
type calls struct{ *field }

func (s calls) source() body.Source {
	return body.Source{Cursor: &s.c, Tools: s.reply.tools, Markers: dialect.Markers}
}

func (s calls) judge() echo.Judge {
	j := s.reply.options.judge(s.reply.markers)
	j.AfterProse = s.reply.content.out.AnswerBegun()
	return j
}

// deliver passes on a result that is certain.
func (s calls) deliver(res echo.Result) {
	s.reply.attempted = s.reply.attempted || res.Kind != body.EmptyList
	s.out.Deliver(res, s.isSafe(res))
}

// isSafe reports whether a result is the model's own call of a safe tool.
func (s calls) isSafe(res echo.Result) bool {
	return res.Verdict == echo.Own && s.reply.options.isSafe(res)
}

// deliverSafe delivers the calls of safe tools, and returns the other results.
func (s calls) deliverSafe(results []echo.Result) (others []echo.Result) {
	for _, res := range results {
		if s.isSafe(res) {
			s.deliver(res)
		} else {
			others = append(others, res)
		}
	}
	return others
}

// keepCopies deals with markup that has been read, if it holds nothing but copies, and reports whether it does. Otherwise
// it puts a fault in the place of each sure one.
func (s calls) keepCopies(results []echo.Result) bool {
	switch {
	case len(results) == 0:
		return false
	case echo.Any(results, echo.Own):
		for i, res := range results {
			if res.Verdict == echo.Copy {
				results[i] = res.Refused()
			}
		}
		return false
	case echo.Any(results, echo.Copy):
		s.quoteCopies(results)
	default:
		s.park(output.AnyProse, results)
		s.previous = someCall
	}
	return true
}

// quoteCopies takes what has been read as text, and reports the copies in it.
func (s calls) quoteCopies(results []echo.Result) {
	s.quote()
	s.out.ReportCopies(results)
}

// keepLeadIn keeps markup that is about to be dropped, in case the call after it is a copy or an example.
func (s calls) keepLeadIn() {
	if s.reply.options.History != nil || s.doubt != 0 {
		s.out.KeepLeadIn()
	}
}
