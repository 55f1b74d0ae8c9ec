package scenario

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// The rubric of EdgeVox's robot tool-calling benchmark.
const (
	aliasScore     = 90
	rightToolScore = 60
	argumentsScore = 30 // shared among the arguments, when not all are right
	spuriousScore  = 40
	wrongToolScore = 25
)

// conversation is a scenario. The model's own replies stay in its history; only the tools' results are scripted.
type conversation struct {
	*surface
	history []task.Message
	steps   []step
}

func (c conversation) run(ctx context.Context, model task.Model) (task.Outcome, error) {
	if c.wholeTurns {
		return c.runWholeTurns(ctx, model)
	}
	tools, history := c.offered(), c.opening()
	total, called := task.Outcome{RightTool: true}, endsWithResult(c.history)
	for i, st := range c.steps {
		if st.user == "" && !called {
			continue // there is no result to go on from, so the step scores nothing
		}
		if st.user != "" {
			if called && i > 0 { // some templates refuse a user's turn straight after a result
				history = append(history, task.Message{Role: task.Assistant, Content: "Done."})
			}
			history = append(history, task.Message{Role: task.User, Content: st.user})
		}
		reply, err := model.Ask(ctx, history, tools)
		if err != nil {
			return task.Outcome{}, err
		}
		outcome := c.grade(st, reply)
		if total.Cause == "" && outcome.Cause != "" {
			total.Cause, total.Detail = outcome.Cause, outcome.Detail
			if len(c.steps) > 1 {
				total.Detail = fmt.Sprintf("step %d: %s", i+1, outcome.Detail)
			}
		}
		total.Score += outcome.Score
		total.Add(outcome.CallCounts)
		total.RightTool = total.RightTool && outcome.RightTool
		if reply.Error != "" {
			break
		}
		history, called = append(history, reply.Message()), len(reply.Calls) > 0
		history = append(history, c.results(st, reply.Calls)...)
	}
	total.Score /= float64(len(c.steps))
	if c.scoring == strict && total.Cause != "" {
		total.Score = 0
	}
	return total, nil
}

// opening returns the messages before the first step.
func (c conversation) opening() (history []task.Message) {
	if c.persona != "" {
		history = append(history, task.Message{Role: task.System, Content: c.persona})
	}
	return append(history, c.history...)
}

// results answers the calls of one reply.
func (s *surface) results(st step, calls []task.Call) (answers []task.Message) {
	meets := s.pair(st, calls)
	for i, call := range calls {
		answers = append(answers, call.Result(s.result(st, call, meets[i])))
	}
	return answers
}

// result is what a call is answered with. met is the index of the expected call that it meets, if any.
func (s *surface) result(st step, call task.Call, met int) string {
	if met == unpaired || st.calls[met].tool.Name != call.Name {
		met = slices.IndexFunc(st.calls, func(e expected) bool { return e.tool.Name == call.Name })
	}
	if met >= 0 {
		return st.calls[met].result
	}
	called := s.tool(call.Name)
	if called != nil {
		return called.result
	}
	return `{"error":"there is no such tool"}`
}

func (s *surface) offered() []task.Tool {
	tools := make([]task.Tool, len(s.tools))
	for i, t := range s.tools {
		tools[i] = t.Tool
	}
	return tools
}

func (s *surface) tool(name string) *tool {
	at := slices.IndexFunc(s.tools, func(t tool) bool { return t.Name == name })
	if at < 0 {
		return nil
	}
	return &s.tools[at]
}

func (s *surface) grade(st step, reply task.Reply) task.Outcome {
	var outcome task.Outcome
	if s.scoring == strict {
		outcome = s.gradeWhole(st, reply)
	} else {
		outcome = st.gradeFirst(reply)
	}
	if outcome.Cause != "" && s.scoring != rubric {
		outcome.Score = 0
	}
	outcome.CallCounts = s.count(st, reply.Calls)
	return outcome
}

// gradeFirst scores the first call of a reply by the rubric.
func (st step) gradeFirst(reply task.Reply) task.Outcome {
	switch {
	case reply.Error != "":
		return task.Outcome{Cause: task.Failed, Detail: reply.Error}
	case len(reply.Calls) == 0 && len(st.calls) == 0:
		return task.Outcome{Score: task.FullScore, RightTool: true}
	case len(reply.Calls) == 0:
		cause, detail := st.whyNoCall(reply)
		return task.Outcome{Cause: cause, Detail: detail}
	}
	call := reply.Calls[0]
	switch {
	case len(st.calls) == 0:
		return task.Outcome{Score: spuriousScore, Cause: task.SpuriousCall, Detail: "called " + call.Name}
	case call.Name == st.calls[0].tool.Name:
		return st.calls[0].gradeArguments(call, reply.Finish)
	case slices.Contains(st.calls[0].aliases, call.Name):
		return task.Outcome{Score: aliasScore, RightTool: true, Cause: task.Alias, Detail: "called " + call.Name}
	}
	return task.Outcome{Score: wrongToolScore, Cause: task.WrongTool, Detail: "called " + call.Name}
}

