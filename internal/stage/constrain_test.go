package stage_test

import (
	"context"
	"testing"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/stage"
)

func TestConstrainServesAFirstAttempt(t *testing.T) {
	for reply, want := range map[string]string{
		`{"name":"wait","arguments":{"seconds":5}}`:           `wait{"seconds":5} tool_calls`,
		`{"name":"wait","arguments":{"seconds":"long"}}`:      ` stop`,
		`{"name":"no_tool","arguments":{"reply":"Not now."}}`: `Not now. stop`,
		`{"weather":"fine"}`:                                  ` stop`,
	} {
		r, err := completions.ParseRequest([]byte(`{"messages":[],"tools":[{"function":{"name":"wait",` +
			`"parameters":{"properties":{"seconds":{"type":"integer"}}}}}]}`))
		if err != nil {
			t.Fatal(err)
		}
		recorded := record.Exchange{Reply: reply}
		stream, err := stage.Chain(recorded.Backend(nil), stage.Constrain{}, &stage.Hoist{}).Complete(context.Background(), r)
		if err != nil {
			t.Fatal(err)
		}
		var folded completions.Folded
		if err := stream.Play(folded.Add); err != nil {
			t.Fatal(err)
		}
		choice := folded.Choices[0]
		got := string(choice.Content)
		for _, call := range choice.Calls {
			got += call.Name + call.Arguments
		}
		got += " " + choice.Reason
		if got != want {
			t.Errorf("%s gives %q, want %q", reply, got, want)
		}
	}
}
