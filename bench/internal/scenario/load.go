// Package scenario is the kind of suite in which each thing that a user says has one expected call, or none.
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
	//go:embed intents.yaml
	Intents []byte
	//go:embed starter.yaml
	Starter []byte
)

type suiteFile struct {
	suitefile.Header `yaml:",inline"`
	Scoring          string      `yaml:"scoring"`
	Voice            bool        `yaml:"voice"`
	Surfaces         []yaml.Node `yaml:"surfaces"`
}

type surfaceFile struct {
	Name      string      `yaml:"name"`
	Persona   string      `yaml:"persona"`
	Tools     []yaml.Node `yaml:"tools"`
	Scenarios []yaml.Node `yaml:"scenarios"`
}

type scenarioFile struct {
	ID       string      `yaml:"id"`
	Group    string      `yaml:"group"`
	Steps    []yaml.Node `yaml:"steps"`
	StepFile `yaml:",inline"`
}

// surface is a persona with its tools.
type surface struct {
	name, persona string
	tools         []tool
	exact         bool // a step scores all or nothing
}

// Load reads a suite from YAML or JSON. Its errors name the line.
func Load(text []byte) (*task.Suite, error) {
	root, err := yamlfile.Parse(text)
	if err != nil {
		return nil, err
	}
	file := suiteFile{
		Header:  suitefile.Header{Version: suitefile.Version, Temperature: 0.1, MaxTokens: 512},
		Scoring: "rubric", Voice: true,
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
	case scoring != "rubric" && scoring != "exact":
		return nil, yamlfile.KeyErrorf(root, "scoring", "scoring is rubric or exact, not %q", file.Scoring)
	case len(file.Surfaces) == 0:
		return nil, yamlfile.Errorf(root, "the suite has no surfaces")
	}
	suite.Voice = file.Voice
	lines := map[string]int{}
	for i := range file.Surfaces {
		s, scenarios, err := loadSurface(&file.Surfaces[i])
		if err != nil {
			return nil, err
		}
		s.exact = scoring == "exact"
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
	case len(file.Scenarios) == 0:
		return nil, nil, yamlfile.Errorf(node, "the surface %q has no scenarios", s.name)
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
	steps, err := s.loadSteps(node, file)
	if err != nil {
		return task.Task{}, err
	}
	var said, expected []string
	for _, step := range steps {
		if step.user != "" {
			said = append(said, step.user)
		}
		expected = append(expected, step.String())
	}
	return task.Task{
		Info: task.Info{
			ID: s.name + "/" + id, Group: cmp.Or(strings.TrimSpace(file.Group), s.name),
			Prompt: strings.Join(said, " → "), Expected: strings.Join(expected, " → "),
			NeedsCall: slices.ContainsFunc(steps, func(st step) bool { return st.tool != nil }),
		},
		OneReply: len(steps) == 1,
		Run:      conversation{s, steps}.run,
	}, nil
}

func (s *surface) loadSteps(node *yaml.Node, file scenarioFile) ([]step, error) {
	if len(file.Steps) == 0 {
		only, err := s.loadStep(node, file.StepFile, nil)
		return []step{only}, err
	}
	for pair := range slices.Chunk(yamlfile.Resolve(node).Content, 2) {
		key := pair[0]
		if !slices.Contains([]string{"id", "group", "steps"}, key.Value) {
			return nil, yamlfile.Errorf(key, "in a scenario with steps, %s belongs to a step", key.Value)
		}
	}
	steps := make([]step, len(file.Steps))
	var previous *step
	for i := range file.Steps {
		var written StepFile
		err := decode(&file.Steps[i], &written, "a step")
		if err == nil {
			steps[i], err = s.loadStep(&file.Steps[i], written, previous)
		}
		if err != nil {
			return nil, err
		}
		previous = &steps[i]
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
