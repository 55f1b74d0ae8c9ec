// Package template finds out how a chat template writes calls and reasoning, by comparing what it makes of a few
// conversations whose every name and value is known.
package template

import (
	"fmt"
	"strings"
)

// The words of the sample, which no template has of its own. Keys are in alphabetical order, as some servers sort them.
const (
	question = "Qxuestion"
	followUp = "Fxollowup"
	outcome  = "Oxutcome"
	// Thought and Prose are the sample's reasoning and answer.
	Thought = "Txhought over."
	Prose   = "Pxrose said."

	firstName, secondName = "zq_alpha", "zq_beta"
	firstID, secondID     = "Zq7Xa1Kp4", "Zq8Yb2Lr5"

	firstKey, secondKey = "zq_key_a", "zq_key_b"
	// The line break in a text shows whether values are escaped.
	textStart, textEnd = "Vxa", "Vxb"
	number             = "40712"
)

// Call is a call of the sample.
type Call struct{ Name, Arguments string }

// The sample's two calls have a text and a number in either order, so that all that can follow each kind is seen.
var (
	fullCalls = []Call{
		{firstName, `{"` + firstKey + `":"` + textStart + `\n` + textEnd + `","` + secondKey + `":` + number + `}`},
		{secondName, `{"` + firstKey + `":` + number + `,"` + secondKey + `":"` + textStart + `\n` + textEnd + `"}`},
	}
	bareCalls = []Call{{firstName, "{}"}, {secondName, "{}"}}
)

// Tools maps the name of each tool of the sample to the schema of its arguments.
func Tools() map[string]string {
	schema := func(first, second string) string {
		return fmt.Sprintf(`{"type":"object","properties":{%q:{"type":%q,"description":"One."},%q:{"type":%q,`+
			`"description":"Two."}},"required":[]}`, firstKey, first, secondKey, second)
	}
	return map[string]string{firstName: schema("string", "integer"), secondName: schema("integer", "string")}
}

// conversation is a question, and what follows it.
type conversation struct {
	thinks, speaks bool
	calls          []Call
	results        bool // the calls are answered; otherwise the user speaks again
	noTools        bool
}

// request returns the conversation as a chat request without a model.
func (c conversation) request() string {
	messages := []string{`{"role":"user","content":"` + question + `"}`}
	if c.speaks || len(c.calls) > 0 {
		messages = append(append(messages, c.turn()), c.sequel()...)
	}
	request := `{"messages":[` + strings.Join(messages, ",") + `]`
	if c.noTools {
		return request + "}"
	}
	const tool = `{"type":"function","function":{"name":%q,"description":"A sample.","parameters":%s}}`
	schemas := Tools()
	return request + fmt.Sprintf(`,"tools":[`+tool+`,`+tool+`]}`, firstName, schemas[firstName], secondName, schemas[secondName])
}

var ids = []string{firstID, secondID}

func (c conversation) turn() string {
	turn := `{"role":"assistant","content":""`
	if c.speaks {
		turn = `{"role":"assistant","content":"` + Prose + `"`
	}
	if c.thinks {
		turn += fmt.Sprintf(`,"reasoning_content":%[1]q,"reasoning":%[1]q`, Thought)
	}
	var calls []string
	for i, call := range c.calls {
		calls = append(calls,
			fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}`, ids[i], call.Name, call.Arguments))
	}
	if calls != nil {
		turn += `,"tool_calls":[` + strings.Join(calls, ",") + "]"
	}
	return turn + "}"
}

func (c conversation) sequel() (messages []string) {
	if !c.results {
		return []string{`{"role":"user","content":"` + followUp + `"}`}
	}
	for i, call := range c.calls {
		const result = `{"role":"tool","tool_call_id":%q,"name":%q,"content":%q}`
		messages = append(messages, fmt.Sprintf(result, ids[i], call.Name, outcome))
	}
	return messages
}

// Turn is what a template has made of a turn of the sample, and what the text holds.
type Turn struct {
	Text           string
	Thought, Prose string
	Calls          []Call
}

// turnOf returns the turn of a text, with those parts of the sample that the template has written.
func turnOf(text string, calls []Call) Turn {
	turn := Turn{Text: text}
	if strings.Contains(text, Thought) {
		turn.Thought = Thought
	}
	if strings.Contains(text, Prose) {
		turn.Prose = Prose
	}
	for _, call := range calls {
		if strings.Contains(text, call.Name) {
			turn.Calls = append(turn.Calls, call)
		}
	}
	return turn
}
