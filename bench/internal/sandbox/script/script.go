// Package script runs Starlark that a model may have written. A script reaches nothing but the files that it is given,
// and is stopped when it uses too many steps, or too much time, memory or output.
package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Limits bound one run of a script or of a file of tests.
type Limits struct {
	Steps  uint64 // as the interpreter counts them: ten for each call and each turn of a loop
	Time   time.Duration
	Output int // bytes printed
}

// Default is far more than a small project needs, and ends an endless loop in a fraction of a second.
var Default = Limits{Steps: 2_000_000, Time: 10 * time.Second, Output: 4 << 10}

// dialect turns on what Python has and plain Starlark lacks, since models write Python.
var dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

// ReadFile returns the text of a file of the project.
type ReadFile func(path string) (string, error)

// Run runs the script at path and returns what it printed, also when it failed.
func Run(read ReadFile, path string, limits Limits) (output string, err error) {
	m := newMachine(read, limits)
	_, err = m.load(path)
	return m.output.String(), m.explain(err)
}

// TestResult is the outcome of one test function.
type TestResult struct {
	Name string
	Err  error
}

// Test calls each function of the file whose name begins with test_, in the order in which they are written.
// It fails if the file does not load or a limit is reached.
func Test(read ReadFile, path string, limits Limits) ([]TestResult, error) {
	m := newMachine(read, limits)
	globals, err := m.load(path)
	if err != nil {
		return nil, m.explain(err)
	}
	var tests []*starlark.Function
	for name, value := range globals {
		if test, ok := value.(*starlark.Function); ok && strings.HasPrefix(name, "test_") {
			tests = append(tests, test)
		}
	}
	slices.SortFunc(tests, func(a, b *starlark.Function) int { return int(a.Position().Line - b.Position().Line) })
	var results []TestResult
	for _, test := range tests {
		_, err := starlark.Call(m.thread, test, nil, nil)
		if m.exceeded != nil {
			return results, m.explain(err)
		}
		results = append(results, TestResult{test.Name(), m.explain(err)})
	}
	return results, nil
}

// machine is one run: an interpreter, its modules and what it has used so far.
type machine struct {
	meter
	read     ReadFile
	thread   *starlark.Thread
	builtins starlark.StringDict
	modules  map[string]starlark.StringDict // nil while a module is loading
	output   strings.Builder
}

func newMachine(read ReadFile, limits Limits) *machine {
	m := &machine{meter: newMeter(limits), read: read, modules: map[string]starlark.StringDict{}}
	m.thread = &starlark.Thread{
		Print:      m.print,
		Load:       func(_ *starlark.Thread, path string) (starlark.StringDict, error) { return m.load(path) },
		OnMaxSteps: m.step,
	}
	m.thread.SetMaxExecutionSteps(1)
	m.builtins = m.guardedBuiltins()
	return m
}

func (m *machine) load(path string) (starlark.StringDict, error) {
	if globals, seen := m.modules[path]; seen {
		if globals == nil {
			return nil, errors.New("it loads itself, directly or through another file")
		}
		return globals, nil
	}
	source, err := m.read(path)
	if err != nil {
		return nil, err
	}
	file, err := dialect.Parse(path, source, 0)
	if err != nil {
		return nil, err
	}
	instrument(file)
	program, err := starlark.FileProgram(file, m.builtins.Has)
	if err != nil {
		return nil, err
	}
	m.modules[path] = nil
	// Unlike ExecFile, Init does not freeze the globals, a walk that no limit could interrupt.
	globals, err := program.Init(m.thread, m.builtins)
	m.modules[path] = globals
	return globals, err
}

func (m *machine) print(thread *starlark.Thread, line string) {
	if m.output.Len()+len(line) >= m.limits.Output {
		m.exceed(thread, fmt.Errorf("output limit: the script printed more than %d bytes", m.limits.Output))
		return
	}
	m.output.WriteString(line + "\n")
}

// explain words an error as one line that begins with its place in the project.
func (m *machine) explain(err error) error {
	var failure *starlark.EvalError
	if m.exceeded != nil {
		return m.exceeded
	}
	if !errors.As(err, &failure) {
		return err
	}
	for _, frame := range slices.Backward(failure.CallStack) {
		if frame.Pos.Line > 0 {
			return fmt.Errorf("%s:%d: %.500s", frame.Pos.Filename(), frame.Pos.Line, failure.Msg)
		}
	}
	return err
}

// extras are the functions that a script has beside Starlark's own.
func (m *machine) extras() []*starlark.Builtin {
	return []*starlark.Builtin{
		starlark.NewBuiltin("assert_eq", assertEq),
		starlark.NewBuiltin("sum", sum),
		starlark.NewBuiltin("read_file", m.readFile),
	}
}

func assertEq(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, named keywords) (starlark.Value, error) {
	var got, want starlark.Value
	if err := starlark.UnpackArgs(b.Name(), args, named, "got", &got, "want", &want); err != nil {
		return nil, err
	}
	equal, err := starlark.Equal(got, want)
	if err == nil && !equal {
		err = fmt.Errorf("got %s, want %s", got, want)
	}
	return starlark.None, err
}

func sum(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, named keywords) (starlark.Value, error) {
	var items starlark.Iterable
	if err := starlark.UnpackPositionalArgs(b.Name(), args, named, 1, &items); err != nil {
		return nil, err
	}
	var total starlark.Value = starlark.MakeInt(0)
	for item := range starlark.Elements(items) {
		var err error
		total, err = starlark.Binary(syntax.PLUS, total, item)
		if err != nil {
			return nil, err
		}
	}
	return total, nil
}

func (m *machine) readFile(
	_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, named keywords,
) (starlark.Value, error) {
	var path string
	if err := starlark.UnpackArgs(b.Name(), args, named, "path", &path); err != nil {
		return nil, err
	}
	text, err := m.read(path)
	return starlark.String(text), err
}
