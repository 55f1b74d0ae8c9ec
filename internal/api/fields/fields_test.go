package fields_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/fields"
	"github.com/toolhoist/toolhoist/internal/api/messages"
	"github.com/toolhoist/toolhoist/internal/api/ollama"
	"github.com/toolhoist/toolhoist/internal/api/responses"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/store"
)

var update = flag.Bool("update", false, "rewrite the reference from the table")

func TestTheReferencePrintsTheTable(t *testing.T) {
	const path, mark = "../../../docs/reference/fields.md", "\n## "
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want, _, _ := strings.Cut(string(page), mark)
	var protocol fields.Protocol
	for _, row := range fields.All() {
		if row.Protocol != protocol {
			protocol = row.Protocol
			want += fmt.Sprintf("%s%s\n\n| in | fields | fate | how, or why |\n|---|---|---|---|\n", mark, protocol)
		}
		want += fmt.Sprintf("| %s | `%s` | %s | %s |\n", row.Place, strings.Join(row.Names, "`, `"), row.Fate, row.Note)
	}
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, string(page)); diff != "" {
		t.Errorf("run go test ./internal/api/fields -update (-want +got):\n%s", diff)
	}
}

func TestEachFieldHasOneFate(t *testing.T) {
	seen := map[string]bool{}
	for _, row := range fields.All() {
		if !slices.Contains([]fields.Fate{fields.Passed, fields.Carried}, row.Fate) && row.Place != "response" && row.Note == "" {
			t.Errorf("%v has no reason", row)
		}
		for _, name := range row.Names {
			key := fmt.Sprint(row.Protocol, " ", row.Place, " ", name)
			if seen[key] {
				t.Errorf("%s stands twice", key)
			}
			seen[key] = true
		}
	}
}

// codec is a protocol with its plainest request, and a value for each field for which 7 will not do.
type codec struct {
	api.Protocol
	request string
	values  map[string]string
}

const (
	hello = `"model":"m","messages":[{"role":"user","content":"Hi"}]`
	other = `[{"role":"user","content":"Ho"}]`
)

func codecs(t *testing.T) map[fields.Protocol]codec {
	t.Helper()
	kept, err := responses.OpenStore("memory", store.Limits{Bytes: 1 << 20, Lifetime: time.Minute}, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(kept.Close)
	return map[fields.Protocol]codec{
		fields.Responses: {
			responses.Protocol{Store: kept},
			`{"model":"m","input":"Hi","tools":[{"type":"function","name":"a"}],"reasoning":{},"text":{}}`,
			map[string]string{
				"model":               `"n"`,
				"input":               other,
				"instructions":        `"Be brief."`,
				"parallel_tool_calls": "false",
				"stream":              "true",
				"reasoning":           `{"effort":"low"}`,
				"text":                `{"format":{"type":"json_object"}}`,
				"tool_choice":         `"none"`,
				"tools":               "[]",
				"effort":              `"low"`,
				"format":              `{"type":"json_object"}`,
			},
		},
		fields.Messages: {
			messages.Protocol{},
			`{` + hello + `,"tools":[{"name":"a","input_schema":{}}],"thinking":{"type":"enabled"},"output_config":{}}`,
			map[string]string{
				"model":          `"n"`,
				"messages":       other,
				"system":         `"Be brief."`,
				"output_config":  `{"effort":"low"}`,
				"effort":         `"low"`,
				"output_format":  `{"schema":{}}`,
				"format":         `{"schema":{}}`,
				"stop_sequences": `["END"]`,
				"stream":         "true",
				"thinking":       `{"type":"disabled"}`,
				"type":           `"disabled"`,
				"tool_choice":    `{"type":"none"}`,
				"tools":          "[]",
				"thread":         `{"type":"continue","previous_message_id":"msg_1"}`,
				"mcp_servers":    "[{}]",
			},
		},
		fields.Ollama: {
			ollama.Protocol{},
			`{` + hello + `,"stream":false,"logprobs":true,"options":{}}`,
			map[string]string{
				"model": `"n"`, "messages": other, "tools": `[{"function":{"name":"a"}}]`, "format": `"json"`, "stream": "true",
				"options": `{"seed":1}`, "think": "true", "logprobs": "false", "stop": `["END"]`,
			},
		},
	}
}

// translate returns all that a backend other than Ollama learns of the request with one more field.
func (c codec) translate(path, value string) (string, error) {
	body, _ := sjson.SetRaw(c.request, path, value)
	r, _, err := c.Decode(api.Incoming{Body: []byte(body)})
	if err != nil {
		return "", err
	}
	return fmt.Sprint(string(r.Body), r.Thinking, r.ThinkingBudget), nil
}

func TestRequestsMeetTheirFates(t *testing.T) {
	all := codecs(t)
	for _, row := range fields.All() {
		c, isTranslated := all[row.Protocol]
		prefix := row.Place + "."
		if row.Place == "request" {
			prefix = ""
		} else if !gjson.Get(c.request, row.Place).IsObject() {
			continue
		}
		if !isTranslated || row.Fate == fields.Emulated {
			continue
		}
		plain, _ := c.translate("model", `"m"`)
		for _, name := range row.Names {
			value, known := c.values[name]
			if !known {
				value = "7"
			}
			got, err := c.translate(prefix+name, value)
			holds := map[fields.Fate]bool{
				fields.Passed:  strings.Contains(got, `"`+name+`":`+value),
				fields.Carried: err == nil && got != plain,
				fields.Refused: err != nil && strings.HasPrefix(err.Error(), `"`+name+`" `) &&
					!strings.Contains(err.Error(), "must be"),
				fields.Ignored: got == plain,
			}
			if !holds[row.Fate] {
				t.Errorf("%s: %s%s is not %s: %s, %v", row.Protocol, prefix, name, row.Fate, got, err)
			}
		}
	}
}

func TestResponsesMeetTheirFates(t *testing.T) {
	const usage = `{"prompt_tokens":2,"ollama":{"prompt_eval_duration":1,"eval_duration":1,"load_duration":1}}`
	all := codecs(t)
	for _, row := range fields.All() {
		c, isTranslated := all[row.Protocol]
		if !isTranslated || row.Place != "response" && row.Place != "usage" {
			continue
		}
		_, encoder, err := c.Decode(api.Incoming{Body: []byte(c.request)})
		if err != nil {
			t.Fatal(err)
		}
		logprobs := chat.Extra{Choice: []byte(`,"logprobs":{"content":[{"token":"a"}]}`)}
		out := encoder.Append(nil, &chat.Event{Kind: chat.Finish, Reason: chat.Stop, Usage: usage, Extra: logprobs})
		reply := gjson.ParseBytes(encoder.AppendEnd(out, nil))
		if row.Place == "usage" {
			reply = reply.Get("usage")
		}
		for _, name := range row.Names {
			if reply.Get(name).Exists() == (row.Fate == fields.Ignored) {
				t.Errorf("%s: %s is not %s: %s", row.Protocol, name, row.Fate, reply.Raw)
			}
		}
	}
}

func TestUnknownFieldsPass(t *testing.T) {
	for protocol, c := range codecs(t) {
		for name, passes := range map[string]bool{
			"cache_salt": true, "chat_template_kwargs": true, "min_p": true, "of_next_year": true,
			"n": false, "functions": false, "Model": false, // these would change the form of the reply
		} {
			got, err := c.translate(name, `{"a":1}`)
			if err != nil || strings.Contains(got, `"`+name+`":{"a":1}`) != passes {
				t.Errorf("%s: %s: %s, %v", protocol, name, got, err)
			}
		}
	}
}
