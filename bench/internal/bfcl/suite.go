// Package bfcl is the kind of suite that holds single-turn tasks of the Berkeley Function Calling Leaderboard, and
// grades them as its checker does. The tasks come from the user's own copy.
package bfcl

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/suitefile"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

var categories = []string{
	"simple_python", "simple_java", "simple_javascript", "multiple", "parallel", "parallel_multiple", "irrelevance",
	"live_simple", "live_multiple", "live_parallel", "live_parallel_multiple", "live_irrelevance", "live_relevance",
}

// expectation is what a category asks of a reply.
type expectation int

const (
	theseCalls expectation = iota
	noCall
	anyCall
)

func expectationOf(category string) expectation {
	switch {
	case strings.HasSuffix(category, "irrelevance"):
		return noCall
	case strings.HasSuffix(category, "relevance"):
		return anyCall
	}
	return theseCalls
}

// suiteFile is a suite as Import writes it.
type suiteFile struct {
	suitefile.Header `yaml:",inline"`
	Kind             string `yaml:"kind"`
	// Each task is a line of BFCL's JSON with its ground_truth. It stays text, in which 5.0 cannot turn into 5.
	Tasks []yaml.Node `yaml:"tasks"`
}

var defaults = suitefile.Header{Version: suitefile.Version, Name: "bfcl", Temperature: 0.001, MaxTokens: 1024}

// Load reads a suite that Import wrote. Its errors name the line.
func Load(text []byte) (*task.Suite, error) {
	root, err := yamlfile.Parse(text)
	if err != nil {
		return nil, err
	}
	file := suiteFile{Header: defaults}
	if err := yamlfile.Decode(root, &file); err != nil {
		return nil, err
	}
	suite, err := file.Suite(root)
	if err != nil {
		return nil, err
	}
	if len(file.Tasks) == 0 {
		return nil, yamlfile.Errorf(root, "the suite has no tasks")
	}
	suite.GroupsApart = true
	taken := map[string]bool{}
	for i := range file.Tasks {
		e, err := readEntry(file.Tasks[i].Value)
		if err == nil && taken[e.id] {
			err = fmt.Errorf("%s is there twice", e.id)
		}
		if err != nil {
			return nil, yamlfile.Errorf(&file.Tasks[i], "%w", err)
		}
		taken[e.id], suite.Tasks = true, append(suite.Tasks, e.task())
	}
	return suite, nil
}

// entry is one of BFCL's tasks, with the calls that count as right.
type entry struct {
	id, category string
	expects      expectation
	messages     []task.Message
	tools        []task.Tool
	answers      []answer
}

// categoryOf gives "live_simple" for "live_simple_12-4-0".
func categoryOf(id string) string { return id[:max(strings.LastIndexByte(id, '_'), 0)] }

func readEntry(line string) (entry, error) {
	if !gjson.Valid(line) {
		return entry{}, errors.New("a task is one of BFCL's lines of JSON, as text")
	}
	fields := gjson.Parse(line).Map()
	e := entry{id: fields["id"].Str, category: categoryOf(fields["id"].Str)}
	e.expects = expectationOf(e.category)
	for _, message := range fields["question"].Get("0").Array() {
		role := message.Get("role").Str
		if !slices.Contains([]string{task.System, task.User, task.Assistant}, role) {
			return e, fmt.Errorf("%s has a message with the role %q", e.id, role)
		}
		e.messages = append(e.messages, task.Message{Role: role, Content: message.Get("content").Str})
	}
	switch {
	case !slices.Contains(categories, e.category):
		return e, fmt.Errorf("%q is in none of the single-turn categories, %s", e.id, strings.Join(categories, ", "))
	case len(e.messages) == 0:
		return e, fmt.Errorf("%s has no question", e.id)
	case e.expects == theseCalls && len(fields["ground_truth"].Array()) == 0:
		return e, fmt.Errorf("%s has no ground_truth", e.id)
	}
	l := python
	if other, ok := map[string]language{"simple_java": java, "simple_javascript": javaScript}[e.category]; ok {
		l = other
	}
	functions := fields["function"].Array()
	for _, function := range functions {
		if !function.Get("parameters").IsObject() {
			return e, fmt.Errorf("a function of %s has no parameters", e.id)
		}
		e.tools = append(e.tools, l.offer(function))
	}
	for _, truth := range fields["ground_truth"].Array() {
		for name, values := range truth.ForEach {
			at := slices.IndexFunc(functions, func(f gjson.Result) bool { return f.Get("name").Str == name.Str })
			if strings.Contains(e.category, "simple") && len(functions) > 0 {
				at = 0 // whatever the answer calls it
			}
			right, isDict := decode(values).(map[string]any)
			if at < 0 || !isDict {
				return e, fmt.Errorf("the ground_truth of %s is no call of one of its functions", e.id)
			}
			e.answers = append(e.answers, answer{e.tools[at].Name, l, functions[at].Get("parameters"), right})
		}
	}
	return e, nil
}

func (e entry) task() task.Task {
	expected := map[expectation]string{noCall: "no call", anyCall: "any call"}[e.expects]
	for i, a := range e.answers {
		if i > 0 {
			expected += " and "
		}
		expected += a.String()
	}
	return task.Task{
		Info: task.Info{
			ID: e.category + "/" + strings.TrimPrefix(e.id, e.category+"_"), Group: e.category,
			Prompt: e.messages[len(e.messages)-1].Content, Expected: expected, NeedsCall: e.expects != noCall,
		},
		OneReply: true,
		Run: func(ctx context.Context, model task.Model) (task.Outcome, error) {
			reply, err := model.Ask(ctx, e.messages, e.tools)
			return e.grade(reply), err
		},
	}
}

// String shows the first right value of each argument that is needed.
func (a answer) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(a.values)) {
		right := elements(a.values[name])
		if len(right) > 0 && !optional(a.values[name]) {
			parts = append(parts, name+": "+show(right[0]))
		}
	}
	return a.name + "(" + strings.Join(parts, ", ") + ")"
}
