package examples

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestTheRangeOfATypeDoesNotStretchANumber(t *testing.T) {
	for schema, want := range map[string]string{
		`{"minimum": -2147483648, "maximum": 2147483647}`: "37",
		`{"minimum": 0, "maximum": 10}`:                   "4",
	} {
		if got := new(inventor).number(newNode(t.Context(), gjson.Parse(schema)), 1); got != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
}