func (st step) whyNoCall(reply task.Reply) (task.Cause, string) {
	cause, detail := reply.WhyNoCall()
	switch {
	case detail != "":
		return cause, detail
	case st.calls[0].tool.query:
		return cause, "an answer from memory"
	}
	return cause, "narration"
}

func (e expected) gradeArguments(call task.Call, finish string) task.Outcome {
	var given map[string]gjson.Result
	readable := gjson.Valid(call.Arguments)
	if readable {
		given = gjson.Parse(call.Arguments).Map()
	}
	outcome, right := task.Outcome{Score: task.FullScore, RightTool: true}, 0
	for _, a := range e.arguments {
		if a.matches(given[a.name], e.tolerance) {
			right++
		} else if outcome.Cause == "" {
			outcome.Cause, outcome.Detail = a.whyWrong(given)
		}
	}
	if right == len(e.arguments) {
		return outcome
	}
	outcome.Score = float64(rightToolScore + argumentsScore*right/len(e.arguments))
	switch {
	case !readable && finish == "length":
		outcome.Cause, outcome.Detail = task.CutOff, "the reply ended inside the arguments"
	case !readable:
		outcome.Cause, outcome.Detail = task.Malformed, "the arguments are not JSON"
	}
	return outcome
}

func (a argument) matches(got gjson.Result, tolerance float64) bool {
	if slices.ContainsFunc(a.values, func(want gjson.Result) bool { return sameValue(want, got, tolerance) }) {
		return true
	}
	return len(a.words) > 0 &&
		!slices.ContainsFunc(a.words, func(word string) bool { return !strings.Contains(fold(got.String()), word) })
}

func (a argument) whyWrong(given map[string]gjson.Result) (task.Cause, string) {
	got, present := given[a.name]
	wroteWholeSchema := !present && given["properties"].Exists()                  // {"properties": {"level": ...}}
	wroteOwnSchema := got.Get("type").Exists() && !a.wants(gjson.Result.IsObject) // {"level": {"type": "number"}}
	if wroteWholeSchema || wroteOwnSchema {
		return task.SchemaEchoed, "wrote the schema where " + a.name + " belongs"
	}
	if !present {
		return task.WrongArgument, a.name + " is missing"
	}
	detail := fmt.Sprintf("%s is %s, not %s", a.name, got.Raw, a)
	if a.wants(func(want gjson.Result) bool { return truncated(want, got) }) {
		return task.ArgumentTruncated, detail
	}
	return task.WrongArgument, detail
}

func (a argument) wants(test func(gjson.Result) bool) bool {
	return slices.ContainsFunc(a.values, test)
}

// truncated reports whether got is the beginning of want: 3 for 3.5, or "red" for "red_cube".
func truncated(want, got gjson.Result) bool {
	if want.Type == gjson.Number {
		n, ok := number(got)
		return ok && n == math.Trunc(want.Num)
	}
	start := fold(got.String())
	return want.Type == gjson.String && start != "" && strings.HasPrefix(fold(want.Str), start)
}

func sameValue(want, got gjson.Result, tolerance float64) bool {
	switch {
	case want.Type == gjson.Null:
		return got.Type == gjson.Null // which an argument that was left out is too
	case want.Type == gjson.Number:
		n, ok := number(got)
		return ok && math.Abs(n-want.Num) <= cmp.Or(tolerance, 1e-9)
	case want.IsArray():
		return got.IsArray() &&
			slices.EqualFunc(want.Array(), got.Array(), func(w, g gjson.Result) bool { return sameValue(w, g, tolerance) })
	case want.IsObject():
		given := got.Map()
		for key, value := range want.Map() {
			if !sameValue(value, given[key], tolerance) {
				return false
			}
		}
		return got.IsObject()
	}
	return got.Type != gjson.Null && fold(want.String()) == fold(got.String())
}

func number(value gjson.Result) (float64, bool) {
	n, err := strconv.ParseFloat(fold(value.String()), 64)
	return n, err == nil
}

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
