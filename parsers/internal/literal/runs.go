package literal

import (
	"encoding/json"
	"iter"
	"slices"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// A Value takes some 80 bytes, and an element of [1,2,3] only two. So in a large text, elements that are plain JSON are
// packed into runs, which keep only their source and are read again when they are needed.
const (
	packAfter   = 4096 // elements in one text, so that ordinary calls are read once
	runLength   = 16   // elements
	longestRun  = 16 << 10
	neverPacked = -1 << 31
)

// packer gathers the elements of one array into runs.
type packer struct {
	pending  int // how many elements at the end of the array are in no run
	from, to int // where they stand in the text
}

// add appends an element that the reader has just read from a position on. The last element is never in a run.
func (p *packer) add(r *Reader, items []Value, item Value, start int) []Value {
	r.elements++
	if p.pending == runLength {
		if r.elements > packAfter && p.to-p.from <= longestRun && !r.Cursor.Escaped() {
			items = r.packed(items, "["+r.Cursor.Text(p.from, p.to)+"]")
		}
		p.pending = 0
	}
	if p.pending == 0 {
		p.from = start
	}
	p.pending, p.to = p.pending+1, r.Cursor.Pos()
	return append(items, item)
}

// packed replaces the last elements with a run, if their source reads as exactly them.
func (r *Reader) packed(items []Value, source string) []Value {
	first := len(items) - runLength
	if !json.Valid([]byte(source)) {
		return items
	}
	if r.Undelimited { // where even text that is JSON may have been read as one string
		run, _, _ := parseUnpacked(source)
		if !slices.EqualFunc(items[first:], run.Items, sameValue) {
			return items
		}
	}
	clear(items[first:])
	return append(items[:first], Value{Kind: Run, Text: source})
}

func sameValue(a, b Value) bool {
	sameText := !a.IsScalar() || a.Text == b.Text
	return a.Kind == b.Kind && a.Key == b.Key && sameText && slices.EqualFunc(a.Items, b.Items, sameValue)
}

// Elements yields an array's elements with their positions, those in runs included.
func (v Value) Elements() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		position := 0
		for i, item := range v.Items {
			elements := v.Items[i : i+1]
			if item.Kind == Run {
				run, _, _ := parseUnpacked(item.Text) // it is valid JSON
				elements = run.Items
			}
			for _, element := range elements {
				if !yield(position, element) {
					return
				}
				position++
			}
		}
	}
}

// parseUnpacked is Parse without runs.
func parseUnpacked(text string) (Value, Repairs, error) {
	return parse(&Reader{Cursor: cursor.Over(text), elements: neverPacked})
}
