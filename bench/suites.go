package bench

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/bfcl"
	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/scenario"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/bench/internal/workspace"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/internal/userfile"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

const defaultSuite = "robot"

// builtIn holds the file of each suite that has a name.
var builtIn = map[string][]byte{
	"robot":     scenario.Robot,
	"chains":    scenario.Chains,
	"dialogue":  scenario.Dialogue,
	"intents":   scenario.Intents,
	"nav2":      scenario.Nav2,
	"workspace": workspace.Builtin,
}

// kinds are the formats that a file can name with its key "kind". Without one, it is in the scenario format.
var kinds = map[string]func(text []byte) (*task.Suite, error){
	"bfcl":      bfcl.Load,
	"workspace": workspace.Load,
}

// suite is a loaded suite with the file that it came from.
type suite struct {
	*task.Suite
	source string
}

func suiteText(nameOrPath string) ([]byte, error) {
	if text, known := builtIn[strings.ToLower(nameOrPath)]; known {
		return text, nil
	}
	text, err := userfile.Read(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the suite %q is neither a file nor one of %s", nameOrPath,
			strings.Join(slices.Sorted(maps.Keys(builtIn)), ", "))
	}
	return text, err
}

// declaresTasks tells a suite with a mistake from another kind of file.
var declaresTasks = regexp.MustCompile(`(?i)\b(surfaces|tasks)"?\s*:`)

func openSuite(nameOrPath string) (suite, error) {
	nameOrPath = cmp.Or(nameOrPath, defaultSuite)
	text, err := suiteText(nameOrPath)
	if err != nil {
		return suite{}, err
	}
	s, err := parseSuite(text, stem(nameOrPath))
	switch {
	case err == nil:
		return s, nil
	case !declaresTasks.Match(text):
		return suite{}, fmt.Errorf("%s: %w\nFor a tool list, a table or a recording, use --init SUITE --import FILE",
			nameOrPath, err)
	}
	return suite{}, fmt.Errorf("%s: %w", nameOrPath, err)
}

// parseSuite gives the suite this name unless it has its own.
func parseSuite(text []byte, name string) (suite, error) {
	root, err := yamlfile.Parse(text)
	if err != nil {
		return suite{}, err
	}
	load := scenario.Load
	_, kind := yamlfile.Lookup(root, "kind")
	if kind != nil {
		load = kinds[strings.ToLower(kind.Value)]
	}
	if load == nil {
		return suite{}, yamlfile.KeyErrorf(root, "kind", "kind is one of %s, or left out for scenarios, not %q",
			strings.Join(slices.Sorted(maps.Keys(kinds)), ", "), kind.Value)
	}
	loaded, err := load(text)
	if err != nil {
		return suite{}, err
	}
	loaded.Name = cmp.Or(loaded.Name, name)
	return suite{loaded, string(text)}, nil
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func (s suite) groups() (names []string) {
	for _, t := range s.Tasks {
		if !slices.Contains(names, t.Group) {
			names = append(names, t.Group)
		}
	}
	return names
}

// only keeps the tasks of these surfaces or groups, or all tasks if there are none.
func (s suite) only(names []string) (suite, error) {
	belongs := func(t task.Task, name string) bool {
		surface, _, _ := strings.Cut(t.ID, "/")
		return strings.EqualFold(name, t.Group) || strings.EqualFold(name, surface)
	}
	for _, name := range names {
		if !slices.ContainsFunc(s.Tasks, func(t task.Task) bool { return belongs(t, name) }) {
			return s, fmt.Errorf("the suite %s has no surface %q; it has %s", s.Name, name, strings.Join(s.groups(), ", "))
		}
	}
	s.Tasks = slices.DeleteFunc(s.Tasks, func(t task.Task) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return belongs(t, name) })
	})
	return s, nil
}

func (s suite) record() results.Suite {
	record := results.Suite{Name: s.Name, Voice: s.Voice, GroupsApart: s.GroupsApart, Source: s.source}
	record.VoiceLimits.Score = max(record.VoiceLimits.Filled().Score, s.MinScore) // what fails the suite is not ready
	record.Openings = map[string]task.Opening{}
	for _, t := range s.Tasks {
		record.Tasks, record.Openings[t.ID] = append(record.Tasks, t.Info), t.Opening()
	}
	return record
}

// Check loads a suite and says what it holds. Its error names the line of the first mistake.
func Check(nameOrPath string, out io.Writer) error {
	s, err := openSuite(nameOrPath)
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("%s is valid: %d tasks in %s\n", s.Name, len(s.Tasks), strings.Join(s.groups(), ", "))
	_, err = io.WriteString(out, term.Safe(summary))
	return err
}

// Init writes a copy of a built-in suite to a new file, or a short example if name is empty.
func Init(path, name string) error {
	if name == "" {
		return createSuite(path, scenario.Starter)
	}
	s, err := openSuite(name)
	if err != nil {
		return err
	}
	return createSuite(path, []byte(s.source))
}

// createSuite never replaces a file, and leaves none if it fails.
func createSuite(path string, text []byte) (err error) {
	if strings.EqualFold(filepath.Ext(path), ".json") {
		text, err = scenario.AsJSON(text)
		if err != nil {
			return fmt.Errorf("the suite cannot be written as JSON: %w", err)
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// severalPersonas reports whether the tasks begin with different system prompts.
func (s suite) severalPersonas() bool {
	prompts := map[string]bool{}
	for _, t := range s.Tasks {
		if persona := t.Opening().Persona; persona != "" {
			prompts[persona] = true
		}
	}
	return len(prompts) > 1
}
