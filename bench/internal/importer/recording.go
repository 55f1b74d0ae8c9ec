package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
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
	defer f.Close()
	torn := func(line int) { s.note("%s: left out line %d, which was cut short.", f.path, line) }
	past, left, added := &past{asked: map[[sha256.Size]byte]bool{}}, map[skipped]int{}, 0
	for x, err := range requests(exchanges(f.stream, torn)) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		err = s.addExchange(ctx, x, past)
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

// past is what is kept of a recording's earlier exchanges.
type past struct {
	asked map[[sha256.Size]byte]bool // by the digest of a request's tools and messages

	// The rest is of the latest tools, which most exchanges repeat.
	declared  []json.RawMessage
	canonical string
	tools     []toollist.Tool
	surfaces  map[string]*surface // by persona
}

func (p *past) readTools(declared []json.RawMessage) error {
	if slices.EqualFunc(declared, p.declared, slices.Equal) {
		return nil
	}
	text, _ := json.Marshal(declared) // they were read as JSON
	list, err := toollist.Read(text)
	p.declared, p.canonical, p.tools, p.surfaces = declared, canonical.JSON(string(text)), list.Tools, map[string]*surface{}
	return err
}

func (s *suite) addExchange(ctx context.Context, x *record.Exchange, past *past) error {
	err := past.readTools(x.Tools)
	messages := gjson.ParseBytes(x.Request["messages"])
	conversation := sha256.Sum256([]byte(past.canonical + canonical.JSON(messages.Raw)))
	switch {
	case len(x.Tools) > 0 && err != nil:
		return err
	case len(past.tools) == 0:
		return skipped("without tools")
	case x.Want == nil && x.Delivered != nil && x.Delivered.Error != nil:
		return skipped("that ended in an error")
	case past.asked[conversation] || strings.Contains(messages.Raw, retryReminder):
		return skipped("that asked again")
	}
	past.asked[conversation] = true
	history, user, err := readConversation(messages.Array())
	if err != nil {
		return err
	}
	persona := personaOf(x.Request)
	if past.surfaces[persona] == nil {
		if past.surfaces[persona], err = s.surfaceFor(persona, past.tools); err != nil {
			return err
		}
	}
	to := past.surfaces[persona]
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
	if err := to.add(id, written); err != nil {
		return err
	}
	return to.flush()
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
