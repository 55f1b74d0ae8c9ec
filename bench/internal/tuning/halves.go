package tuning

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// mixes names the sets of like tasks that t is in, from the narrowest to the widest.
func mixes(t task.Task) [][3]string {
	noCall := strconv.FormatBool(t.HasNoCallTurn())
	return [][3]string{{noCall, t.Group, t.Shape}, {noCall, t.Group}, {noCall}, {"", t.Group}, {}}
}

// split puts each task in the half that the suite fixes for it, or else in the one that has fewer like it, and on a tie in
// picking. So any two tasks that need no call, or that share a group and their tools, are in different halves. Each half
// keeps the suite's order.
func split(tasks []task.Task) (picking, heldOut []task.Task, err error) {
	halves := map[string]task.Half{}
	lead := map[[3]string]int{} // how many more of a mix are in picking
	place := func(t task.Task, half task.Half) {
		halves[t.ID] = half
		for _, mix := range slices.Compact(mixes(t)) {
			lead[mix] += map[task.Half]int{task.Picking: 1, task.HeldOut: -1}[half]
		}
	}
	var free []task.Task
	for _, t := range tasks {
		if t.Half == "" {
			free = append(free, t)
		} else {
			place(t, t.Half)
		}
	}
	// With like tasks side by side, the odd one out of one set is evened by the first of the next.
	slices.SortStableFunc(free, func(a, b task.Task) int { return slices.Compare(mixes(a)[0][:], mixes(b)[0][:]) })
	for _, t := range free {
		ahead := 0
		for _, mix := range mixes(t) {
			ahead = cmp.Or(ahead, lead[mix])
		}
		if ahead > 0 {
			place(t, task.HeldOut)
		} else {
			place(t, task.Picking)
		}
	}
	for _, t := range tasks {
		if halves[t.ID] == task.Picking {
			picking = append(picking, t)
		} else {
			heldOut = append(heldOut, t)
		}
	}
	switch {
	case len(picking) > 0 && len(heldOut) > 0:
		return picking, heldOut, nil
	case len(tasks) < 2:
		return nil, nil, errors.New("there are too few tasks to hold half of them out: two are needed, and a hundred are better")
	}
	return nil, nil, errors.New("the suite fixes every task in the same half: give some the other half, or none")
}

// SeesNeedlessCalls reports whether both halves have a turn that needs no call. Without one, nothing speaks against a setting
// that calls too eagerly.
func (s Search) SeesNeedlessCalls() bool {
	return slices.ContainsFunc(s.Picking, task.Task.HasNoCallTurn) && slices.ContainsFunc(s.HeldOut, task.Task.HasNoCallTurn)
}
