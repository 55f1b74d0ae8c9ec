//go:build !slim

package cli

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/alecthomas/kong"
	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/internal/cli/configfile"
	"github.com/toolhoist/toolhoist/internal/settings"
)

var updateReference = flag.Bool("update-reference", false, "write docs/reference/flags.md and config.md")

func TestTheReferenceIsCurrent(t *testing.T) {
	for page, data := range map[string]any{
		"flags.md": commandSections(),
		"config.md": map[string]any{
			"Version": configfile.Version, "Model": keyRows(configfile.ModelKeys()), "Quorum": keyRows(configfile.QuorumKeys()),
			"Client": keyRows(configfile.ClientKeys()),
		},
	} {
		layout := template.New(page + ".tmpl").Funcs(template.FuncMap{"code": codeCell, "prose": proseCell})
		var want strings.Builder
		if err := template.Must(layout.ParseFiles("testdata/"+layout.Name())).Execute(&want, data); err != nil {
			t.Fatal(err)
		}
		path := "../../docs/reference/" + page
		if *updateReference {
			if err := os.WriteFile(path, []byte(want.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		got, err := os.ReadFile(path)
		if diff := cmp.Diff(want.String(), strings.ReplaceAll(string(got), "\r\n", "\n")); err != nil || diff != "" {
			t.Errorf("%s is stale: run go generate ./internal/cli (%v; -want +got):\n%s", page, err, diff)
		}
	}
}

type referenceRow struct{ Name, Variable, Flag, Default, Help string }

type flagGroup struct {
	Title string
	Rows  []referenceRow
}

type commandSection struct {
	Name, Help string
	Groups     []flagGroup
}

func commandSections() (sections []commandSection) {
	for _, command := range newParser(&commands{}).Model.Children {
		section := commandSection{Name: command.Name, Help: proseCell(strings.TrimSpace(command.Help + "\n\n" + command.Detail))}
		for _, argument := range command.Positional {
			section.add("", referenceRow{Name: strings.ToUpper(argument.Name), Help: argument.Help})
		}
		for _, f := range command.Flags {
			title := ""
			if f.Group != nil {
				title = f.Group.Title
			}
			variable := strings.Join(f.Envs, ", ")
			section.add(title, referenceRow{Name: spellings(f), Variable: variable, Default: f.Default, Help: f.Help})
		}
		sections = append(sections, section)
	}
	return sections
}

func (s *commandSection) add(title string, row referenceRow) {
	at := slices.IndexFunc(s.Groups, func(g flagGroup) bool { return g.Title == title })
	if at < 0 {
		at, s.Groups = len(s.Groups), append(s.Groups, flagGroup{Title: title})
	}
	s.Groups[at].Rows = append(s.Groups[at].Rows, row)
}

// spellings gives such as "-m, --max-time SECONDS".
func spellings(f *kong.Flag) string {
	names := strings.Join(append([]string{"--" + f.Name}, f.Aliases...), ", --")
	if f.Short != 0 {
		names = "-" + string(f.Short) + ", " + names
	}
	return strings.TrimSpace(names + " " + f.PlaceHolder)
}

func keyRows(keys []settings.Setting) (rows []referenceRow) {
	for _, key := range keys {
		row := referenceRow{Name: key.Key + ": " + key.Placeholder, Flag: key.Flag, Default: key.Default, Help: key.Help}
		if key.Placeholder == "" {
			row.Name += "true"
		}
		if key.Key == "backend" || key.Key == "api_key" { // their flags do not go with --config
			row.Flag = ""
		}
		rows = append(rows, row)
	}
	return rows
}

func codeCell(text string) string {
	if text == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(text, "|", `\|`) + "`"
}

var codeInProse = regexp.MustCompile(`--[a-z][a-z-]*|https?://[\w./:]*\w|\*`)

func proseCell(text string) string {
	return strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(codeInProse.ReplaceAllString(text, "`$0`"))
}
