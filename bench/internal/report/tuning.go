package report

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/tuning"
	"github.com/toolhoist/toolhoist/internal/term"
)

// Tuning reports what tune found.
func Tuning(c *tuning.Choice) Proposal {
	return Proposal{
		title: "toolhoist tune: " + c.Model + " on " + c.Suite, tables: tuningTables(c),
		config: c.Config, persona: c.Persona, answer: tuningAnswer(c),
	}
}

func tuningTables(c *tuning.Choice) []Table {
	header := func(labels ...string) []string {
		return append(labels, "merit", "score", "right calls", "wrong", "of them needless", "handed over", "a task takes")
	}
	row := func(f tuning.Figures, labels ...string) []string {
		handedOver := unknown
		if c.Fallback != "" {
			handedOver = strconv.Itoa(f.HandedOver)
		}
		return append(labels, score(f.Merit), score(f.Score), strconv.Itoa(f.Right()), strconv.Itoa(f.Wrong),
			strconv.Itoa(f.Needless), handedOver, measured("%.2f s", f.Seconds))
	}
	tried := Table{
		Title:  fmt.Sprintf("Tried, on the picking half (%d tasks)", c.PickingTasks),
		Header: header("settings", "threshold"), Labels: 1,
		Note: fmt.Sprintf("Each is at its best threshold. Merit is the score, except that a task, or a whole turn, with "+
			"wrong calls gets %g for each.", -100*c.WrongCost),
	}
	for _, candidate := range c.Candidates {
		tried.Rows = append(tried.Rows, row(candidate.Best.Figures, candidate.Name, threshold(candidate.Best)))
	}
	pick := c.Pick()
	tables := []Table{tried.withoutEmptyColumns()}
	if len(pick.Sweep) > 1 {
		sweep := Table{
			Title: "Thresholds for " + pick.Name + ", on the picking half", Header: header("threshold"), Labels: 1,
			Note: "Swept over the recorded replies, so times leave out asking again without tools.",
		}
		for _, point := range pick.Sweep {
			sweep.Rows = append(sweep.Rows, row(point.Figures, threshold(point)))
		}
		tables = append(tables, sweep.withoutEmptyColumns())
	}
	heldOut := Table{
		Title: fmt.Sprintf("On the held-out half (%d tasks)", c.HeldOutTasks), Header: header("settings"), Labels: 1,
		Rows: [][]string{row(c.Defaults, c.Candidates[0].Name)},
	}
	if picksAChange(c) {
		heldOut.Rows = append(heldOut.Rows, row(c.Tuned, pick.Name+", threshold "+threshold(pick.Best)))
	}
	return append(tables, heldOut.withoutEmptyColumns())
}

func threshold(p tuning.Point) string {
	if p.Threshold == 0 {
		return "none"
	}
	return strconv.FormatFloat(p.Threshold, 'g', -1, 64)
}

func picksAChange(c *tuning.Choice) bool { return c.Picked != 0 || c.Pick().Best.Threshold > 0 }

// tuningAnswer names the pick, its gain and the command that serves it, after any notes on what could not be tried.
func tuningAnswer(c *tuning.Choice) (answer []fact) {
	for _, note := range c.Notes {
		answer = append(answer, fact{"Note", note})
	}
	answer = append(answer, fact{"Pick", tuningPick(c)}, fact{"Gain", tuningGain(c)})
	return append(answer, fact{"Serve", c.Command})
}

func tuningPick(c *tuning.Choice) string {
	if !c.Improved {
		return "Nothing beats the defaults, so the config keeps them."
	}
	parts := []string{c.Flags}
	if c.Fallback != "" && c.Pick().Best.Threshold > 0 {
		parts = append(parts, c.Fallback+" as the fallback")
	}
	if c.Persona != "" {
		parts = append(parts, "a new system prompt, which your agent must send")
	}
	return cmp.Or(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", and "), c.Pick().Name)
}

func tuningGain(c *tuning.Choice) string {
	change := fmt.Sprintf("%s in merit on the %d held-out tasks (95%% interval %s to %s)", signed(c.Gain.Points), c.HeldOutTasks,
		signed(c.Gain.Low), signed(c.Gain.High))
	switch {
	case !picksAChange(c):
		return "None."
	case !c.Improved:
		return "None. The best of the picking half gave " + change + "."
	case c.Gain.WithinNoise:
		change += ". That is within noise: it takes more tasks to tell it from luck"
	}
	change += fmt.Sprintf(". The score goes from %s to %s, wrong calls from %d to %d, and a task's time by %+.2f s.",
		score(c.Defaults.Score), score(c.Tuned.Score), c.Defaults.Wrong, c.Tuned.Wrong, c.Tuned.Seconds-c.Defaults.Seconds)
	if c.Swept {
		change += " These figures too are swept over recorded replies."
	}
	return change
}

// TuningHTML writes the same as Tuning on one page, with a chart of right against wrong calls.
func TuningHTML(w io.Writer, c *tuning.Choice) error {
	page, err := template.New("tuning.html").Funcs(template.FuncMap{"text": term.Safe}).
		ParseFS(pageFiles, "tuning.html", "parts.html", "page.css")
	if err != nil {
		return err
	}
	p := Tuning(c)
	return page.Execute(w, map[string]any{
		"Title": p.title, "Choice": c, "Answer": p.answer, "Tables": p.tables, "Chart": newCurves(c),
	})
}

// curves has a line for each candidate, from no threshold at the upper right towards the origin.
type curves struct {
	Lines          []curve
	XTicks, YTicks []spot
}

// curve is one candidate's sweep. Points are its spots as an SVG polyline takes them.
type curve struct {
	Name, Colour, Points string
	Spots                []spot
}

// spot is a threshold on a curve, or a tick of an axis, in pixels from the upper left.
type spot struct {
	X, Y       float64
	Label, Tip string
	Best       bool
}

func newCurves(c *tuning.Choice) (chart curves) {
	const width, height, ticks = 600, 320, 4
	colours := []string{"#3a7bd5", "#d9692a", "#2e9e6b", "#a05ad0", "#c99a06", "#d4477a", "#1fa3b5", "#8a8f98"}
	perX, perY := 1, 1 // calls between two ticks
	for _, candidate := range c.Candidates {
		for _, p := range candidate.Sweep {
			perX, perY = max(perX, (p.Wrong+ticks-1)/ticks), max(perY, (p.Right()+ticks-1)/ticks)
		}
	}
	for i := range ticks + 1 {
		chart.XTicks = append(chart.XTicks, spot{X: float64(width * i / ticks), Label: strconv.Itoa(i * perX)})
		chart.YTicks = append(chart.YTicks, spot{Y: float64(height - height*i/ticks), Label: strconv.Itoa(i * perY)})
	}
	for i, candidate := range c.Candidates {
		line := curve{Name: candidate.Name, Colour: colours[i%len(colours)]}
		for _, p := range candidate.Sweep {
			s := spot{
				X: float64(width * p.Wrong / (perX * ticks)), Y: float64(height - height*p.Right()/(perY*ticks)),
				Label: threshold(p), Best: p.Threshold == candidate.Best.Threshold,
				Tip: fmt.Sprintf("threshold %s: %d right, %d wrong", threshold(p), p.Right(), p.Wrong),
			}
			line.Spots, line.Points = append(line.Spots, s), line.Points+fmt.Sprintf("%g,%g ", s.X, s.Y)
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart
}
