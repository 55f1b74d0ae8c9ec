package proxy

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEverySampleComesUnderItsHelpAndType(t *testing.T) {
	config := withKeys(t, member(leakedCall), Key{})
	config.Keys[`a "quoted" \ name`] = Key{Secret: "odd"}
	p := serve(t, config)
	p.ask(question, asRover...)
	p.ask(with(question, "model", `"big"`), "X-Api-Key", "odd")
	page := p.do(http.MethodGet, "/metrics", "").raw

	family := regexp.MustCompile(`^# HELP (\w+) \S.*\n# TYPE (\w+) (counter|gauge|histogram|summary)\n((?:[^#].*\n)+)`)
	sample := regexp.MustCompile(`^(\w+?)(_bucket|_sum|_count)?(\{(\w+="([^"\\]|\\.)*"(, ?)?)+\})? \S+\n$`)
	types := map[string]string{}
	for rest := page; rest != ""; {
		found := family.FindStringSubmatch(rest)
		if found == nil || found[1] != found[2] || types[found[1]] != "" {
			t.Fatalf("no new family begins at: %.300s", rest)
		}
		name, kind := found[1], found[3]
		isPlain := kind == "counter" || kind == "gauge"
		for line := range strings.Lines(found[4]) {
			parts := sample.FindStringSubmatch(line)
			if parts == nil || parts[1]+parts[2] != name && (isPlain || parts[1] != name) {
				t.Errorf("under %s stands %q", name, line)
			}
		}
		types[name], rest = kind, rest[len(found[0]):]
	}
	for name, want := range map[string]string{
		"key_requests_total": "counter", "open_requests": "gauge", "model_first_output_seconds": "histogram",
	} {
		equal(t, name, types["toolhoist_"+name], want)
	}
	contains(t, page, "# HELP toolhoist_calls_total Delivered calls.\n")
}

func TestEveryMetricHasHelpAndIsInTheManual(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	manual, used := read("../docs/reference/operations.md"), map[string]bool{}
	files, _ := filepath.Glob("*.go") // the pattern is valid
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
		for _, found := range regexp.MustCompile(`"toolhoist_(\w+)`).FindAllStringSubmatch(read(file), -1) {
			used[found[1]] = true
			contains(t, manual, "`"+found[1]+"`")
		}
	}
	equal(t, "the metrics in metricHelp", slices.Sorted(maps.Keys(metricHelp)), slices.Sorted(maps.Keys(used)))
}
