package task

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestBrokenArgumentsStayOutOfTheHistory(t *testing.T) {
	reply := Reply{Content: "Sure.", Calls: []Call{{"a", "dim", `{"level":`}, {"b", "dim", `{"level":1}`}}}
	want := Message{Role: Assistant, Content: "Sure.", Calls: []Call{{"a", "dim", `{}`}, {"b", "dim", `{"level":1}`}}}
	if diff := cmp.Diff(want, reply.Message()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if reply.Calls[0].Arguments != `{"level":` {
		t.Errorf("the reply, which is stored and graded, was changed to %v", reply.Calls)
	}
}

func TestAScriptFailsAfterItsLastReply(t *testing.T) {
	model := Script(Reply{Content: "One."})
	first, _ := model.Ask(t.Context(), nil, nil)
	second, err := model.Ask(t.Context(), nil, nil)
	if first.Content != "One." || first.Error != "" || second.Error == "" || err != nil {
		t.Errorf("got %+v, then %+v, %v", first, second, err)
	}
}
