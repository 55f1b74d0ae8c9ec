package workspace

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// example is a scripted attempt: a solution shows that a task can be passed, and a near miss that it can be failed.
type example struct {
	replies []task.Reply
	fails   task.Cause // empty for a solution
}

func (j *job) loadExamples(file taskFile) error {
	if err := j.loadExample(&file.Solution, ""); err != nil {
		return err
	}
	fails := strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.TrimSpace(file.NearMiss.Fails)))
	if fails == "" && !file.NearMiss.Replies.IsZero() {
		return yamlfile.Errorf(&file.NearMiss.Replies, "the near miss needs fails, with the reason for which it fails")
	}
	return j.loadExample(&file.NearMiss.Replies, task.Cause(fails))
}

func (j *job) loadExample(node *yaml.Node, fails task.Cause) error {
	e := example{fails: fails}
	for _, item := range items(node) {
		reply, err := loadReply(item)
		if err != nil {
			return err
		}
		e.replies = append(e.replies, reply)
	}
	if len(e.replies) == 0 {
		return nil
	}
	// The empty reply ends an example that has no answer of its own. A script never fails.
	outcome, _ := j.run(context.Background(), task.Script(append(slices.Clone(e.replies), task.Reply{})...))
	switch {
	case outcome.Cause == fails:
		j.examples = append(j.examples, e)
		return nil
	case fails == "":
		return yamlfile.Errorf(node, "the solution of %s fails with %s: %s", j.id, outcome.Cause, outcome.Detail)
	case outcome.Cause == "":
		return yamlfile.Errorf(node, "the near miss of %s passes", j.id)
	}
	return yamlfile.Errorf(node, "the near miss of %s fails with %s, not %s: %s",
		j.id, outcome.Cause, fails, outcome.Detail)
}

// loadReply reads an answer as text, a call as {tool: arguments}, and several calls at once as a list of those.
func loadReply(node *yaml.Node) (task.Reply, error) {
	if node.Kind == yaml.ScalarNode {
		return task.Reply{Content: node.Value}, nil
	}
	var reply task.Reply
	for _, item := range items(node) {
		var call map[string]map[string]string
		if item.Decode(&call) != nil || len(call) != 1 {
			return reply, yamlfile.Errorf(item,
				"a reply is a call, as in read_file: {path: a.txt}, or an answer, in quotes if it has a colon")
		}
		for name, arguments := range call {
			text := []byte("{}")
			if arguments != nil {
				text, _ = json.Marshal(arguments) // strings always encode
			}
			reply.Calls = append(reply.Calls, task.Call{Name: strings.ToLower(name), Arguments: string(text)})
		}
	}
	return reply, nil
}
