package prompt

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestForGrammars(t *testing.T) {
	for schema, want := range map[string]string{
		``:     ``,
		`true`: `true`,
		`{"type":"array","uniqueItems":true,"items":{"type":"string","format":"path"}}`: `{"type":"array","items":{"type":"string"}}`,
		`{"anyOf":[{"type":"integer","maximum":50},{"format":"date"}]}`:                 `{"anyOf":[{"type":"number"},{}]}`,
		`{"properties":{"not":{"not":{}},"format":{"const":{"format":"x"}}}}`:           `{"properties":{"not":{},"format":{"const":{"format":"x"}}}}`,
	} {
		if got := forGrammars(gjson.Parse(schema)); got != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
}
