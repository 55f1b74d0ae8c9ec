package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/reply"
	"github.com/toolhoist/toolhoist/internal/toollist"
)

// retryReminder is what the proxy adds to a conversation when it asks again. Older recordings have no other sign of that.
const retryReminder = `Reply with one JSON object only: {\"name\": the tool to call`

// skipped is why an exchange makes no scenario.
type skipped string

func (s skipped) Error() string { return string(s) }

// addRecording makes a scenario of each request that a client made.
func (s *suite) addRecording(ctx context.Context, f file) error {
	exchanges, torn, err := record.Salvage(f.text)
	if err != nil {
		return err
	}
	for _, line := range torn {
		s.note("%s: left out line %d, which was cut short.", f.path, line)
	}
	seen, left, added := map[string]bool{}, map[skipped]int{}, 0
	for _, x := range requests(exchanges) {
		err := s.addExchange(ctx, &x, seen)
		reason, isSkipped := errors.AsType[skipped](err)
		switch {
		case isSkipped:
			left[reason]++
		case err != nil:
			return fmt.Errorf("%s: %w", x.ID, err)
		default:
			added++
		}
	}
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(left)) {
		reasons = append(reasons, fmt.Sprintf("%d %s", left[reason], reason))
	}
	switch {
	case added == 0:
		return fmt.Errorf("no exchange makes a scenario: it has %s", strings.Join(reasons, ", "))
	case len(reasons) > 0:
		s.note("%s: left out %s.", f.path, strings.Join(reasons, ", "))
	}
	s.note("%s: a recording cannot say what was right, so its scenarios expect what the model did. Correct the failures.", f.path)
	return nil
}

// requests keeps each request's first attempt, which is as the client made it, with the outcome of its last.
func requests(exchanges []record.Exchange) (firsts []record.Exchange) {
	for _, x := range exchanges {
		last := len(firsts) - 1
		if x.Attempt <= 1 || last < 0 || firsts[last].RequestID != x.RequestID {
			firsts = append(firsts, x)
			continue
		}
		firsts[last].Delivered, firsts[last].Want = x.Delivered, cmp.Or(x.Want, firsts[last].Want)
	}
	return firsts
}

func (s *suite) addExchange(ctx context.Context, x *record.Exchange, seen map[string]bool) error {
	declared, _ := json.Marshal(x.Tools) // they were read as JSON
	list, err := toollist.Read(declared)
	messages := gjson.ParseBytes(x.Request["messages"])
	conversation := canonical.JSON(string(declared)) + canonical.JSON(messages.Raw)
	switch {
	case len(x.Tools) > 0 && err != nil:
		return err
	case len(list.Tools) == 0:
		return skipped("without tools")
	case x.Want == nil && x.Delivered != nil && x.Delivered.Error != nil:
		return skipped("that ended in an error")
	case seen[conversation] || strings.Contains(messages.Raw, retryReminder):
		return skipped("that asked again")
	}
	seen[conversation] = true
	history, user, err := readConversation(messages.Array())
	if err != nil {
		return err
	}
	to, err := s.surfaceFor(personaOf(x.Request), list.Tools)
	if err != nil {
		return err
	}
	said, calls, err := outcome(ctx, x)
	if err != nil {
		return err
	}
	id := to.idFor(user)
	if user == "" {
		id = to.idFor("after " + textOf(messages.Get(`#(role=="user")#|@reverse|0.content`)))
	}
	expected, remarks := to.validCalls(calls)
	written := expect(newMapping().setText("id", id).set("history", history).setText("user", user), expected)
	written.HeadComment = comment(fmt.Sprintf("%s %s. %s", cmp.Or(x.RequestID, x.ID), x.Time, describe(said, calls))) + remarks
	return to.add(id, written)
}

// validCalls leaves out what cannot be expected of these tools, a call's arguments or the whole call, and says why.
func (s *surface) validCalls(calls []task.Call) (valid []*yaml.Node, remarks string) {
	for _, call := range calls {
		node := newMapping().setText("tool", call.Name).set("arguments", objectNode(call.Arguments))
		if err := s.checkCall(node); err != nil {
			remarks += "\n" + comment("Left out: "+err.Error())
			node = newMapping().setText("tool", call.Name)
		}
		if s.checkCall(node) == nil {
			valid = append(valid, node.Node)
		}
	}
	return valid, remarks
}

// outcome is what the client should have got, or else what it got, or else what the parser makes of the reply.
func outcome(ctx context.Context, x *record.Exchange) (said string, calls []task.Call, err error) {
	if x.Want != nil {
		for _, call := range x.Want.Calls {
			calls = append(calls, task.Call{Name: call.Name, Arguments: string(call.Arguments)})
		}
		return x.Want.Content, calls, nil
	}
	if x.Delivered != nil {
		for _, call := range x.Delivered.Calls {
			calls = append(calls, task.Call{Name: call.Name, Arguments: call.Arguments})
		}
		return x.Delivered.Content, calls, nil
	}
	request, err := x.ChatRequest()
	if err != nil {
		return "", nil, err
	}
	stream := reply.ReadRecorded(ctx, x.Play(nil), request, reply.Policy{}, x)
	defer stream.Close()
	folded := completions.Folded{Choices: make([]completions.FoldedChoice, 1)}
	_ = stream.Play(folded.Add) // a reply that broke counts as far as it got
	for _, call := range folded.Choices[0].Calls {
		calls = append(calls, task.Call{Name: call.Name, Arguments: call.Arguments})
	}
	return string(folded.Choices[0].Content), calls, nil
}

func describe(said string, calls []task.Call) string {
	var parts []string
	for _, call := range calls {
		parts = append(parts, "called "+call.String())
	}
	if strings.TrimSpace(said) != "" {
		parts = append(parts, fmt.Sprintf("said %q", strings.TrimSpace(said)))
	}
	if parts == nil {
		return "The model neither spoke nor called."
	}
	return "The model " + strings.Join(parts, " and ")
}

// objectNode is nil for what is no JSON object.
func objectNode(source string) *yaml.Node {
	if !gjson.Valid(source) || !gjson.Parse(source).IsObject() {
		return nil
	}
	node, _ := parse(source)
	return node
}
