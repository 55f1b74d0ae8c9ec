package parsers

import (
	"github.com/toolhoist/toolhoist/parsers/internal/body"
	"github.com/toolhoist/toolhoist/parsers/internal/dialect"
	"github.com/toolhoist/toolhoist/parsers/internal/echo"
)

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
	s.out.Deliver(res)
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
		s.park(results)
		s.previous = someCall
	}
	return true
}

// quoteCopies takes what has been read as text, and reports the copies in it.
func (s calls) quoteCopies(results []echo.Result) {
	s.quote()
	s.out.ReportCopies(results)
}

// keepLeadIn keeps markup that is about to be dropped, in case the call after it is a copy.
func (s calls) keepLeadIn() {
	if s.reply.options.History != nil {
		s.out.KeepLeadIn()
	}
}
