package prompt_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

func TestHistoriesKeepTheirPartsAndTakeTurns(t *testing.T) {
	const image = `{"type":"image_url","image_url":{"url":"data:x"}}`
	for name, c := range map[string]struct {
		fixes          prompt.Fixes
		messages, want string
	}{
		"system messages in parts": {prompt.OneSystem,
			`[{"role":"user","content":"Hi"},{"role":"developer","content":[{"type":"text","text":"A"},{"type":"text","text":"B"}]},
			{"role":"system","content":"C"}]`,
			`[{"role":"system","content":"A\nB\n\nC"},{"role":"user","content":"Hi"}]`},
		"two turns of the user, one with an image": {prompt.PlainHistory,
			`[{"role":"user","name":"Kim","content":[` + image + `,{"type":"text","text":"A"}]},{"role":"user","content":"B"}]`,
			`[{"role":"user","name":"Kim","content":[{"type":"text","text":"A\n\nB"},` + image + `]}]`},
		"the assistant speaks first, and twice": {prompt.PlainHistory,
			`[{"role":"assistant","content":"A"},{"role":"assistant","content":"B"}]`,
			`[{"role":"user","content":"(The conversation begins.)"},{"role":"assistant","content":"A\n\nB"}]`},
		"a result with an image": {prompt.PlainHistory,
			`[{"role":"tool","name":"look","content":[{"type":"text","text":"A"},` + image + `]}]`,
			`[{"role":"user","content":[{"type":"text","text":"Result of look:\nA\n\nDo not repeat this call. ` +
				`If you need nothing more, answer in plain words."},` + image + `]}]`},
		"only the newest results have the reminder": {prompt.PlainHistory,
			`[{"role":"tool","name":"a","content":"1"},{"role":"assistant","content":"A"},
			{"role":"tool","name":"b","content":"2"},{"role":"tool","name":"c","content":"3"}]`,
			`[{"role":"user","content":"Result of a:\n1"},{"role":"assistant","content":"A"},{"role":"user","content":` +
				`"Result of b:\n2\n\nResult of c:\n3\n\nDo not repeat this call. If you need nothing more, answer in plain words."}]`},
		"the user speaks after a result": {prompt.PlainHistory,
			`[{"role":"tool","name":"a","content":"1"},{"role":"user","content":"Again."}]`,
			`[{"role":"user","content":"Result of a:\n1\n\nAgain."}]`},
		"a system message before an image": {prompt.NoSystem,
			`[{"role":"system","content":"A"},{"role":"user","content":[` + image + `]}]`,
			`[{"role":"user","content":[{"type":"text","text":"A"},` + image + `]}]`},
	} {
		r, err := completions.ParseRequest([]byte(`{"messages":` + c.messages + `}`))
		if err != nil {
			t.Fatal(err)
		}
		fixed, _ := prompt.Apply(r, c.fixes)
		if diff := cmp.Diff(gjson.Parse(c.want).Value(), fixed.Get("messages").Value()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
