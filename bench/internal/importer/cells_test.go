package importer

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/bench/internal/scenario"
)

const alarm = `{"name": "alarm", "parameters": {"$defs": {"Point": {"properties": {"x": {"type": "number"}, "y": {"type": "number"},
  "frame": {"type": "string"}}}}, "properties": {
  "time": {"type": "integer"}, "level": {"type": "number"}, "label": {"type": "string"}, "loud": {"type": "boolean"},
  "code": {"type": ["string", "null"]}, "snooze": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "tone": {"enum": [1, 10]},
  "days": {"type": "array", "items": {"type": "integer"}}, "at": {"$ref": "#/$defs/Point"}}}}`

func TestACellIsReadByItsParametersType(t *testing.T) {
	for cell, want := range map[string]string{
		"time=0730":                       "time: 730",
		"{time: 0730}":                    "time: 730",
		`{"time": "0730"}`:                "time: 730",
		"Time=0900":                       "time: 900",
		"label=0730, code=0730":           `label: "0730", code: "0730"`,
		"label=1.10, code=true":           `label: "1.10", code: "true"`,
		"label=0,5":                       `label: "0,5"`,
		"label=R&B <3":                    `label: "R&B <3"`,
		`label="#N/A"`:                    `label: "#N/A"`,
		"level=0,5, time=1":               "level: 0.5, time: 1",
		`level="−2,5"`:                    "level: -2.5",
		"level=1.234,5":                   "level: 1234.5",
		"{level: 0,5, time: 2}":           "level: 0.5, time: 2",
		"loud=yes, tone=010":              "loud: true, tone: 10",
		"{'snooze': None, 'code': null}":  "snooze: null, code: null",
		"snooze='010'":                    "snooze: 10",
		`days=[010, "2",3]`:               "days: [10,2,3]",
		"at={x: -0,5, y: 1,5, frame: 01}": `at: {"x":-0.5,"y":1.5,"frame":"01"}`,
	} {
		written, _, err := run(t, Input{}, alarm, "user;tool;arguments\nGo;alarm;"+cell)
		if err != nil {
			t.Errorf("%s: %v", cell, err)
			continue
		}
		asJSON, _ := scenario.AsJSON(written)
		for _, text := range [][]byte{written, asJSON} {
			if suite, err := scenario.Load(text); err != nil || suite.Tasks[0].Expected != "alarm("+want+")" {
				t.Errorf("%s: got %v, want %s from:\n%s", cell, err, want, text[strings.Index(string(text), "scenarios"):])
			}
		}
	}
}

func TestSortingATableMovesNoID(t *testing.T) {
	rows := []string{
		"Stop.,stop,", "Stop?,none,", "Stop?,stop,", "Halt,stop,go", "Go,none,",
		"Could you please go and say one,say,", "Could you please go and say two,none,",
	}
	var want []string
	for range rows {
		rows = append(rows[1:], rows[0])
		_, got := tasksOf(t, Input{}, tools, "user,tool,id\n"+strings.Join(rows, "\n"))
		slices.Sort(got)
		if diff := cmp.Diff(want, got); want != nil && diff != "" {
			t.Errorf("(-before +after):\n%s", diff)
		}
		want = got
	}
}
