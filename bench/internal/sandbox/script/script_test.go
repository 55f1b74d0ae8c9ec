package script

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.starlark.net/starlark"
)

// patient leaves time out of it, so that a loaded machine reaches the same limit as an idle one.
var patient = Limits{Steps: Default.Steps, Time: time.Hour, Output: Default.Output}

func files(texts map[string]string) ReadFile {
	return func(path string) (string, error) {
		if text, ok := texts[path]; ok {
			return text, nil
		}
		return "", fs.ErrNotExist
	}
}

func run(source string, limits Limits) (string, error) {
	return Run(files(map[string]string{"main.star": source}), "main.star", limits)
}

func TestGuardsChangeNoResult(t *testing.T) {
	for _, source := range []string{
		`print(1 + 2 * 3 - 4, 7 // 2, 7 / 2, 7 % 4, 6 ^ 3, 6 & 3, 6 | 3, 1 << 70, 64 >> 2, -3, ~3)`,
		`print(1 < 2, 1 > 2, 1 <= 1, 1 >= 2, 1 == 1.0, 1 != 1, 0 or "a", 0 and 1 // 0, not 1 in [1])`,
		`print(1 in [1], 1 not in {1: 2}, "a" in "cat", 3 in range(5), set([1]) | set([2]))`,
		`print("%s is %d%%" % ("a", 5), "{} {x}".format(1, x=2), "-".join(["a", "b"]), "aba".replace("a", "xy"))`,
		`print("ab" * 2, 2 * [1], (1,) * 0, "a" * -1, "abc"[::-1], {"k": 1}["k"], 2.5 * 2)`,
		"a = [1]\nb = a\na += (2,)\nprint(b)",
		"a = {1: 2}\nb = a\na |= {3: 4}\nprint(b)",
		"n = 7\nn += 1\nn -= 2\nn *= 5\nn //= 2\nn %= 8\nn <<= 3\nn >>= 1\nn |= 1\nn &= 13\nn ^= 6\nn /= 2\nprint(n)",
		"calls = []\ndef at():\n    calls.append(1)\n    return 0\na = [3]\na[at()] *= 2\nprint(a, calls)",
		"def f(a, b=1 + 1, *c, **d):\n    return a, b, c, d\nprint(f(*[1, 2, 3], **{'x': 4}), f(1, b=5))",
		`print(sorted(["b", "C", "a"], key=lambda s: s.lower()), max([1, -3], key=abs), getattr("a", "upper")())`,
		"a = []\nfor i in range(5000):\n    a.append(i)\nprint(len(a), [x * x for x in a[:4] if x % 2])",
		"a, b = 1, 2\nd = {}\nd[a], d[b] = b, a\nprint(d)",
	} {
		var want strings.Builder
		thread := &starlark.Thread{Print: func(_ *starlark.Thread, line string) { fmt.Fprintln(&want, line) }}
		if _, err := starlark.ExecFileOptions(dialect, thread, "main.star", source, nil); err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if got, err := run(source, patient); got != want.String() || err != nil {
			t.Errorf("%s\ngot %q, %v; want %q", source, got, err, want.String())
		}
	}
}

func TestLimits(t *testing.T) {
	const (
		big    = "s = 'x' * 100000\n"
		shared = "t = (1,)\nfor i in range(60):\n    t = (t, t)\n" // 61 tuples, with 2^60 leaves when written out
	)
	for name, test := range map[string]struct{ source, want string }{
		"endless loop":      {"while True:\n    pass", "step limit"},
		"long loop":         {"for i in range(2000000000):\n    pass", "step limit"},
		"recursion":         {"def f(n):\n    return f(n + 1)\nf(0)", "recursion limit"},
		"endless printing":  {"while True:\n    print('again')", "output limit"},
		"one long line":     {"print('x' * 100000)", "output limit"},
		"repeat":            {"'x' * 1000000000", "memory limit"},
		"repeat, reversed":  {"1000000000 * [0]", "memory limit"},
		"repeat in place":   {"a = ['x']\na[0] *= 1000000000", "memory limit"},
		"doubling a string": {"s = 'x'\nwhile True:\n    s += s", "memory limit"},
		"doubling a list":   {"a = [1]\nwhile True:\n    a += a", "memory limit"},
		"extend":            {"a = [1]\nwhile True:\n    a.extend(a)", "memory limit"},
		"squaring":          {"n = 3\nwhile True:\n    n *= n", "memory limit"},
		"list of a range":   {"list(range(2000000000))", "memory limit"},
		"spread of a range": {"def f(*a):\n    pass\nf(*range(2000000000))", "memory limit"},
		"join":              {big + "s.join([''] * 20000)", "memory limit"},
		"join of elements":  {big + "s.join(s[:20000].codepoints())", "memory limit"},
		"replace":           {big + "s.replace('', s)", "memory limit"},
		"format":            {big + "('{0}' * 20000).format(s)", "memory limit"},
		"interpolation":     {big + "('%(a)s' * 20000) % {'a': s}", "memory limit"},
		"getattr":           {big + "getattr(s, 'replace')('', s)", "memory limit"},
		"method as a key":   {big + "sorted([[''] * 20000], key=s.join)", "memory limit"},
		"many small values": {big + "a = []\nwhile True:\n    a.append(s + 'y')", "memory limit"},
		"many literals":     {"a = None\nwhile True:\n    a = [a" + strings.Repeat(", {}", 2000) + "]", "memory limit"},
		"shared, printed":   {shared + "str(t)", "memory limit"},
		"shared, hashed":    {shared + "{t: 1}", "memory limit"},
		"shared, indexed":   {shared + "{}[t]", "memory limit"},
		"shared, compared":  {shared + "t == t", "memory limit"},
		"shared, as a key":  {shared + "sorted([1, 2], key=lambda x: t)", "memory limit"},
		"list in itself":    {"a = []\na.append(a)\nprint(a)", "memory limit"},
		"deep brackets":     {strings.Repeat("[", 30000), "main.star:1"},
	} {
		t.Run(name, func(t *testing.T) {
			output, err := run(test.source, patient)
			if err == nil || !strings.Contains(err.Error(), test.want) || len(output) > patient.Output {
				t.Errorf("got %d bytes and %v, want %s", len(output), err, test.want)
			}
		})
	}
}

func TestTimeLimit(t *testing.T) {
	_, err := run("while True:\n    pass", Limits{Steps: 1 << 62, Time: time.Millisecond})
	if err == nil || !strings.Contains(err.Error(), "time limit") {
		t.Errorf("got %v", err)
	}
}

func TestLoad(t *testing.T) {
	read := files(map[string]string{
		"main.star":  "load('lib.star', 'total')\nprint(total('n.txt'))",
		"lib.star":   "def total(path):\n    return sum([int(n) for n in read_file(path).split()])",
		"n.txt":      "1 2 3",
		"cycle.star": "load('cycle.star', 'x')",
	})
	if got, err := Run(read, "main.star", patient); got != "6\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Run(read, "cycle.star", patient); err == nil || !strings.Contains(err.Error(), "loads itself") {
		t.Errorf("a cycle gave %v", err)
	}
}

func TestTestsRunInOrderAndNameTheirLine(t *testing.T) {
	source := "def test_z():\n    assert_eq(1, 2)\ndef helper():\n    fail()\ndef test_a():\n    assert_eq([1], [1])"
	results, err := Test(files(map[string]string{"t.star": source}), "t.star", patient)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff("[{test_z t.star:2: got 1, want 2} {test_a <nil>}]", fmt.Sprint(results)); diff != "" {
		t.Error(diff)
	}
}
