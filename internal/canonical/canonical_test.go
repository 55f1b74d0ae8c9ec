package canonical

import "testing"

func TestJSON(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{"a":1,"b":{"c":"é","d":[1,2]}}`, `{ "b": {"d":[1.0,2e0], "c":"\u00e9"}, "a": 1 }`, true},
		{`{"a":[1,2]}`, `{"a":[2,1]}`, false},
		{`{"a":1}`, `{"a":"1"}`, false},
		{`{"a":null}`, `{}`, false},
		{`{"a":9007199254740993}`, `{"a":9007199254740992}`, false},
		{`{"a":1e999999999}`, `{"a":1e999999998}`, false},
	} {
		if same := JSON(c.a) == JSON(c.b); same != c.same {
			t.Errorf("%s and %s: same is %t", c.a, c.b, same)
		}
	}
}

func TestPairs(t *testing.T) {
	var pairs Pairs
	for i, step := range []struct {
		name, arguments string
		way, repeats    bool
	}{
		{"f", `{"n":5}`, true, false},
		{"f", `{"n":5}`, true, false},
		{"g", `{"n":5}`, false, false},
		{"f", `{"n":5e0}`, false, true},
		{"f", `{"n":5.0}`, false, true},
		{"f", `{"n":5}`, false, false},
		{"g", `{"n":5}`, true, true},
	} {
		if got := pairs.Repeats(step.name, step.arguments, step.way); got != step.repeats {
			t.Errorf("step %d: repeats is %t", i, got)
		}
	}
}
