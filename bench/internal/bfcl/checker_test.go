package bfcl

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/canonical"
)

func TestAgreesWithBFCLsOwnChecker(t *testing.T) {
	wheel, verdicts := os.Getenv("TOOLHOIST_BFCL_WHEEL"), os.Getenv("TOOLHOIST_BFCL_VERDICTS")
	if wheel == "" || verdicts == "" {
		t.Skip("needs TOOLHOIST_BFCL_WHEEL, and TOOLHOIST_BFCL_VERDICTS from scripts/bfcl-verdicts.py")
	}
	lines, err := os.ReadFile(verdicts)
	if err != nil {
		t.Fatal(err)
	}
	tasks := map[string]task.Task{}
	for _, tk := range imported(t, Choice{}, wheel).Tasks {
		tasks[strings.Replace(tk.ID, "/", "_", 1)] = tk
	}
	count, counts := len(tasks), map[bool]int{}
	for line := range strings.Lines(string(lines)) {
		id := gjson.Get(line, "id").Str
		offered := []task.Tool{}
		for _, judged := range gjson.Get(line, "replies").Array() {
			var reply task.Reply
			for _, c := range judged.Get("calls").Array() {
				for name, arguments := range c.ForEach {
					reply.Calls = append(reply.Calls, task.Call{Name: name.Str, Arguments: arguments.Str})
				}
			}
			answer := func(_ context.Context, _ []task.Message, tools []task.Tool) (task.Reply, error) {
				offered = append(offered[:0], tools...)
				return reply, nil
			}
			got, _ := tasks[id].Run(t.Context(), task.ModelFunc(answer))
			valid := judged.Get("valid").Bool()
			counts[valid]++
			if valid != (got.Score == task.FullScore) {
				t.Errorf("%s: the checker says %v of %v, and we %+v", id, valid, reply.Calls, got)
			}
		}
		ours, _ := json.Marshal(offered)
		if want := gjson.Get(line, "tools").Raw; canonical.JSON(string(ours)) != canonical.JSON(want) {
			t.Errorf("%s offers\n%s, and BFCL\n%s", id, ours, want)
		}
		delete(tasks, id)
	}
	if len(tasks) > 0 {
		t.Errorf("%d tasks have no verdicts", len(tasks))
	}
	t.Logf("%d tasks; the checker passed %d replies and failed %d", count, counts[true], counts[false])
}
