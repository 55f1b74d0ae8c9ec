package sandbox

import (
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var sample = map[string]string{
	"notes.txt":         "one\ntwo\nthree\ntwo\n",
	"src/add.star":      "def add(a, b):\n    return a+b\n",
	"src/deep/big.txt":  strings.Repeat("é", maxResult),
	"loop.star":         "print('start')\nwhile True:\n    pass\n",
	"loud.star":         "while True:\n    print('again')\n",
	"escape.star":       "read_file('../secret')\n",
	"t/test_add.star":   "load('src/add.star', 'add')\ndef test_ok():\n    assert_eq(add(1, 2), 3)\n",
	"t/test_wrong.star": "def test_wrong():\n    assert_eq(1, 2)\n",
}

func call(t testing.TB, tool string, pairs ...string) (*Project, string, error) {
	t.Helper()
	p, err := New(sample)
	if err != nil {
		t.Fatal(err)
	}
	args := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i]] = pairs[i+1]
	}
	text, _ := json.Marshal(args)
	result, err := p.Call(tool, string(text))
	return p, result, err
}

func TestResults(t *testing.T) {
	for want, c := range map[string][]string{
		sample["notes.txt"]: {"read_file", "path", `.\src\..\notes.txt`},
		"add.star\ndeep/":   {"list_dir", "path", "src/"},
		"escape.star\nloop.star\nloud.star\nnotes.txt\nsrc/\nt/": {"list_dir"},
		"notes.txt:1: one\nnotes.txt:3: three":                   {"search", "pattern", "^(ONE|three)"},
		"src/add.star:1: def add(a, b):":                         {"search", "pattern", "add(", "path", "src"},
		"src/add.star:2:     return a+b":                         {"search", "pattern", "a+b"},
		"no matches":                                             {"search", "pattern", "four"},
		"1 passed, 0 failed":                                     {"run_command", "command", "test 't/test_add.star'"},
		"FAIL test_wrong: t/test_wrong.star:2: got 1, want 2\n1 passed, 1 failed": {"run_command", "command", "test"},
	} {
		if _, got, err := call(t, c[0], c[1:]...); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", c, got, err, want)
		}
	}
}

func patchOf(diff string) []string { return []string{"apply_patch", "diff", diff} }

func editOf(path, oldText, newText string) []string {
	return []string{"edit_file", "path", path, "old_text", oldText, "new_text", newText}
}

const header = "--- a/notes.txt\n+++ b/notes.txt\n"

