package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/results"
)

// scatter places each finished run by its proxied score and its time, which is on a logarithmic axis. Positions are
// percentages from the upper left.
//
// Live voice has two limits on time. So for a spoken suite the time is the worse of the two as a multiple of its limit, and
// the corner up to 1 is exactly where the verdict finds a run quick and its score high enough.
type scatter struct {
	Dots   []dot
	Ticks  []dot
	Corner *dot // its lower right, if the suite is spoken
}

// dot is a run, or a tick of the time axis. A run's label stands in a row of its own beside the plot, at LabelY.
type dot struct {
	X, Y, LabelY   float64
	Label, Figures string
	Ready          bool
}

// newScatter takes the runs by rank, so that the lines to their labels cross as little as can be. It gives nil for fewer
// than two.
func newScatter(suite results.Suite, ranked []*results.Run) *scatter {
	limits, unit := suite.VoiceLimits.Filled(), "%g s"
	timeOf := func(side results.Side) float64 { return side.ReplySeconds }
	low, high := math.Inf(1), math.Inf(-1) // of the axis, as powers of two
	if suite.Voice {
		timeOf, unit, low, high = limits.Slowness, "%g×", -1, 1
	}
	var runs []*results.Run
	for _, run := range ranked {
		if run.Complete && run.Proxied.ReplySeconds > 0 {
			power := math.Log2(timeOf(run.Proxied))
			runs, low, high = append(runs, run), min(low, math.Floor(power-0.1)), max(high, math.Ceil(power+0.1))
		}
	}
	if len(runs) < 2 || suite.GroupsApart {
		return nil
	}
	const mostIntervals = 4
	step := math.Ceil((high - low) / mostIntervals)
	low, high = step*math.Floor(low/step), step*math.Ceil(high/step) // so that 1 has a tick
	position := func(power float64) float64 { return results.Round(100 * (power - low) / (high - low)) }
	s := &scatter{}
	for power := low; power <= high; power += step {
		label := fmt.Sprintf(unit, math.Exp2(power))
		if power < 0 {
			label = "1/" + fmt.Sprintf(unit, math.Exp2(-power))
		}
		s.Ticks = append(s.Ticks, dot{X: position(power), Label: label})
	}
	for i, run := range runs {
		side := run.Proxied
		s.Dots = append(s.Dots, dot{
			X: position(math.Log2(timeOf(side))), Y: results.Round(100 - side.Score),
			LabelY: results.Round(100 * (float64(i) + 0.5) / float64(len(runs))),
			Label:  run.Name(), Figures: dotFigures(side, limits), Ready: !suite.Voice || side.Verdict == results.Ready,
		})
	}
	for i, d := range s.Dots {
		covers := func(later dot) bool { return math.Abs(later.X-d.X) < 2 && math.Abs(later.Y-d.Y) < 2 }
		if at := slices.IndexFunc(s.Dots[i+1:], covers); at >= 0 {
			s.Dots[i].Figures += fmt.Sprint(" · behind dot ", i+at+2)
		}
	}
	if suite.Voice {
		s.Corner = &dot{X: position(0), Y: results.Round(100 - limits.Score)}
	}
	return s
}

func dotFigures(side results.Side, limits results.VoiceLimits) string {
	text := fmt.Sprintf("%s · reply %.2f s", score(side.Score), side.ReplySeconds)
	if side.Verdict == "" {
		return text
	}
	if side.FirstWord > 0 {
		text += fmt.Sprintf(" · first word %.2f s", side.FirstWord)
	}
	if failsMustPass(side, limits) {
		return text + " · fails a task that must pass"
	}
	return text + " · " + verdict(side)
}
