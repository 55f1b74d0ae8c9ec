package tuning

import (
	"fmt"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/proxy"
)

// Choice is what tune found. Everything is picked on one half of the tasks; Defaults and Tuned are from the other.
type Choice struct {
	Version      int     `json:"version"`
	Suite        string  `json:"suite"`
	Model        string  `json:"model"`
	Fallback     string  `json:"fallback,omitempty"`
	WrongCost    float64 `json:"wrong_cost"`
	PickingTasks int     `json:"picking_tasks"`
	HeldOutTasks int     `json:"held_out_tasks"`
	// Swept says that the held-out figures too come from recorded replies, and so lack the time of any second request.
	Swept bool `json:"swept"`

	Candidates []Candidate `json:"candidates"` // the first is the starting point
	Picked     int         `json:"picked"`
	Notes      []string    `json:"notes,omitempty"` // on what could not be tried

	Defaults Figures            `json:"defaults"`
	Tuned    Figures            `json:"tuned"`
	Gain     results.Difference `json:"gain"` // in merit
	// Improved says that the pick also beat the starting point on the held-out half. Only then is it written.
	Improved bool `json:"improved"`

	// Flags are the settings in which the config differs from the starting point, and Command serves it.
	Flags   string `json:"flags,omitempty"`
	Command string `json:"command"`
	Config  string `json:"config"`
	Persona string `json:"persona,omitempty"`

	Search Search `json:"-"`
}

// NewChoice returns a choice with no candidate yet. fallback may be nil.
func NewChoice(suite *task.Suite, wrongCost float64, fallback *results.Run) (*Choice, error) {
	s, err := NewSearch(suite.Tasks, fallback)
	c := &Choice{
		Version: Version, Suite: suite.Name, WrongCost: wrongCost,
		PickingTasks: len(s.Picking), HeldOutTasks: len(s.HeldOut), Search: s,
	}
	if !s.SeesNeedlessCalls() {
		c.Notes = []string{"A half has no turn that needs no call, so --follow-up was left out, and nothing speaks against " +
			"a setting that calls too eagerly. Add negations and look-alikes with tool: none."}
	}
	return c, err
}

// Candidate is one set of settings on the picking half, at its best threshold.
type Candidate struct {
	Name  string  `json:"name"`
	Best  Point   `json:"best"`
	Sweep []Point `json:"sweep"`

	Run *results.Run `json:"-"`
}

// Add sweeps a run, and picks it if it beats the pick so far. With equal merit the earlier, which is the simpler, stays.
func (c *Choice) Add(name string, run *results.Run) {
	sweep := c.sweep(run)
	c.Candidates = append(c.Candidates, Candidate{name, best(sweep), sweep, run})
	if last := len(c.Candidates) - 1; c.Candidates[last].Best.Merit > c.Pick().Best.Merit {
		c.Picked = last
	}
}

// Pick is the best candidate so far.
func (c *Choice) Pick() Candidate { return c.Candidates[c.Picked] }

// Settings are the candidate's, with its best threshold.
func (c Candidate) Settings() proxy.Backend {
	s := c.Run.Conditions.Settings.Proxy
	s.MinConfidence = c.Best.Threshold
	return s
}

// Conclude grades the held-out half: of defaults, a run with the settings start, and of tuned, a run of the pick, from which
// calls under threshold are withheld. It writes the config of the pick, or else of the starting point.
func (c *Choice) Conclude(start proxy.Backend, defaults, tuned *results.Run, threshold float64) (err error) {
	c.Defaults, c.Tuned = c.figures(defaults, 0, c.Search.HeldOut), c.figures(tuned, threshold, c.Search.HeldOut)
	c.Gain = gain(c.Defaults.merits, c.Tuned.merits)
	c.Improved = c.Gain.Points > 0
	run, chosen := c.Candidates[0].Run, start
	if c.Improved {
		run, chosen = c.Pick().Run, c.Pick().Settings()
		if run.Persona != nil {
			c.Persona = run.Persona.Text
		}
	}
	c.Flags = Changes(start, withoutMeasuring(chosen))
	c.Config, err = config(run, chosen, c.Search.fallback)
	return err
}

// Changes writes as flags the settings in which with differs from start, leaving out a minimum that only measures.
func Changes(start, with proxy.Backend) string {
	var flags []string
	start = withoutMeasuring(start)
	before := settings.OfBench(&start)
	for i, setting := range settings.OfBench(&with) {
		switch value := setting.Value(); value {
		case before[i].Value(), MeasuringMinimum:
		case true:
			flags = append(flags, setting.Flag)
		default:
			flags = append(flags, fmt.Sprint(setting.Flag, " ", value))
		}
	}
	return strings.Join(flags, " ")
}

// config is a file for serve, in which clients find the model under the name that they ask the backend for.
func config(run *results.Run, chosen proxy.Backend, fallback *results.Run) (string, error) {
	const fallbackName = "fallback"
	var models mapping
	chosen = withoutMeasuring(chosen)
	entry := modelEntry(run.Conditions.Backend.URL, "", chosen)
	if fallback == nil || chosen.MinConfidence == 0 {
		return configText(models.with(run.Model, entry))
	}
	recorded := fallback.Conditions
	spare := modelEntry(recorded.Backend.URL, fallback.Model, withoutMeasuring(recorded.Settings.Proxy))
	return configText(models.with(run.Model, entry.with("fallback", fallbackName)).with(fallbackName, spare))
}

// withoutMeasuring drops a minimum confidence that only served to have the calls measured.
func withoutMeasuring(s proxy.Backend) proxy.Backend {
	if s.MinConfidence <= negligibleMinimum && s.FollowUp == "" {
		s.MinConfidence = 0
	}
	return s
}
