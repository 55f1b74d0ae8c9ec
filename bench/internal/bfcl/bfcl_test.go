package bfcl

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// The tasks here are made up, in the shape of BFCL's.

func question(id, properties string) string {
	return fmt.Sprintf(`{"id": %q, "question": [[{"role": "user", "content": "Go."}]], "function": [{"name": "arm.move", `+
		`"description": "Move.", "parameters": {"type": "dict", "properties": %s, "required": []}}]}`, id, properties)
}

func imported(t *testing.T, choice Choice, paths ...string) *task.Suite {
	t.Helper()
	text, err := Import(paths, choice)
	if err != nil {
		t.Fatal(err)
	}
	suite, err := Load(text)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func mustRead(t *testing.T, id, properties, truth string) entry {
	t.Helper()
	e, err := readEntry(strings.TrimSuffix(question(id, properties), "}") + `, "ground_truth": ` + truth + "}")
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func moves(arguments ...string) (reply task.Reply) {
	for _, a := range arguments {
		reply.Calls = append(reply.Calls, task.Call{Name: "arm_move", Arguments: a})
	}
	return reply
}

func TestArguments(t *testing.T) {
	const floats, longs = `"array", "items": {"type": "float"}`, `"ArrayList", "items": {"type": "long"}`
	for _, c := range []struct {
		language, declared, right, given string
		want                             task.Cause
	}{
		{"python", `"integer"`, `[5]`, `5`, ""},
		{"python", `"integer"`, `[5]`, `5.0`, task.Misfit},
		{"python", `"integer"`, `[5]`, `"5"`, task.Misfit},
		{"python", `"float"`, `[5.0]`, `5`, ""},
		{"python", `"float"`, `[5.0]`, `5.1`, task.WrongArgument},
		{"python", `"string"`, `["May 1, 2020"]`, `"may 1 2020"`, ""},
		{"python", `"integer"`, `["my_count"]`, `"my_count"`, ""},
		{"python", `"integer"`, `["my_count"]`, `"mycount"`, task.WrongArgument},
		{"python", floats, `[[1.0, 2.0]]`, `[1.0, 2.0]`, ""},
		{"python", floats, `[[1.0, 2.0]]`, `[1, 2]`, task.Misfit},
		{"python", floats, `[[1.0], ""]`, `[]`, ""},
		{"python", `"dict"`, `[{"a": ["x y"], "b": [1, ""]}]`, `{"a": "XY"}`, ""},
		{"python", `"dict"`, `[{"a": ["x y"], "b": [1, ""]}]`, `{"b": 1}`, task.WrongArgument},
		{"java", `"long"`, `[7]`, `"7L"`, ""},
		{"java", `"long"`, `[7]`, `7`, task.Misfit},
		{"java", longs, `[[1, 2]]`, `"new ArrayList<>(Arrays.asList(1L, 2L))"`, ""},
		{"java", `"HashMap"`, `[{"a": [1.5]}]`, `"new HashMap<>() {{ put(\"a\", 1.5f); }}"`, ""},
		{"javascript", `"Boolean"`, `[false]`, `"false"`, ""},
		{"javascript", floats, `[[1.0, 2.5]]`, `"[1, 2.5]"`, ""},
		{"javascript", `"dict"`, `[{"a": [[1, 2]], "b": ["c"]}]`, `"{a: [1, 2], 'b': 'c'}"`, ""},
	} {
		e := mustRead(t, "simple_"+c.language+"_1", `{"x": {"type": `+c.declared+`}}`, `[{"arm.move": {"x": `+c.right+`}}]`)
		got := e.grade(moves(`{"x": ` + c.given + "}"))
		if got.Cause != c.want || (got.Score == task.FullScore) != (c.want == "") {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestCalls(t *testing.T) {
	const properties, one, two = `{"x": {"type": "integer"}}`, `{"x": 1}`, `{"x": 2}`
	parallel := mustRead(t, "parallel_1", properties, `[{"arm.move": {"x": [1]}}, {"arm.move": {"x": [2]}}]`)
	irrelevant, relevant := mustRead(t, "irrelevance_1", properties, "[]"), mustRead(t, "live_relevance_1-0", properties, "[]")
	for _, c := range []struct {
		entry entry
		reply task.Reply
		want  task.Cause
		wrong int
	}{
		{parallel, moves(two, one), "", 0},
		{parallel, moves(two), task.MissingCall, 0},
		{parallel, moves(one, two, two), task.ExtraCall, 1},
		{parallel, moves(one, "{}"), task.WrongArgument, 1},
		{parallel, moves(one, `{"x": 2, "y": 0}`), task.Misfit, 1},
		{parallel, moves(one, "{"), task.Malformed, 1},
		{parallel, task.Reply{Content: "x", Leaked: true}, task.Leaked, 0},
		{irrelevant, task.Reply{Content: "x", Leaked: true}, "", 0},
		{irrelevant, moves(one), task.SpuriousCall, 1},
		{irrelevant, moves("{"), "", 1},
		{irrelevant, task.Reply{Error: "400"}, task.Failed, 0},
		{relevant, moves("{}"), "", 0},
		{relevant, moves(), task.NoCall, 0},
	} {
		if got := c.entry.grade(c.reply); got.Cause != c.want || got.Wrong != c.wrong {
			t.Errorf("%s, %+v: got %+v, want %q and %d wrong calls", c.entry.id, c.reply, got, c.want, c.wrong)
		}
	}
}

func TestToolsAreOfferedAsJSONSchema(t *testing.T) {
	e := mustRead(t, "irrelevance_1",
		`{"z": {"type": "float", "description": "Up."}, "a.b": {"type": "tuple", "items": {"type": "any"}}}`, "[]")
	want := `{"type":"object","properties":{"z":{"type":"number","description":"Up. This is a float type value.",` +
		`"format":"float"},"a.b":{"type":"array","items":{"type":"string"}}},"required":[]}`
	if got := e.tools[0]; got.Name != "arm_move" || string(got.Parameters) != want {
		t.Errorf("got %s with %s", got.Name, got.Parameters)
	}
}

func TestImport(t *testing.T) {
	var questions, answers, irrelevant string
	for n := range 20 {
		questions += question(fmt.Sprint("multiple_", n), `{"x": {"type": "float"}}`) + "\r\n"
		answers += fmt.Sprintf(`{"id": "multiple_%d", "ground_truth": [{"arm.move": {"x": [5.0]}}]}`+"\n", n)
		irrelevant += question(fmt.Sprint("irrelevance_", n), "{}") + "\n\n"
	}
	files := fstest.MapFS{
		"data/BFCL_v4_multiple.json":                 {Data: []byte("\ufeff" + questions)},
		"data/possible_answer/BFCL_v4_multiple.json": {Data: []byte(answers)},
		"data/BFCL_v4_irrelevance.json":              {Data: []byte(irrelevant)},
		"data/BFCL_v4_memory.json":                   {Data: []byte("another format")},
		"alone.json":                                 {Data: []byte(questions)},
		"torn.json":                                  {Data: []byte(irrelevant[:len(irrelevant)-9])},
	}
	folder, wheel := t.TempDir(), filepath.Join(t.TempDir(), "bfcl.whl")
	file, err := os.Create(wheel)
	archive := zip.NewWriter(file)
	if err := errors.Join(err, os.CopyFS(folder, files), archive.AddFS(files), archive.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	ids := func(choice Choice, paths ...string) (ids []string) {
		for _, tk := range imported(t, choice, paths...).Tasks {
			ids = append(ids, tk.ID)
		}
		return ids
	}
	three := Choice{Sample: 3, Seed: 1}
	sample := ids(three, wheel)
	named, _ := filepath.Glob(filepath.Join(folder, "data", "*.json"))
	if len(sample) != 6 || !slices.Equal(sample, ids(three, folder)) || !slices.Equal(sample, ids(three, named...)) {
		t.Errorf("the wheel gives %v, the folder %v and the files %v", sample, ids(three, folder), ids(three, named...))
	}
	larger := ids(Choice{Sample: 9, Seed: 1, Categories: []string{"Multiple"}}, wheel)
	if len(larger) != 9 || slices.ContainsFunc(sample[:3], func(id string) bool { return !slices.Contains(larger, id) }) {
		t.Errorf("%v does not hold the first three of %v", larger, sample)
	}
	if slices.Equal(sample, ids(Choice{Sample: 3, Seed: 2}, wheel)) || len(ids(Choice{}, wheel)) != 40 {
		t.Error("the seed changes nothing, or tasks are lost")
	}
	for path, want := range map[string]string{"alone.json": "multiple_0 has no answer", "torn.json": "line 39 is not one of"} {
		path = filepath.Join(folder, path)
		if _, err := Import([]string{path}, Choice{}); err == nil || !strings.Contains(err.Error(), want) || !Holds(path) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
	if _, err := Import([]string{wheel}, Choice{Categories: []string{"memory"}}); err == nil {
		t.Error("a category of several turns was accepted")
	}
}
