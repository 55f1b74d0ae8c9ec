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
	steps []step
}

func (c conversation) run(ctx context.Context, model task.Model) (task.Outcome, error) {
	tools := make([]task.Tool, len(c.tools))
	for i, t := range c.tools {
		tools[i] = t.Tool
	}
	var history []task.Message
	if c.persona != "" {
		history = append(history, task.Message{Role: task.System, Content: c.persona})
	}
	total, called := task.Outcome{RightTool: true}, false
	for i, st := range c.steps {
		if st.user == "" && !called {
			continue // there is no result to go on from, so the step scores nothing
		}
		if st.user != "" {
			if called { // some templates refuse a user's turn straight after a result
				history = append(history, task.Message{Role: task.Assistant, Content: "Done."})
			}
			history = append(history, task.Message{Role: task.User, Content: st.user})
		}
		reply, err := model.Ask(ctx, history, tools)
		if err != nil {
			return task.Outcome{}, err
		}
		outcome := st.grade(reply)
		if outcome.Cause != "" && c.exact {
			outcome.Score = 0
		}
		if total.Cause == "" && outcome.Cause != "" {
			total.Cause, total.Detail = outcome.Cause, outcome.Detail
			if len(c.steps) > 1 {
				total.Detail = fmt.Sprintf("step %d: %s", i+1, outcome.Detail)
			}
		}
		total.Score += outcome.Score
		total.RightTool = total.RightTool && outcome.RightTool
		if reply.Error != "" {
			break
		}
		history, called = append(history, reply.Message()), len(reply.Calls) > 0
		for _, call := range reply.Calls {
			history = append(history, call.Result(c.result(st, call)))
		}
	}
	total.Score /= float64(len(c.steps))
	return total, nil
}

func (c conversation) result(st step, call task.Call) string {
	if st.tool != nil && call.Name == st.tool.Name {
		return st.result
	}
	i := slices.IndexFunc(c.tools, func(t tool) bool { return t.Name == call.Name })
	if i >= 0 {
		return c.tools[i].result
	}
	return `{"error":"there is no such tool"}`
}

// grade scores the first call of a reply.
func (st step) grade(reply task.Reply) task.Outcome {
	switch {
	case reply.Error != "":
		return task.Outcome{Cause: task.Failed, Detail: reply.Error}
	case len(reply.Calls) == 0 && st.tool == nil:
		return task.Outcome{Score: task.FullScore, RightTool: true}
	case len(reply.Calls) == 0:
		cause, detail := st.whyNoCall(reply)
		return task.Outcome{Cause: cause, Detail: detail}
	}
	call := reply.Calls[0]
	switch {
	case st.tool == nil:
		return task.Outcome{Score: spuriousScore, Cause: task.SpuriousCall, Detail: "called " + call.Name}
	case call.Name == st.tool.Name:
		return st.gradeArguments(call, reply.Finish)
	case slices.Contains(st.aliases, call.Name):
		return task.Outcome{Score: aliasScore, RightTool: true, Cause: task.Alias, Detail: "called " + call.Name}
	}
	return task.Outcome{Score: wrongToolScore, Cause: task.WrongTool, Detail: "called " + call.Name}
}

// silentTokens is how many tokens a reply may take to say nothing but its end.
const silentTokens = 3

func (st step) whyNoCall(reply task.Reply) (task.Cause, string) {
	dropped := func(reason string) bool {
		return slices.ContainsFunc(reply.Proxy.Dropped, func(d task.Dropped) bool { return d.Reason == reason })
	}
	silent := strings.TrimSpace(reply.Content) == ""
	switch {
	case reply.Leaked:
		return task.Leaked, "the call came as text"
	case dropped("declaration"):
		return task.SchemaEchoed, "wrote the tool's declaration instead of a call"
	case reply.Finish == "length" || reply.Proxy.CutOff || dropped("cut_off"):
		return task.CutOff, "the reply ended before a whole call"
	case len(reply.Proxy.Dropped) > 0:
		return task.Malformed, "wrote a call that was dropped as " + reply.Proxy.Dropped[0].Reason
	case silent && reply.Reasoning != "":
		return task.NoCall, "only reasoning"
	case silent && reply.CompletionTokens > silentTokens:
		return task.Swallowed, fmt.Sprintf("%d tokens were written and none arrived", reply.CompletionTokens)
	case silent:
		return task.NoCall, "an empty reply"
	case st.tool.query:
		return task.NoCall, "an answer from memory"
	}
	return task.NoCall, "narration"
}

func (st step) gradeArguments(call task.Call, finish string) task.Outcome {
	var given map[string]gjson.Result
	readable := gjson.Valid(call.Arguments)
	if readable {
		given = gjson.Parse(call.Arguments).Map()
	}
	outcome, right := task.Outcome{Score: task.FullScore, RightTool: true}, 0
	for _, a := range st.arguments {
		if a.matches(given[a.name], st.tolerance) {
			right++
		} else if outcome.Cause == "" {
			outcome.Cause, outcome.Detail = a.whyWrong(given)
		}
	}
	if right == len(st.arguments) {
		return outcome
	}
	outcome.Score = float64(rightToolScore + argumentsScore*right/len(st.arguments))
	switch {
	case !readable && finish == "length":
		outcome.Cause, outcome.Detail = task.CutOff, "the reply ended inside the arguments"
	case !readable:
		outcome.Cause, outcome.Detail = task.Malformed, "the arguments are not JSON"
	}
	return outcome
}

func (a argument) matches(got gjson.Result, tolerance float64) bool {
	if slices.ContainsFunc(a.values, func(want gjson.Result) bool { return same(want, got, tolerance) }) {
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

func same(want, got gjson.Result, tolerance float64) bool {
	switch {
	case want.Type == gjson.Null:
		return got.Type == gjson.Null // which an argument that was left out is too
	case want.Type == gjson.Number:
		n, ok := number(got)
		return ok && math.Abs(n-want.Num) <= cmp.Or(tolerance, 1e-9)
	case want.IsArray():
		return got.IsArray() &&
			slices.EqualFunc(want.Array(), got.Array(), func(w, g gjson.Result) bool { return same(w, g, tolerance) })
	case want.IsObject():
		given := got.Map()
		for key, value := range want.Map() {
			if !same(value, given[key], tolerance) {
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
