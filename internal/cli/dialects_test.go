package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/parsers"
)

var updateDialects = flag.Bool("update-dialects", false, "rewrite the tables in docs/reference/dialects.md")

func TestDialectsListsEveryRow(t *testing.T) {
	out, _, code := runWithInput("", "dialects")
	for _, d := range parsers.Dialects() {
		if code != 0 || !strings.Contains(out, "\n"+d.Name+" ") {
			t.Fatalf("exit code %d, and no %s in\n%s", code, d.Name, out)
		}
	}
}

func TestDocsListTheDialects(t *testing.T) {
	const path, begin, end = "../../docs/reference/dialects.md", "<!-- generated -->\n", "<!-- end -->"
	code := func(text gjson.Result) string {
		escaped := strings.ReplaceAll(strings.TrimSpace(oneLine(text.Str)), "|", `\|`)
		if strings.Contains(escaped, "`") {
			return "```` " + escaped + " ````"
		}
		return "`" + escaped + "`"
	}
	list, _, _ := runWithInput("", "dialects", "--json")
	tables := "| dialect | models | example |\n|---|---|---|\n"
	for _, d := range gjson.Get(list, "dialects").Array() {
		tables += fmt.Sprintf("| %s | %s | %s |\n", code(d.Get("name")), d.Get("models"), code(d.Get("example")))
	}
	tables += "\n| reasoning opens | and closes | models |\n|---|---|---|\n"
	for _, s := range gjson.Get(list, "reasoning").Array() {
		tables += fmt.Sprintf("| %s | %s | %s |\n", code(s.Get("open")), code(s.Get("close")), s.Get("models"))
	}

	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), begin)
	current, after, _ := strings.Cut(rest, end)
	if *updateDialects {
		if err := os.WriteFile(path, []byte(before+begin+tables+end+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if current != tables {
		t.Error("docs/reference/dialects.md is out of date; run: go test ./internal/cli -run Dialects -update-dialects")
	}
}
