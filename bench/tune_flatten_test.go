package bench

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func TestTuneFlattensOnlyNestedTools(t *testing.T) {
	backend := serve(t, func(request gjson.Result) fake.Reply {
		if level(request) == "" {
			return greeting
		}
		return dimAt(level(request), 1) // it cannot nest
	}, nil)
	o := tuneOptions(t, backend, "flatten")
	if choice := mustTune(t, o); len(choice.Candidates) != 1 {
		t.Errorf("flat tools got %d candidates", len(choice.Candidates))
	}
	o = tuneOptions(t, backend, "flatten")
	o.Suite = writeFile(t, "nested.yaml", strings.NewReplacer(
		"parameters: {",
		"parameters: {type: object, required: [to], properties: {to: {",
		"required: [level]}}",
		"required: [level]}}}}",
		"arguments: {",
		"arguments: {to: {",
		"1}}",
		"1}}}",
		"2}}",
		"2}}}",
		"3}}",
		"3}}}",
		"4}}",
		"4}}}",
	).Replace(tuneSuite))
	if choice := mustTune(t, o); len(choice.Candidates) != 2 || !strings.Contains(choice.Config, "flatten: lift") {
		t.Errorf("%d candidates gave:\n%s", len(choice.Candidates), choice.Config)
	}
}
