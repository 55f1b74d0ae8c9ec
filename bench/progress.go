package bench

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/internal/term"
)

// progress is a bar on a terminal, and elsewhere a line for each trial. It is drawn only between trials, so that it
// takes no time from a model on the same machine.
type progress struct {
	log           io.Writer
	run           *results.Run
	before, total int // trials that were done at the start, and that will be at the end
	start         time.Time
}

func newProgress(log io.Writer, run *results.Run, missing int) *progress {
	p := &progress{log, run, len(run.Trials), len(run.Trials) + missing, time.Now()}
	if p.before > 0 {
		fmt.Fprintf(log, "Resuming %s after %d of %d trials.\n", term.Safe(run.Name()), p.before, p.total)
	}
	if term.Is(log) {
		p.draw()
	}
	return p
}

// advance shows the run's newest trial, and reports whether it was the last.
func (p *progress) advance() bool {
	done := len(p.run.Trials)
	if term.Is(p.log) {
		p.draw()
	} else {
		trial := p.run.Trials[done-1]
		raw := ""
		if len(trial.Raw.Turns) > 0 { // tune picks without it
			raw = fmt.Sprintf("raw %.0f, ", trial.Raw.Score)
		}
		fmt.Fprint(p.log, term.Safe(fmt.Sprintf("%s %d/%d %s: %sproxied %.0f%s\n", p.run.Name(), done, p.total,
			trial.Task, raw, trial.Proxied.Score, p.left())))
	}
	return done == p.total
}

func (p *progress) draw() {
	const width = 20
	done := len(p.run.Trials)
	filled := width * done / p.total
	fmt.Fprintf(p.log, "\r%s %s%s %d/%d%s\x1b[K", text.Snip(term.Safe(p.run.Name()), 30, "…"),
		strings.Repeat("█", filled), strings.Repeat("░", width-filled), done, p.total, p.left())
}

func (p *progress) left() string {
	done := len(p.run.Trials)
	if done == p.before || done == p.total {
		return ""
	}
	each := time.Since(p.start) / time.Duration(done-p.before)
	return fmt.Sprintf(", %s left", (each * time.Duration(p.total-done)).Round(time.Second))
}

func (p *progress) end() {
	if term.Is(p.log) {
		fmt.Fprintln(p.log)
	}
}
