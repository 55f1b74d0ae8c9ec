package cli

import (
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"
)

func TestParseWithholdsWhatARecordingWithheld(t *testing.T) {
	reply, _ := json.Marshal(`<tool_call>{"name": "drive", "arguments": {"speed": 1}}</tool_call>` +
		`<tool_call>{"name": "drive", "arguments": {"speed": 2}}</tool_call>`)
	const (
		firstWent = `"calls":[{"name":"drive","arguments":"{\"speed\":1}"}]`
		second    = `{"name":"drive","arguments":"{\"speed\": 2}","reason":`
	)
	for recorded, want := range map[string]string{
		`"finish":"stop"`: `[[1,2]]`,
		`"dropped_calls":[` + second + `"low_confidence"}]`:                                  `[[1],["low_confidence"]]`,
		`"dropped_calls":[` + second + `"from_example"}]`:                                    `[[1],["from_example"]]`,
		`"dropped_calls":[` + second + `"repeated"}]`:                                        `[[1],["repeated"]]`,
		`"dropped_calls":[` + second + `"misfit"}]`:                                          `[[1,2]]`, // judged anew
		`"delivered":{` + firstWent + `,"toolhoist":{"dropped":[{"reason":"no_logprobs"}]}}`: `[[1],["no_logprobs"]]`,
		`"delivered":{` + firstWent + `,"toolhoist":{"dropped":[{"reason":"unreadable"}]}}`:  `[[1,2]]`,
	} {
		line := `{"version":1,"id":"recorded-1","tools":[{"type":"function","function":{"name":"drive"}}],"reply":` +
			string(reply) + "," + recorded + "}\n"
		out, said, _ := runWithInput(line, "parse", "--json")
		if got := gjson.Get(out, "[tool_calls.#.arguments.speed,toolhoist.dropped.#.reason]").Raw; got != want {
			t.Errorf("with %s: got %s, want %s. %s", recorded, got, want, said)
		}
	}
}
