package workspace

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/sandbox"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// goal is how a task has to end.
type goal struct {
	uses []use // in this order; if there are none, no tool may be called
	// changes holds each file that must change, with its new text, or nil if check judges it. No other may change.
	changes           map[string]*string
	check             string // Starlark
	answer, answerNot []*regexp.Regexp
}

// use is a call of one of some tools. Its result must match sees, or, if that is nil, be no error.
type use struct {
	tools []string
	sees  *regexp.Regexp
}

// useFile is a use as it is written.
type useFile struct {
	Tool yaml.Node `yaml:"tool"`
	Sees yaml.Node `yaml:"sees"`
}

// changeFile says how a file must change: To replaces From, or else is the whole text. With neither, the check judges it.
type changeFile struct {
	From string  `yaml:"from"`
	To   *string `yaml:"to"`
}

// patternFlags make a pattern ignore letter case, and ^ and $ match at each line.
const patternFlags = "(?im)"

func loadGoal(node *yaml.Node, file taskFile, project *sandbox.Project) (goal, error) {
	g := goal{check: file.Check, changes: map[string]*string{}}
	var err error
	if len(items(&file.Uses)) == 0 {
		return g, yamlfile.Errorf(node, "uses is missing: list the tools that the task needs, or write uses: none")
	}
	g.uses, err = loadUses(&file.Uses)
	if err != nil {
		return g, err
	}
	g.answer, err = loadPatterns(&file.Answer)
	if err != nil {
		return g, err
	}
	g.answerNot, err = loadPatterns(&file.AnswerNot)
	if err != nil {
		return g, err
	}
	for _, name := range slices.Sorted(maps.Keys(file.Changes)) {
		path, err := sandbox.Resolve(name)
		if err == nil {
			g.changes[path], err = file.Changes[name].apply(project, path)
		}
		if err == nil && g.changes[path] == nil && g.check == "" {
			err = fmt.Errorf("give %s a new text with to, or give the task a check", path)
		}
		if err != nil {
			return g, yamlfile.KeyErrorf(node, "changes", "changes: %w", err)
		}
	}
	if len(g.changes)+len(g.answer) == 0 {
		return g, yamlfile.Errorf(node, "the task expects nothing: give it an answer, changes or both")
	}
	return g, nil
}

func (c changeFile) apply(project *sandbox.Project, path string) (*string, error) {
	if c.From == "" {
		return c.To, nil
	}
	text, err := project.Read(path)
	count := strings.Count(text, c.From)
	switch {
	case err != nil:
		return nil, err
	case count != 1:
		return nil, fmt.Errorf("%q occurs %d times in %s, and must occur once", c.From, count, path)
	case c.To == nil:
		return nil, fmt.Errorf("%s has a from and no to", path)
	}
	return new(strings.Replace(text, c.From, *c.To, 1)), nil
}

func loadUses(node *yaml.Node) ([]use, error) {
	if strings.EqualFold(node.Value, "none") {
		return nil, nil
	}
	var uses []use
	for _, item := range items(node) {
		file := useFile{Tool: *item}
		if item.Kind == yaml.MappingNode {
			file = useFile{}
			if err := yamlfile.Decode(item, &file); err != nil {
				return nil, err
			}
		}
		var u use
		for _, tool := range items(&file.Tool) {
			u.tools = append(u.tools, strings.ToLower(strings.TrimSpace(tool.Value)))
		}
		known := sandbox.ToolNames()
		unknown := func(name string) bool { return !slices.Contains(known, name) }
		if len(u.tools) == 0 || slices.ContainsFunc(u.tools, unknown) {
			return nil, yamlfile.Errorf(item, "tool must name one or more of %s, not %q", strings.Join(known, ", "), u.tools)
		}
		sees, err := loadPatterns(&file.Sees)
		switch {
		case err != nil:
			return nil, err
		case len(sees) > 1:
			return nil, yamlfile.Errorf(item, "sees is one pattern, not a list")
		case len(sees) == 1:
			u.sees = sees[0]
		}
		uses = append(uses, u)
	}
	return uses, nil
}

func loadPatterns(node *yaml.Node) ([]*regexp.Regexp, error) {
	var patterns []*regexp.Regexp
	for _, item := range items(node) {
		if item.Kind != yaml.ScalarNode || item.Value == "" {
			return nil, yamlfile.Errorf(item, "expected a pattern; put it in single quotes if it has brackets or a colon")
		}
		pattern, err := regexp.Compile(patternFlags + item.Value)
		if err != nil {
			return nil, yamlfile.Errorf(item, "%w", err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

func patternText(pattern *regexp.Regexp) string {
	return "/" + strings.TrimPrefix(pattern.String(), patternFlags) + "/"
}

func (u use) String() string { return strings.Join(u.tools, " or ") }

// String words the goal for a report.
func (g goal) String() string {
	steps := []string{"no call"}
	if len(g.uses) > 0 {
		steps = nil
	}
	for _, u := range g.uses {
		steps = append(steps, u.String())
	}
	text := strings.Join(steps, ", then ")
	if len(g.changes) > 0 {
		text += "; changes " + strings.Join(slices.Sorted(maps.Keys(g.changes)), ", ")
	}
	for _, pattern := range g.answer {
		text += "; says " + patternText(pattern)
	}
	return text
}
