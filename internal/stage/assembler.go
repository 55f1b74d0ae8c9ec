package stage

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// maxArguments is past the parser's limit for a call, so that it is the parser that reports one as too large.
const maxArguments = 17 << 20

// assembler puts a backend's structured calls together from their fragments, without trusting ids or indexes.
type assembler struct {
	slots    []*slot
	byIndex  map[int]*slot
	released int
}

type slot struct {
	id, name, extra string
	arguments       []byte
	nesting         completions.Nesting
	closed          bool // the brackets have closed
	valid           bool // and what they hold is JSON
	echo            bool // it may be no more than the last call's name said again
}

func (a *assembler) used() bool { return len(a.slots) > 0 }

func (a *assembler) add(f *chat.CallFragment, r *chat.Request) {
	s := a.byIndex[f.Index]
	if f.Index < 0 && a.used() {
		s = a.slots[len(a.slots)-1]
	}
	if s == nil || s.endsBefore(f, r) {
		if s == nil && f.Name == "" && f.Arguments == "" && f.ID == "" {
			return
		}
		s = &slot{echo: s != nil && f.Name == s.name && (f.ID == "" || f.ID == s.id)}
		if a.byIndex == nil {
			a.byIndex = map[int]*slot{}
		}
		a.slots, a.byIndex[f.Index] = append(a.slots, s), s
	}
	if s.id == "" {
		s.id = f.ID
	}
	if f.Name != s.name && len(s.name) < maxArguments {
		s.name += f.Name
	}
	if f.Extra != "" {
		s.extra = f.Extra
	}
	s.write(f.Arguments)
}

// endsBefore reports whether a fragment under the slot's index begins another call.
func (s *slot) endsBefore(f *chat.CallFragment, r *chat.Request) bool {
	if f.Name == "" || s.name == "" {
		return false
	}
	_, nameIsWhole := r.Tool(s.name)
	otherID := f.ID != "" && s.id != "" && f.ID != s.id
	return otherID || s.closed || f.Name != s.name && (nameIsWhole || len(s.arguments) > 0)
}

func (s *slot) isEmptyObject() bool {
	return s.closed && len(s.arguments) < 16 && string(bytes.Join(bytes.Fields(s.arguments), nil)) == "{}"
}

func (s *slot) write(piece string) {
	// Some gateways announce a call with {} and send its real arguments afterwards.
	if s.isEmptyObject() && strings.HasPrefix(strings.TrimSpace(piece), "{") {
		s.arguments, s.closed, s.valid = nil, false, false
	}
	if len(s.arguments) > maxArguments {
		return
	}
	for i := 0; i < len(piece) && !s.valid; i++ {
		s.arguments = append(s.arguments, piece[i])
		s.nesting.Step(piece[i])
		closesObject := piece[i] == '}' && s.nesting.Depth == 0 && !s.nesting.InString()
		if closesObject && !s.closed {
			s.closed, s.valid = true, !completions.TooDeep(s.arguments) && gjson.ValidBytes(s.arguments)
		}
	}
}

// next returns the next call that is certain, or with all set the next call at all; nil if there is none.
func (a *assembler) next(all bool) *slot {
	for a.released < len(a.slots) {
		s := a.slots[a.released]
		isLast := a.released == len(a.slots)-1
		mayBePlaceholder := isLast && s.isEmptyObject()
		certain := s.name != "" && s.valid && !mayBePlaceholder
		if !certain && !all {
			return nil
		}
		a.released++
		if !s.echo || len(s.arguments) > 0 {
			return s
		}
	}
	return nil
}
