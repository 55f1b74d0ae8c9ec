package reply

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// assembler puts a backend's structured calls together from their fragments, without trusting ids or indexes.
type assembler struct {
	request  *chat.Request
	slots    []*slot
	byIndex  map[int]*slot
	byID     map[string]*slot
	released int
}

// slot is one call that is being assembled.
type slot struct {
	index           int
	id, name, extra string
	arguments       argumentText
	opaque          *opaqueCall // in place of name and arguments, for a type other than function
	// follows is the call that this one began in, with no id or index of its own. It may be no more than that said again.
	follows *slot
}

func (a *assembler) used() bool { return len(a.slots) > 0 }

func (a *assembler) add(f *chat.CallFragment) {
	s := a.slotOf(f)
	switch {
	case s == nil && f.Name == "" && f.Arguments == "" && f.ID == "":
		return
	case s == nil:
		s = a.open(f.Index, nil)
	case a.beginsAnother(s, f):
		if isSame := f.Name == s.name && (f.ID == "" || f.ID == s.id); !isSame {
			s = nil
		}
		s = a.open(f.Index, s)
	}
	if s.id == "" && f.ID != "" {
		s.id, a.byID[f.ID] = f.ID, s
	}
	if f.Extra != "" {
		s.extra = f.Extra
	}
	if f.Type != "" && s.opaque == nil {
		s.opaque = &opaqueCall{kind: f.Type}
	}
	if s.opaque != nil {
		s.opaque.write(f.Arguments)
		return
	}
	if f.Name != s.name && len(s.name) < maxArguments {
		s.name += f.Name
	}
	// A second object is a second call: {"city":"Riga"}{"city":"Oslo"}.
	for rest := s.arguments.write(f.Arguments); rest != ""; rest = s.arguments.write(rest) {
		s = a.open(s.index, s)
	}
}

// slotOf finds the call that a fragment most likely belongs to, or nil.
func (a *assembler) slotOf(f *chat.CallFragment) *slot {
	if s := a.byID[f.ID]; s != nil && s.index == f.Index && (f.Name == "" || f.Name == s.name) {
		if latest := a.byIndex[f.Index]; latest.follows == s {
			return latest
		}
		return s
	}
	if f.Index < 0 && a.used() {
		return a.slots[len(a.slots)-1]
	}
	return a.byIndex[f.Index]
}

func (a *assembler) open(index int, follows *slot) *slot {
	s := &slot{index: index, follows: follows}
	if follows != nil {
		s.name = follows.name
	}
	if a.byIndex == nil {
		a.byIndex, a.byID = map[int]*slot{}, map[string]*slot{}
	}
	a.slots, a.byIndex[index] = append(a.slots, s), s
	return s
}

// beginsAnother reports whether a fragment under a slot's index belongs to another call.
func (a *assembler) beginsAnother(s *slot, f *chat.CallFragment) bool {
	otherID := f.ID != "" && s.id != "" && f.ID != s.id
	switch {
	case s.opaque != nil || f.Type != "":
		return otherID
	case f.Name == "" || s.name == "":
		return false
	case otherID:
		return true
	case f.Name != s.name: // or else the name itself comes in pieces
		_, nameIsWhole := a.request.Tool(s.name)
		return nameIsWhole || s.arguments.pieces > 0
	}
	return s.arguments.closed && !s.arguments.isEmptyObject() && !s.arguments.grownBy(f.Arguments)
}

// next returns the next call that is certain, or with all set the next call at all; nil if there is none.
func (a *assembler) next(all bool) *slot {
	for a.released < len(a.slots) {
		s := a.slots[a.released]
		if !all && !a.isCertain(s) {
			return nil
		}
		a.released++
		if !s.isRepetition() {
			return s
		}
	}
	return nil
}

func (a *assembler) isCertain(s *slot) bool {
	isLast := s == a.slots[len(a.slots)-1]
	switch {
	case s.name == "" || !s.arguments.valid:
		return false
	case s.arguments.isEmptyObject():
		return !isLast && !a.mayBePlaceholder(s)
	case isLast && s.arguments.pieces > 1:
		// The model's own text may go on after a brace too many: {"room": "hall"}, "level": 10}.
		return countMembers(gjson.Parse(s.arguments.text(false))) >= a.declared(s.name)
	}
	return true
}

// mayBePlaceholder reports whether the call's {} may stand in for arguments that have not come.
func (a *assembler) mayBePlaceholder(s *slot) bool {
	_, offered := a.request.Tool(s.name)
	return s.arguments.isEmptyObject() && (!offered || a.declared(s.name) > 0)
}

// declared counts a tool's arguments.
func (a *assembler) declared(name string) int {
	tool, _ := a.request.Tool(name)
	return countMembers(gjson.GetBytes(tool.Parameters, "properties"))
}

func countMembers(object gjson.Result) (n int) {
	object.ForEach(func(_, _ gjson.Result) bool { n++; return true })
	return n
}

// isRepetition reports whether the slot only says an earlier call again, or the start of it.
func (s *slot) isRepetition() bool {
	if s.follows == nil {
		return false
	}
	own, earlier := strings.TrimSpace(s.arguments.text(true)), s.follows.arguments.text(true)
	repeats := own == "" || s.arguments.isEmptyObject() || canonical.JSON(own) == canonical.JSON(earlier)
	if repeats {
		s.arguments = s.follows.arguments // for the slot that may follow this one in turn
	}
	return repeats
}

// opaqueCall is a call of a type other than function, such as {"type": "custom", "custom": {"name": …, "input": …}}.
type opaqueCall struct {
	kind   string
	keys   []string
	values map[string][]byte // JSON; the pieces of a string are joined
	size   int
}

func (o *opaqueCall) write(object string) {
	if o.values == nil {
		o.values = map[string][]byte{}
	}
	o.size += len(object)
	if o.size > maxArguments {
		return
	}
	gjson.Parse(object).ForEach(func(key, value gjson.Result) bool {
		earlier := o.values[key.Raw]
		switch {
		case earlier == nil:
			o.keys, o.values[key.Raw] = append(o.keys, key.Raw), []byte(value.Raw)
		case value.Type == gjson.String && earlier[0] == '"' && key.Str != "name":
			o.values[key.Raw] = append(earlier[:len(earlier)-1], value.Raw[1:]...)
		}
		return true
	})
}

func (o *opaqueCall) json() string {
	members := slices.Clone(o.keys)
	for i, key := range members {
		members[i] = key + ":" + string(o.values[key])
	}
	return "{" + strings.Join(members, ",") + "}"
}