func TestChanges(t *testing.T) {
	const git = "diff --git a/notes.txt b/notes.txt\n" + header
	const deletion = "--- a/escape.star\n+++ /dev/null\n@@ -1 +0,0 @@\n-read_file('../secret')\n"
	for name, test := range map[string]struct {
		call       []string
		path, want string // an empty want is a deleted file
	}{
		"replace":      {editOf("notes.txt", "one", "1"), "notes.txt", "1\ntwo\nthree\ntwo\n"},
		"append":       {editOf("notes.txt", "", "end\n"), "notes.txt", "one\ntwo\nthree\ntwo\nend\n"},
		"create":       {editOf("new/a.txt", "", "a"), "new/a.txt", "a"},
		"diff":         {patchOf(header + "@@ -1,2 +1,2 @@\n-one\n+1\n two"), "notes.txt", "1\ntwo\nthree\ntwo\n"},
		"git diff":     {patchOf(git + "@@ -1 +1 @@\n-one\n+1\n"), "notes.txt", "1\ntwo\nthree\ntwo\n"},
		"nearest hunk": {patchOf(header + "@@ -9 +9 @@\n-two\n+2\n"), "notes.txt", "one\ntwo\nthree\n2\n"},
		"insertion":    {patchOf(header + "@@ -1,0 +2 @@\n+1.5\n"), "notes.txt", "one\n1.5\ntwo\nthree\ntwo\n"},
		"at the end":   {patchOf(header + "@@ -4,0 +5 @@\n+end\n"), "notes.txt", "one\ntwo\nthree\ntwo\nend\n"},
		"new file":     {patchOf("--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+a\n"), "a.txt", "a\n"},
		"deletion":     {patchOf(deletion), "escape.star", ""},
	} {
		p, _, err := call(t, test.call[0], test.call[1:]...)
		want := maps.Clone(sample)
		want[test.path] = test.want
		if test.want == "" {
			delete(want, test.path)
		}
		if diff := cmp.Diff(want, p.files); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestErrorsReachTheModelAndChangeNothing(t *testing.T) {
	for _, test := range []struct {
		call []string
		want string
		kind error
	}{
		{[]string{"read_file", "path", "../notes.txt"}, "outside the project", nil},
		{[]string{"read_file", "path", "/notes.txt"}, "outside the project", nil},
		{[]string{"read_file", "path", `C:\notes.txt`}, "outside the project", nil},
		{[]string{"list_dir", "path", "~"}, "outside the project", nil},
		{[]string{"search", "pattern", "x", "path", "src/../.."}, "outside the project", nil},
		{editOf("../new.txt", "", "x"), "outside the project", nil},
		{patchOf("--- /dev/null\n+++ b/../a.txt\n@@ -0,0 +1 @@\n+a\n"), "outside the project", ErrPatch},
		{[]string{"run_command", "command", "run escape.star"}, "outside the project", nil},
		{[]string{"run_command", "command", "run loop.star"}, "start\nerror: step limit", nil},
		{[]string{"run_command", "command", "run loud.star"}, "output limit", nil},
		{[]string{"run_command", "command", "make all"}, "The only commands are", nil},
		{[]string{"run_command", "command", "test src"}, "no tests in src", nil},
		{[]string{"read_file", "path", "src/deep/big.txt"}, "output limit", nil},
		{[]string{"read_file", "path", "src"}, "is a folder", nil},
		{[]string{"read_file", "path", "gone.txt"}, "does not exist", nil},
		{editOf("notes.txt", "", strings.Repeat("x", maxFileSize)), "larger than", nil},
		{editOf("src", "", "x"), "is a folder", nil},
		{editOf("notes.txt/a", "", "x"), "is a file", nil},
		{editOf("notes.txt", "two", "2"), "occurs 2 times", ErrPatch},
		{editOf("notes.txt", "four", "4"), "occurs 0 times", ErrPatch},
		{patchOf("change one to 1"), "a unified diff begins", ErrPatch},
		{patchOf(header + "@@ -1,3 +1,3 @@\n-one\n+1\n"), "miscounts", ErrPatch},
		{patchOf(header + "@@ -1 +1 @@\n-one\n+1\n" + header + "@@ -1 +1 @@\n-four\n+4\n"), "not in the file", ErrPatch},
		{[]string{"read_file"}, "path", ErrArguments},
		{[]string{"read_file", "path", "notes.txt", "lines", "2"}, "lines", ErrArguments},
		{[]string{"delete_file"}, "the tools are read_file", ErrUnknownTool},
	} {
		p, result, err := call(t, test.call[0], test.call[1:]...)
		if err == nil || !strings.Contains(result, test.want) || len(result) > 2*maxResult {
			t.Errorf("%.80q: got %.200q, want %q", test.call, result, test.want)
		}
		for _, kind := range []error{ErrPatch, ErrArguments, ErrUnknownTool} {
			if errors.Is(err, kind) != errors.Is(test.kind, kind) {
				t.Errorf("%.80q: got %v, want the kind %v", test.call, err, test.kind)
			}
		}
		if diff := cmp.Diff(sample, p.files); diff != "" {
			t.Errorf("%.80q changed the project:\n%s", test.call, diff)
		}
	}
}

func FuzzPatchIsAllOrNothing(f *testing.F) {
	f.Add(header + "@@ -1,2 +1,2 @@\n-one\n+1\n two\n")
	f.Add(header + "@@ -9223372036854775807,0 +1 @@\n+1\n")
	f.Add("--- /dev/null\n+++ b/a.txt\n@@ -99999999999,0 +1 @@\n+a\n")
	f.Add(header + "@@ --5,0 +1 @@\n+1\n")
	f.Fuzz(func(t *testing.T, diff string) {
		if p, _, err := call(t, "apply_patch", "diff", diff); err != nil && !maps.Equal(sample, p.files) {
			t.Errorf("failed with %v, yet changed the project", err)
		}
	})
}
