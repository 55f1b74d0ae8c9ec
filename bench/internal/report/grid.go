package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// bandWidth is how many tasks fit side by side on a sheet of paper.
const bandWidth = 40

// grid has a cell for each run and task.
type grid struct {
	Bands []band
	// Openings are the distinct ways in which tasks begin. Cells refer to them, so that the page holds each once.
	Openings []task.Opening

	ids map[*results.Run]map[string]string // of the cells, by task
}

// band is as many of the grid's columns as fit side by side, with a row for each run.
type band struct {
	Groups []taskGroup
	Rows   []gridRow
}

// taskGroup is one surface's or other group's columns in a band.
type taskGroup struct {
	Name  string
	Tasks []task.Info
}

// Short is a task's id without its surface, which the heading above it shows.
func (taskGroup) Short(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

type gridRow struct {
	Name  string
	Cells []cell
}

// cell is one run's mean scores on one task. ID is that of the popover with its trials, and Opening an index of Openings.
type cell struct {
	ID, Run      string
	Task         task.Info
	Opening      int
	Raw, Proxied float64
	Trials       []results.Trial
}

func newGrid(r *results.Results, runs []*results.Run) grid {
	g := grid{Bands: bands(r.Suite.Tasks), ids: map[*results.Run]map[string]string{}}
	known := map[string]int{}
	openingOf := func(run *results.Run, id string) int {
		opening := r.Suite.Openings[id]
		if run.Persona != nil {
			opening.Persona = run.Persona.Text
		}
		key := fmt.Sprintf("%q", opening)
		if _, found := known[key]; !found {
			known[key], g.Openings = len(g.Openings), append(g.Openings, opening)
		}
		return known[key]
	}
	for i, run := range runs {
		trials, ids := run.ByTask(), map[string]string{}
		raw, proxied := results.Scores(run.Trials, results.RawSide), results.Scores(run.Trials, results.ProxiedSide)
		for b, band := range g.Bands {
			row := gridRow{Name: name(run)}
			for _, group := range band.Groups {
				for _, t := range group.Tasks {
					ids[t.ID] = fmt.Sprintf("reply-%d-%d", i, len(ids))
					row.Cells = append(row.Cells,
						cell{ids[t.ID], row.Name, t, openingOf(run, t.ID), raw[t.ID], proxied[t.ID], trials[t.ID]})
				}
			}
			g.Bands[b].Rows = append(g.Bands[b].Rows, row)
		}
		g.ids[run] = ids
	}
	return g
}

// Popover is the id of a run's replies to a task.
func (g grid) Popover(run *results.Run, id string) string { return g.ids[run][id] }

// bands keeps each group in one piece, unless it is wider than a band.
func bands(tasks []task.Info) (all []band) {
	var names []string
	groups := map[string][]task.Info{}
	for _, t := range tasks {
		if groups[t.Group] == nil {
			names = append(names, t.Group)
		}
		groups[t.Group] = append(groups[t.Group], t)
	}
	room := 0
	for _, name := range names {
		for piece := range slices.Chunk(groups[name], bandWidth) {
			if len(piece) > room {
				all, room = append(all, band{}), bandWidth
			}
			last := &all[len(all)-1]
			last.Groups, room = append(last.Groups, taskGroup{name, piece}), room-len(piece)
		}
	}
	return all
}

func shade(score float64) string {
	switch {
	case score >= task.FullScore:
		return "full"
	case score >= 60:
		return "most"
	case score > 0:
		return "some"
	}
	return "nothing"
}
