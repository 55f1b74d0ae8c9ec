package proxy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/internal/api"
)

// BenchmarkDecode reads a request of 100 KB with 100 tools, which is what each turn of a long conversation waits for.
func BenchmarkDecode(b *testing.B) {
	const (
		about  = `"name":"move_%d","description":"Make the robot do the move of this number, and report when it is done."`
		schema = `{"type":"object","properties":{"amount":{"type":"number","description":"How far, in metres or degrees"},` +
			`"speed":{"type":"string","enum":["slow","normal","fast"]},"announce":{"type":"boolean"}},"required":["amount"]}`
		function = `{"type":"function","function":{` + about + `,"parameters":` + schema + `}}`
	)
	answer := strings.Repeat(`The kitchen is down the hall, past the \"office\".\n`, 10)
	history := strings.Repeat(`{"role":"user","content":"And then?"},{"role":"assistant","content":"`+answer+`"},`, 110)
	store, err := openStore(&Config{})
	if err != nil {
		b.Fatal(err)
	}
	defer store.Close()
	for _, protocol := range protocols(store) {
		key, tool := "messages", function
		switch protocol.Name() {
		case "responses":
			key, tool = "input", `{"type":"function",`+about+`,"parameters":`+schema+`}`
		case "messages":
			tool = `{` + about + `,"input_schema":` + schema + `}`
		}
		var list []string
		for i := range 100 {
			list = append(list, fmt.Sprintf(tool, i))
		}
		body := fmt.Appendf(nil, `{"model":"m","stream":true,%q:[%s{"role":"user","content":"Go."}],"tools":[%s]}`,
			key, history, strings.Join(list, ","))
		b.Run(protocol.Name(), func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := protocol.Decode(api.Incoming{Body: body}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
