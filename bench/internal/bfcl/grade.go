package bfcl

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// call is one that the model made, with its arguments decoded.
type call struct {
	name      string
	arguments map[string]any // nil unless they are a JSON object
}

func readCalls(reply task.Reply) (calls []call, readable bool) {
	readable = true
	for _, c := range reply.Calls {
		var arguments map[string]any
		if gjson.Valid(c.Arguments) {
			arguments, _ = decode(gjson.Parse(c.Arguments)).(map[string]any)
		}
		calls, readable = append(calls, call{c.Name, arguments}), readable && arguments != nil
	}
	return calls, readable
}

// grade gives 100 where BFCL's checker passes a reply. A failed request is the one exception: BFCL takes it for a reply
// without a call, and so would pass a server that refuses every request on irrelevance.
func (e entry) grade(reply task.Reply) task.Outcome {
	calls, readable := readCalls(reply)
	stray, unmet := e.pair(calls)
	outcome := task.Outcome{CallCounts: task.CallCounts{Calls: len(calls), Wrong: len(stray)}}
	switch {
	case e.expects == noCall:
		outcome.Needless = len(calls)
	case e.expects == anyCall && readable:
		outcome.Wrong = 0
	}
	switch {
	case reply.Error != "":
		outcome.Cause, outcome.Detail = task.Failed, reply.Error
	case e.expects == noCall:
		if len(calls) > 0 && readable {
			outcome.Cause, outcome.Detail = task.SpuriousCall, "called "+calls[0].name
		}
	case len(calls) == 0:
		outcome.Cause, outcome.Detail = reply.WhyNoCall()
		outcome.Detail = cmp.Or(outcome.Detail, "only words")
	case !readable:
		outcome.Cause, outcome.Detail = task.Malformed, "the arguments are not a JSON object"
	case e.expects == theseCalls:
		outcome.Cause, outcome.Detail = difference(stray, unmet)
	}
	outcome.RightTool = outcome.Cause == "" || e.expects == theseCalls && e.sameTools(calls)
	if outcome.Cause == "" {
		outcome.Score = task.FullScore
	}
	return outcome
}

// pair gives each answer in turn the first call that meets it, as the checker does, and returns what is left of both.
func (e entry) pair(calls []call) (stray []call, unmet []answer) {
	stray = slices.Clone(calls)
	for _, a := range e.answers {
		at := slices.IndexFunc(stray, func(c call) bool {
			cause, _ := a.fault(c)
			return cause == "" && c.arguments != nil
		})
		if at < 0 {
			unmet = append(unmet, a)
		} else {
			stray = slices.Delete(stray, at, at+1)
		}
	}
	return stray, unmet
}

func difference(stray []call, unmet []answer) (task.Cause, string) {
	switch {
	case len(stray) == 0 && len(unmet) == 0:
		return "", ""
	case len(stray) == 0:
		return task.MissingCall, "did not call " + unmet[0].String()
	case len(unmet) == 0:
		return task.ExtraCall, "also called " + stray[0].name
	}
	nearest := slices.IndexFunc(unmet, func(a answer) bool { return a.name == stray[0].name })
	return unmet[max(nearest, 0)].fault(stray[0])
}

func (e entry) sameTools(calls []call) bool {
	surplus := map[string]int{}
	for _, a := range e.answers {
		surplus[a.name]--
	}
	for _, c := range calls {
		surplus[c.name]++
	}
	return len(calls) == len(e.answers) && !slices.ContainsFunc(calls, func(c call) bool { return surplus[c.name] != 0 })
}
