package tuning

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/settings"
)

// Version is that of tune.json's format.
const Version = 1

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

	Config  string `json:"config"`
	Persona string `json:"persona,omitempty"`
}

// Candidate is one set of settings on the picking half, at its best threshold.
type Candidate struct {
	Name  string  `json:"name"`
	Best  Point   `json:"best"`
	Sweep []Point `json:"sweep"`

	Run *results.Run `json:"-"`
}

// Add sweeps a run, and picks it if it beats the pick so far. With equal merit the earlier, which is the simpler, stays.
func (c *Choice) Add(name string, run *results.Run, picking Judge) {
	sweep := picking.Sweep(run)
	c.Candidates = append(c.Candidates, Candidate{name, Best(sweep), sweep, run})
	if last := len(c.Candidates) - 1; c.Candidates[last].Best.Merit > c.Pick().Best.Merit {
		c.Picked = last
	}
}

// Pick is the best candidate so far.
func (c *Choice) Pick() Candidate { return c.Candidates[c.Picked] }

// Settings are the candidate's, with its best threshold.
func (c Candidate) Settings() settings.Proxy {
	s := c.Run.Conditions.Settings.Proxy
	s.MinConfidence = c.Best.Threshold
	return s
}

// Conclude takes the held-out figures, and writes the config of the pick, or else of the starting point.
func (c *Choice) Conclude(defaults, tuned Figures, start settings.Proxy, fallback *results.Run) (err error) {
	c.Defaults, c.Tuned, c.Gain = defaults, tuned, Gain(defaults, tuned)
	c.Improved = c.Gain.Points > 0
	pick, chosen := c.Pick(), start
	if c.Improved {
		chosen = pick.Settings()
		if pick.Run.Persona != nil {
			c.Persona = pick.Run.Persona.Text
		}
	}
	if chosen.MinConfidence == 0 {
		fallback = nil
	}
	c.Config, err = config(pick.Run, chosen, fallback)
	return err
}

// config is a file for serve, in which clients find the model under the name that they ask the backend for.
func config(run *results.Run, chosen settings.Proxy, fallback *results.Run) (string, error) {
	const fallbackName = "fallback"
	models := mapping{run.Model, entry(run, chosen)}
	if fallback != nil {
		models = mapping{
			run.Model, append(entry(run, chosen), "fallback", fallbackName),
			fallbackName, append(entry(fallback, fallback.Conditions.Settings.Proxy), "model", fallback.Model),
		}
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(mapping{"models", models}), encoder.Close()); err != nil {
		return "", fmt.Errorf("cannot write the config: %w", err)
	}
	return text.String(), nil
}

func entry(run *results.Run, s settings.Proxy) mapping {
	if s.MinConfidence <= lowEnough && s.FollowUp == "" {
		s.MinConfidence = 0 // it only served to measure
	}
	if s.Examples != "" && !strings.EqualFold(s.Examples, examples.Auto) {
		s.Examples, _ = filepath.Abs(s.Examples) // a config reads a relative path from its own folder
	}
	m := mapping{"backend", cmp.Or(run.Conditions.Backend.URL, "http://127.0.0.1:8080/v1")}
	for _, setting := range s.List() {
		if !setting.IsDefault {
			m = append(m, setting.Key, setting.Value)
		}
	}
	return m
}

// mapping holds keys and values in turn, in the order that a Go map would lose.
type mapping []any

func (m mapping) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, item := range m {
		child := &yaml.Node{}
		if err := child.Encode(item); err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	return node, nil
}
