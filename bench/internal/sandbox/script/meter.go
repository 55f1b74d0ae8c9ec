package script

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"

	"go.starlark.net/starlark"
)

const (
	maxValue     = 1 << 20  // bytes in one operand
	maxHeap      = 64 << 20 // bytes by which a run may grow the heap
	maxCallDepth = 200
	maxNesting   = 100
	slotSize     = 16 // bytes that a value takes in a list
)

var errTooLarge = fmt.Errorf("memory limit: a value is larger than %d MiB or nested too deeply", maxValue>>20)

// meter stops a run at its limits. The interpreter counts only steps, and one step can allocate a gigabyte, so memory
// is bounded in two ways: no operation begins whose operands or result would be large (see guard.go), and between
// operations the heap is watched.
type meter struct {
	limits   Limits
	deadline time.Time
	baseHeap uint64
	exceeded error
}

func newMeter(limits Limits) meter {
	return meter{limits: limits, deadline: time.Now().Add(limits.Time), baseHeap: heapBytes()}
}

func (m *meter) exceed(thread *starlark.Thread, why error) {
	if m.exceeded == nil {
		m.exceeded = why
		thread.Cancel(why.Error())
	}
}

// step runs at each call and each turn of a loop.
func (m *meter) step(thread *starlark.Thread) {
	switch {
	case thread.Steps > m.limits.Steps:
		m.exceed(thread, fmt.Errorf("step limit: stopped after %d steps; is there an endless loop?", m.limits.Steps))
	case thread.CallStackDepth() > maxCallDepth:
		m.exceed(thread, fmt.Errorf("recursion limit: calls are nested more than %d deep", maxCallDepth))
	case time.Now().After(m.deadline):
		m.exceed(thread, fmt.Errorf("time limit: stopped after %s", m.limits.Time))
	case m.heapFull():
		m.exceed(thread, fmt.Errorf("memory limit: the script holds more than %d MiB", maxHeap>>20))
	}
}

// heapFull collects before it says yes, because garbage does not count. It collects only at twice the limit, or a
// script that stays just under it would collect at every step.
func (m *meter) heapFull() bool {
	if heapBytes() < m.baseHeap+2*maxHeap {
		return false
	}
	runtime.GC()
	return heapBytes() > m.baseHeap+maxHeap
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// sizeOf estimates the bytes that a value takes when written out, so a part that is shared counts each time. Past
// maxValue it stops counting.
func sizeOf(value starlark.Value) int { return addSize(0, value, 0) }

func addSize(size int, value starlark.Value, depth int) int {
	if depth > maxNesting {
		return maxValue + 1
	}
	switch v := value.(type) {
	case starlark.String:
		return size + len(v)
	case starlark.Bytes:
		return size + len(v)
	case starlark.Int:
		if _, small := v.Int64(); !small {
			return size + v.BigInt().BitLen()/3 // its decimal digits
		}
	case *starlark.Dict:
		for key, item := range v.Entries() {
			size = addSize(addSize(size+2*slotSize, key, depth+1), item, depth+1)
			if size > maxValue {
				break
			}
		}
	case starlark.Iterable:
		for item := range starlark.Elements(v) {
			size = addSize(size+slotSize, item, depth+1)
			if size > maxValue {
				break
			}
		}
	}
	return size
}
