package parsers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/parsers"
)

func TestLongArraysKeepTheirValuesAndTypes(t *testing.T) {
	tools := parsers.NewToolset([]parsers.Tool{{Name: "plot", Parameters: []byte(`{"properties":{"rows":{"type":"array",` +
		`"items":{"type":"array","prefixItems":[{"type":"string"}],"items":{"type":"number"}}}}}`)}})
	var written, want []string
	for i := range 3000 {
		row := fmt.Sprintf(`[%d, "%[1]d.50"%s]`, i, strings.Repeat(", 7", i%40))
		if i%100 == 0 { // not JSON, so in no run
			row = strings.ReplaceAll(row, `"`, "'")
		}
		written, want = append(written, row), append(want, fmt.Sprintf(`["%d",%[1]d.50%s]`, i, strings.Repeat(",7", i%40)))
	}
	call, fault := tools.Mend("plot", `{"rows": [`+strings.Join(written, ",\n")+`]}`, parsers.Stopped)
	if fault != nil || call.Arguments != `{"rows":[`+strings.Join(want, ",")+`]}` {
		t.Fatalf("fault %v, call %.300v", fault, call)
	}
}

func BenchmarkLongArray(b *testing.B) {
	tools := parsers.NewToolset([]parsers.Tool{{Name: "plot"}})
	reply := `<tool_call>{"name": "plot", "arguments": {"v": [` + strings.Repeat("1,", 1<<18) + `1]}}</tool_call>`
	b.SetBytes(int64(len(reply)))
	b.ReportAllocs()
	for b.Loop() {
		parsers.Parse(parsers.Options{Tools: tools}, "", reply, parsers.Stopped, func(parsers.Event) {})
	}
}
