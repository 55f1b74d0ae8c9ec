package workspace

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/sandbox"
	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// The causes of this kind of suite, beside task.Leaked and task.WrongTool. A request that fails and a reply that is cut
// off say nothing about the model's work, and keep the causes that they have in every suite.
const (
	invalidArguments task.Cause = "invalid_arguments"
	patchFailed      task.Cause = "patch_did_not_apply"
	callLimit        task.Cause = "call_limit"
	outcomeMismatch  task.Cause = "outcome_mismatch"
)

func (j *job) grade(s session) task.Outcome {
	choice := j.goal.wrongChoice(s.actions)
	outcome := task.Outcome{RightTool: choice == "", CallCounts: j.goal.count(s.actions)}
	outcome.Cause, outcome.Detail = j.firstFault(s, choice)
	if outcome.Cause == "" {
		outcome.Score = task.FullScore
	}
	return outcome
}

// count takes a call for wrong only if no course could have needed it, since an agent is free to look around.
func (g goal) count(actions []action) task.CallCounts {
	counts := task.CallCounts{Calls: len(actions)}
	for _, a := range actions {
		switch {
		case len(g.uses) == 0:
			counts.Add(task.CallCounts{Wrong: 1, Needless: 1})
		case errors.Is(a.err, sandbox.ErrArguments), errors.Is(a.err, sandbox.ErrUnknownTool):
			counts.Wrong++
		}
	}
	return counts
}

// firstFault gives a failure its one reason: the one nearest to the server, since the others tend to follow from it.
func (j *job) firstFault(s session, wrongChoice string) (task.Cause, string) {
	last := s.replies[len(s.replies)-1]
	if slices.ContainsFunc(s.replies, func(r task.Reply) bool { return r.Leaked }) {
		return task.Leaked, "a call came as text"
	}
	for _, a := range s.actions {
		switch {
		case errors.Is(a.err, sandbox.ErrArguments):
			return invalidArguments, a.failure()
		case errors.Is(a.err, sandbox.ErrUnknownTool):
			return task.WrongTool, a.err.Error()
		}
	}
	mismatch := j.mismatch(s, last.Content)
	missed := wrongChoice != "" || mismatch != ""
	cutOff := last.Finish == "length" || last.Proxy.CutOff
	switch {
	case last.Error != "":
		return task.Failed, last.Error
	case s.overLimit:
		return callLimit, fmt.Sprintf("it asked for more than %d calls", j.maxCalls)
	case missed && cutOff:
		return task.CutOff, "the reply reached the limit on tokens"
	case missed && len(last.Proxy.Dropped) > 0:
		return invalidArguments, "it wrote a call that was dropped as " + last.Proxy.Dropped[0].Reason
	case wrongChoice != "":
		return task.WrongTool, wrongChoice
	case mismatch == "":
		return "", ""
	}
	for i, a := range s.actions {
		succeeded := func(later action) bool { return later.tool == a.tool && later.err == nil }
		if errors.Is(a.err, sandbox.ErrPatch) && !slices.ContainsFunc(s.actions[i:], succeeded) {
			return patchFailed, a.failure()
		}
	}
	return outcomeMismatch, mismatch
}

func (a action) failure() string { return fmt.Sprintf("%s: %.200s", a.tool, a.err) }

// wrongChoice says what is wrong with the tools that were called, whatever came of them. Further calls do no harm.
func (g goal) wrongChoice(actions []action) string {
	if len(g.uses) == 0 && len(actions) > 0 {
		return "it called " + actions[0].tool + " where no tool was needed"
	}
	unmet := g.firstUnmet(actions, func(use, action) bool { return true })
	switch {
	case unmet == 0:
		return fmt.Sprintf("it never called %s", g.uses[0])
	case unmet > 0:
		return fmt.Sprintf("it did not call %s after %s", g.uses[unmet], g.uses[unmet-1])
	}
	return ""
}

// firstUnmet returns the index of the first use for which no action comes in its turn, or -1.
func (g goal) firstUnmet(actions []action, counts func(use, action) bool) int {
	for i, u := range g.uses {
		at := slices.IndexFunc(actions, func(a action) bool { return slices.Contains(u.tools, a.tool) && counts(u, a) })
		if at < 0 {
			return i
		}
		actions = actions[at+1:]
	}
	return -1
}

func (u use) worked(a action) bool {
	if u.sees == nil {
		return a.err == nil
	}
	return u.sees.MatchString(a.result)
}

// mismatch says how the files, the tools' results or the answer differ from the goal.
func (j *job) mismatch(s session, answer string) string {
	g := j.goal
	wrong := j.wrongFile(s.project)
	if wrong != "" {
		return wrong
	}
	if g.check != "" {
		if err := s.project.Check(g.check); err != nil {
			return "the check failed: " + err.Error()
		}
	}
	unmet := g.firstUnmet(s.actions, use.worked)
	if unmet >= 0 {
		u := g.uses[unmet]
		if u.sees != nil {
			return fmt.Sprintf("no result of %s matched %s", u, patternText(u.sees))
		}
		return fmt.Sprintf("no call of %s succeeded", u)
	}
	for _, pattern := range g.answer {
		if !pattern.MatchString(answer) {
			return "the answer does not match " + patternText(pattern)
		}
	}
	for _, pattern := range g.answerNot {
		if pattern.MatchString(answer) {
			return fmt.Sprintf("the answer holds %q", pattern.FindString(answer))
		}
	}
	return ""
}

func (j *job) wrongFile(ended *sandbox.Project) string {
	paths := slices.Concat(slices.Sorted(maps.Keys(j.goal.changes)), j.project.Paths(), ended.Paths())
	for _, path := range paths {
		before, errBefore := j.project.Read(path)
		after, errAfter := ended.Read(path)
		changed := (errBefore == nil) != (errAfter == nil) || !sameText(before, after)
		want, mustChange := j.goal.changes[path]
		switch {
		case changed && !mustChange:
			return path + " was changed, and should not have been"
		case !changed && mustChange:
			return path + " was not changed"
		case want != nil && (errAfter != nil || !sameText(*want, after)):
			return path + " does not hold the expected text"
		}
	}
	return ""
}

// sameText ignores the newlines at the end of a file, which some dialects cannot tell from their own.
func sameText(a, b string) bool { return strings.TrimRight(a, "\n") == strings.TrimRight(b, "\n") }
