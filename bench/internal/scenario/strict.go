package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/schema"
)

const unpaired = -1

// pair gives, for each call, the index of the expected call that it meets in full.
func (s *surface) pair(st step, calls []task.Call) []int {
	return match(st, calls, func(e expected, call task.Call) bool {
		cause, _ := s.fault(e, call, "")
		return cause == ""
	})
}

// match pairs as many calls as can be with expected ones. Taking the first that fits would not do: of dim() and
// dim(level: 1), the first could use up the only call that meets the second.
func match(st step, calls []task.Call, fits func(expected, task.Call) bool) []int {
	meets := slices.Repeat([]int{unpaired}, len(calls))
	var place func(want int, tried []bool) bool
	place = func(want int, tried []bool) bool {
		for i, call := range calls {
			if tried[i] || !fits(st.calls[want], call) {
				continue
			}
			tried[i] = true
			if meets[i] == unpaired || place(meets[i], tried) {
				meets[i] = want
				return true
			}
		}
		return false
	}
	for want := range st.calls {
		place(want, make([]bool, len(calls)))
	}
	return meets
}

func (s *surface) count(st step, calls []task.Call) task.CallCounts {
	counts := task.CallCounts{Calls: len(calls)}
	for _, met := range s.pair(st, calls) {
		if met == unpaired {
			counts.Wrong++
		}
	}
	if len(st.calls) == 0 {
		counts.Needless = len(calls)
	}
	return counts
}

func (e expected) names(call task.Call) bool {
	return call.Name == e.tool.Name || slices.Contains(e.aliases, call.Name)
}

// fault says why a call is not the expected one, or gives no cause.
func (s *surface) fault(e expected, call task.Call, finish string) (task.Cause, string) {
	if !e.names(call) {
		return task.WrongTool, "called " + call.Name
	}
	var graded task.Outcome
	if call.Name == e.tool.Name {
		graded = e.gradeArguments(call, finish)
	}
	misfit := s.tool(call.Name).misfit(cmp.Or(strings.TrimSpace(call.Arguments), "{}"))
	saysMore := graded.Cause == task.SchemaEchoed || graded.Cause == task.CutOff || graded.Cause == task.Malformed
	if misfit != "" && !saysMore {
		return task.Misfit, call.Name + ": " + misfit
	}
	return graded.Cause, graded.Detail
}

// misfit says how arguments go against the tool's schema. JSON Schema lets an undeclared argument pass by default, but
// the function behind the tool would not.
func (t *tool) misfit(arguments string) string {
	if err := schema.Check(t.Parameters, arguments); err != nil {
		return err.Error()
	}
	declared := gjson.ParseBytes(t.Parameters).Map()
	for _, opens := range []string{"additionalProperties", "patternProperties", "$ref", "allOf", "anyOf", "oneOf"} {
		if declared[opens].Exists() {
			return ""
		}
	}
	properties := declared["properties"].Map()
	for name := range gjson.Parse(arguments).ForEach {
		if !properties[name.Str].Exists() {
			return fmt.Sprintf("it has no parameter %q", name.Str)
		}
	}
	return ""
}

// gradeWhole passes a reply only if nothing in it is wrong.
func (s *surface) gradeWhole(st step, reply task.Reply) task.Outcome {
	if reply.Error != "" {
		return task.Outcome{Cause: task.Failed, Detail: reply.Error}
	}
	rightTools := len(reply.Calls) == len(st.calls) && !slices.Contains(match(st, reply.Calls, expected.names), unpaired)
	outcome := task.Outcome{Score: task.FullScore, RightTool: rightTools && !reply.Leaked}
	outcome.Cause, outcome.Detail = s.faultInCalls(st, reply)
	if outcome.Cause == "" {
		st.speech.forbidden = slices.Concat(st.speech.forbidden, s.neverSays)
		outcome.Cause, outcome.Detail = st.speech.fault(reply)
	}
	return outcome
}

func (s *surface) faultInCalls(st step, reply task.Reply) (task.Cause, string) {
	meets := s.pair(st, reply.Calls)
	var unmet []expected
	for i, e := range st.calls {
		if !slices.Contains(meets, i) {
			unmet = append(unmet, e)
		}
	}
	stray := slices.Index(meets, unpaired)
	switch {
	case len(st.calls) == 0 && stray >= 0:
		return task.SpuriousCall, "called " + reply.Calls[stray].Name
	case len(st.calls) == 0 && reply.Leaked:
		return task.SpuriousCall, "wrote a call as text"
	case len(unmet) == 0 && stray >= 0:
		return task.ExtraCall, "also called " + reply.Calls[stray].String()
	case stray >= 0:
		call := reply.Calls[stray]
		nearest := max(slices.IndexFunc(unmet, func(e expected) bool { return e.names(call) }), 0)
		return s.fault(unmet[nearest], call, reply.Finish)
	case len(unmet) > 0 && (len(reply.Calls) == 0 || reply.Leaked):
		return st.whyNoCall(reply)
	case len(unmet) > 0:
		return task.MissingCall, "did not call " + unmet[0].String()
	}
	for i, call := range reply.Calls {
		cause, _ := s.fault(st.calls[i], call, "")
		if st.inOrder && cause != "" {
			return task.WrongOrder, fmt.Sprintf("called %s before %s", call, st.calls[i])
		}
	}
	return "", ""
}
