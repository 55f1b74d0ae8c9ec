//go:build e2e

package e2e_test

import (
	"testing"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

func TestTheGrammarOfExamplesBindsOnlyCalls(t *testing.T) {
	t.Parallel()
	valid := []string{"One moment.\n", "CALL ", "get_weather(", `location="Tokyo"`, ")"}
	for name, c := range map[string]struct {
		first string // the model gives the valid call only if the grammar forbids this
		want  received
	}{
		"prose":                   {"Hello.\n\nCAL\nCALL 911!", saying("Hello.\n\nCAL\nCALL 911!")},
		"an invented name":        {"CALL get_forecast()", callingAfter("One moment.")},
		"an invented key":         {`CALL get_weather(town="Oslo")`, callingAfter("One moment.")},
		"a value of another type": {"Sure.\nCALL get_weather(location=7)", callingAfter("One moment.")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend := llama()(t, rig.Script{Pieces: []string{c.first}, Otherwise: valid}.Write(t))
			proxy := rig.Proxy(t, backend.URL, "--examples", "auto", "--retries", "0")
			bothWays(t, func(t *testing.T, streamed bool) { newAgent(proxy.URL, streamed).expect(t, c.want) })
		})
	}
}
