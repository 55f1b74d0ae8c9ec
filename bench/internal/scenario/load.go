// Package scenario is the kind of suite in which each thing that a user says has its expected calls, or none.
package scenario

import (
	"cmp"
	_ "embed" // the built-in suites
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/suitefile"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// The files of the built-in suites, and the short one from which users start.
var (
	//go:embed robot.yaml
	Robot []byte
	//go:embed chains.yaml
	Chains []byte
	//go:embed dialogue.yaml
	Dialogue []byte
	//go:embed intents.yaml
	Intents []byte
	//go:embed nav2.yaml
	Nav2 []byte
	//go:embed starter.yaml
	Starter []byte
)

// suiteFile is a suite as it is written. Here and in the other types named File, a part stays a node so that an error
// about it can give its line.
type suiteFile struct {
	suitefile.Header `yaml:",inline"`
	Scoring          string      `yaml:"scoring"`
	WholeTurns       bool        `yaml:"whole_turns"`
	NeverSays        yaml.Node   `yaml:"never_says"`
	MinScore         float64     `yaml:"min_score"`
	Voice            bool        `yaml:"voice"`
	Surfaces         []yaml.Node `yaml:"surfaces"`
}

// surfaceFile is a persona with its tools and scenarios.
type surfaceFile struct {
	Name      string      `yaml:"name"`
	Persona   string      `yaml:"persona"`
	Tools     []yaml.Node `yaml:"tools"`
	Scenarios []yaml.Node `yaml:"scenarios"`
}

// scenarioFile has either its one step inline, or several in Steps.
type scenarioFile struct {
	ID       string      `yaml:"id"`
	Group    string      `yaml:"group"`
	MustPass bool        `yaml:"must_pass"`
	Half     task.Half   `yaml:"half"`
	History  []yaml.Node `yaml:"history"`
	Steps    []yaml.Node `yaml:"steps"`
	StepFile `yaml:",inline"`
}

// surface is a persona with its tools.
type surface struct {
	name, persona string
	tools         []tool
	scoring       string
	wholeTurns    bool
	neverSays     []phrase // in any step
}

// The ways of scoring a step.
const (
	rubric = "rubric" // partial credit for the first call
	exact  = "exact"  // all or nothing for the first call
	strict = "strict" // all or nothing for the whole reply
)

// Load reads a suite from YAML or JSON. Its errors name the line.
func Load(text []byte) (*task.Suite, error) {
	root, err := yamlfile.Parse(text)
	if err != nil {
		return nil, err
	}
	file := suiteFile{
		Header:  suitefile.Header{Version: suitefile.Version, Temperature: 0.1, MaxTokens: 512},
		Scoring: rubric, Voice: true,
	}
	if err := decode(root, &file, "a suite"); err != nil {
		return nil, err
	}
	suite, err := file.Suite(root)
	if err != nil {
		return nil, err
	}
	scoring := strings.ToLower(strings.TrimSpace(file.Scoring))
	switch {
	case !slices.Contains([]string{rubric, exact, strict}, scoring):
		return nil, yamlfile.KeyErrorf(root, "scoring", "scoring is strict, exact or rubric, not %q", file.Scoring)
	case scoring != strict && (file.WholeTurns || !absent(&file.NeverSays)):
		return nil, yamlfile.Errorf(root, "whole_turns and never_says need scoring: strict")
	case !(file.MinScore >= 0 && file.MinScore <= task.FullScore):
		return nil, yamlfile.KeyErrorf(root, "min_score", "min_score must be from 0 to 100")
	case len(file.Surfaces) == 0:
		return nil, yamlfile.Errorf(root, "the suite has no surfaces")
	}
	neverSays, err := loadPhrases(&file.NeverSays)
	if err != nil {
		return nil, err
	}
	suite.Voice, suite.MinScore = file.Voice, file.MinScore
	lines := map[string]int{}
	for i := range file.Surfaces {
		s, scenarios, err := loadSurface(&file.Surfaces[i])
		if err != nil {
			return nil, err
		}
		if len(scenarios) == 0 {
			return nil, yamlfile.Errorf(&file.Surfaces[i], "the surface %q has no scenarios", s.name)
		}
		s.scoring, s.wholeTurns, s.neverSays = scoring, file.WholeTurns, neverSays
		for j := range scenarios {
			node := &scenarios[j]
			t, err := s.loadScenario(node)
			if err != nil {
				return nil, err
			}
			if line, taken := lines[t.ID]; taken {
				return nil, yamlfile.Errorf(node, "the id %q is already used on line %d", t.ID, line)
			}
			lines[t.ID] = node.Line
			suite.Tasks = append(suite.Tasks, t)
		}
	}
	return suite, nil
}

func loadSurface(node *yaml.Node) (*surface, []yaml.Node, error) {
	var file surfaceFile
	if err := decode(node, &file, "a surface"); err != nil {
		return nil, nil, err
	}
	s := &surface{name: strings.TrimSpace(file.Name), persona: strings.TrimSpace(file.Persona)}
	switch {
	case s.name == "":
		return nil, nil, yamlfile.Errorf(node, "the surface has no name")
	case len(file.Tools) == 0:
		return nil, nil, yamlfile.Errorf(node, "the surface %q has no tools", s.name)
	}
	for i := range file.Tools {
		t, err := loadTool(&file.Tools[i])
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(s.tools, func(other tool) bool { return other.Name == t.Name }) {
			return nil, nil, yamlfile.Errorf(&file.Tools[i], "the tool %q is declared twice", t.Name)
		}
		s.tools = append(s.tools, t)
	}
	return s, file.Scenarios, nil
}

func (s *surface) loadScenario(node *yaml.Node) (task.Task, error) {
	var file scenarioFile
	if err := decode(node, &file, "a scenario"); err != nil {
		return task.Task{}, err
	}
	id := strings.TrimSpace(file.ID)
	if id == "" {
		return task.Task{}, yamlfile.Errorf(node, "the scenario has no id")
	}
	half := task.Half(strings.NewReplacer("-", "_", " ", "_").Replace(fold(string(file.Half))))
	if !slices.Contains([]task.Half{"", task.Picking, task.HeldOut}, half) {
		return task.Task{}, yamlfile.KeyErrorf(node, "half", "half is picking or held_out, not %q", file.Half)
	}
	history, err := loadHistory(file.History)
	if err != nil {
		return task.Task{}, err
	}
	steps, err := s.loadSteps(node, file, endsWithResult(history))
	if err != nil {
		return task.Task{}, err
	}
	var said, wanted []string
	var shape strings.Builder
	for _, step := range steps {
		if step.user != "" {
			said = append(said, step.user)
		}
		wanted = append(wanted, step.String())
		for _, call := range step.calls {
			shape.WriteString(call.tool.Name + " ")
		}
		shape.WriteString(";")
	}
	return task.Task{
		Info: task.Info{
			ID: s.name + "/" + id, Group: cmp.Or(strings.TrimSpace(file.Group), s.name),
			Prompt: strings.Join(said, " → "), Expected: strings.Join(wanted, " → "),
			NeedsCall: slices.ContainsFunc(steps, func(st step) bool { return len(st.calls) > 0 }),
			MustPass:  file.MustPass, Half: half, Shape: shape.String(),
			NoCallStep: slices.ContainsFunc(steps, func(st step) bool { return st.user != "" && len(st.calls) == 0 }),
		},
		OneReply: len(steps) == 1 && !s.wholeTurns,
		Run:      conversation{s, history, steps}.run,
	}, nil
}

func (s *surface) loadSteps(node *yaml.Node, file scenarioFile, followsCall bool) ([]step, error) {
	if len(file.Steps) == 0 {
		only, err := s.loadStep(node, file.StepFile, followsCall)
		return []step{only}, err
	}
	for pair := range slices.Chunk(yamlfile.Resolve(node).Content, 2) {
		key := pair[0]
		if !slices.Contains([]string{"id", "group", "must_pass", "half", "history", "steps"}, key.Value) {
			return nil, yamlfile.Errorf(key, "in a scenario with steps, %s belongs to a step", key.Value)
		}
	}
	steps := make([]step, len(file.Steps))
	for i := range file.Steps {
		var written StepFile
		err := decode(&file.Steps[i], &written, "a step")
		if err == nil {
			steps[i], err = s.loadStep(&file.Steps[i], written, followsCall)
		}
		if err != nil {
			return nil, err
		}
		followsCall = len(steps[i].calls) > 0 && !s.wholeTurns
	}
	return steps, nil
}

// find returns the tool that node names, in any letter case if that leaves no doubt.
func (s *surface) find(node *yaml.Node) (*tool, error) {
	names := make([]string, len(s.tools))
	for i, t := range s.tools {
		names[i] = t.Name
	}
	at := index(names, yamlfile.Resolve(node).Value)
	if at >= 0 {
		return &s.tools[at], nil
	}
	return nil, yamlfile.Errorf(node, "the surface %q has no tool %q; its tools are %s", s.name, yamlfile.Resolve(node).Value,
		strings.Join(names, ", "))
}

// index finds name among names as it is written, or else in another letter case. It returns -1 if that finds several.
func index(names []string, name string) int {
	name = strings.TrimSpace(name)
	exact := slices.Index(names, name)
	if exact >= 0 {
		return exact
	}
	alike := func(other string) bool { return strings.EqualFold(other, name) }
	first := slices.IndexFunc(names, alike)
	if first >= 0 && !slices.ContainsFunc(names[first+1:], alike) {
		return first
	}
	return -1
}

func describe(node *yaml.Node) string {
	if node.Kind == yaml.SequenceNode {
		return "a list"
	}
	return fmt.Sprintf("%.40q", node.Value)
}
