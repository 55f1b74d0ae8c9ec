// Package workspace is the kind of suite in which a model works on a small project, in an agent's loop, and is graded
// on the files and the answer that it ends with.
package workspace

import (
	"cmp"
	_ "embed" // the built-in suite
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/sandbox"
	"github.com/toolhoist/toolhoist/bench/internal/suitefile"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// Builtin is the file of the built-in suite.
//
//go:embed workspace.yaml
var Builtin []byte

// suiteFile is a suite as it is written. A task stays a node so that an error about it can give its line.
type suiteFile struct {
	suitefile.Header `yaml:",inline"`
	Kind             string            `yaml:"kind"`
	MaxCalls         int               `yaml:"max_calls"`
	System           string            `yaml:"system"`
	Files            map[string]string `yaml:"files"`
	Tasks            []yaml.Node       `yaml:"tasks"`
}

// taskFile is a task as it is written.
type taskFile struct {
	ID        string                `yaml:"id"`
	Group     string                `yaml:"group"`
	Prompt    string                `yaml:"prompt"`
	Uses      yaml.Node             `yaml:"uses"`
	Changes   map[string]changeFile `yaml:"changes"`
	Check     string                `yaml:"check"`
	Answer    yaml.Node             `yaml:"answer"`
	AnswerNot yaml.Node             `yaml:"answer_not"`
	Solution  yaml.Node             `yaml:"solution"`
	NearMiss  struct {
		Fails   string    `yaml:"fails"`
		Replies yaml.Node `yaml:"replies"`
	} `yaml:"near_miss"`
}

// environment is what the tasks of a suite share.
type environment struct {
	system   string
	maxCalls int
	project  *sandbox.Project // never changed: each attempt works on a clone
}

// job is one task.
type job struct {
	environment
	id, group, prompt string
	goal              goal
	examples          []example
}

// Load reads a suite from YAML or JSON, and tries each task's solution and near miss. Its errors name the line.
func Load(text []byte) (*task.Suite, error) {
	suite, _, err := load(text)
	return suite, err
}

func load(text []byte) (*task.Suite, []*job, error) {
	root, err := yamlfile.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	file := suiteFile{Header: suitefile.Header{Version: suitefile.Version, MaxTokens: 1024}, MaxCalls: 10}
	if err := yamlfile.Decode(root, &file); err != nil {
		return nil, nil, err
	}
	suite, err := file.Suite(root)
	if err != nil {
		return nil, nil, err
	}
	shared, err := file.environment(root)
	if err != nil {
		return nil, nil, err
	}
	var jobs []*job
	for i := range file.Tasks {
		node := &file.Tasks[i]
		j, err := shared.loadJob(node)
		if err != nil {
			return nil, nil, err
		}
		sameID := slices.IndexFunc(jobs, func(other *job) bool { return other.id == j.id })
		if sameID >= 0 {
			return nil, nil, yamlfile.Errorf(node, "the id %q is already used on line %d", j.id, file.Tasks[sameID].Line)
		}
		sameGroup := slices.IndexFunc(jobs, func(other *job) bool { return strings.EqualFold(other.group, j.group) })
		if sameGroup >= 0 {
			j.group = jobs[sameGroup].group
		}
		info := task.Info{
			ID: j.id, Group: j.group, Prompt: j.prompt, Expected: j.goal.String(), NeedsCall: len(j.goal.uses) > 0,
		}
		jobs, suite.Tasks = append(jobs, j), append(suite.Tasks, task.Task{Info: info, Run: j.run})
	}
	return suite, jobs, nil
}

func (f suiteFile) environment(root *yaml.Node) (environment, error) {
	s := environment{system: strings.TrimSpace(f.System), maxCalls: f.MaxCalls}
	switch {
	case f.MaxCalls < 1:
		return s, yamlfile.KeyErrorf(root, "max_calls", "max_calls must be at least 1")
	case len(f.Tasks) == 0:
		return s, yamlfile.KeyErrorf(root, "tasks", "tasks must list at least one task")
	}
	var err error
	s.project, err = sandbox.New(f.Files)
	if err != nil {
		return s, yamlfile.KeyErrorf(root, "files", "files: %w", err)
	}
	return s, nil
}

func (s environment) loadJob(node *yaml.Node) (*job, error) {
	var file taskFile
	if err := yamlfile.Decode(node, &file); err != nil {
		return nil, err
	}
	j := &job{
		environment: s, id: strings.TrimSpace(file.ID), prompt: strings.TrimSpace(file.Prompt),
		group: cmp.Or(strings.TrimSpace(file.Group), "tasks"),
	}
	if j.id == "" || j.prompt == "" {
		return nil, yamlfile.Errorf(node, "a task needs an id and a prompt")
	}
	var err error
	j.goal, err = loadGoal(node, file, s.project)
	if err != nil {
		return nil, err
	}
	return j, j.loadExamples(file)
}

// items returns the entries of a list, and anything else as a list of one.
func items(node *yaml.Node) []*yaml.Node {
	switch {
	case node.Kind == yaml.AliasNode:
		return items(node.Alias)
	case node.IsZero() || node.ShortTag() == "!!null":
		return nil
	case node.Kind != yaml.SequenceNode:
		return []*yaml.Node{node}
	}
	entries := slices.Clone(node.Content)
	for i, entry := range entries {
		entries[i] = yamlfile.Resolve(entry)
	}
	return entries
}
