package ros

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The language does not tie a constant to a field, so these rules follow the ways in which packages are written. Where they
// leave doubt the field gets no choices, since wrong ones would rule out valid goals.
var (
	limitName    = regexp.MustCompile(`(^|_)(MIN|MAX|MINIMUM|MAXIMUM|DEFAULT|LIMIT)_|_LIMIT$`)
	choiceName   = regexp.MustCompile(`(^|_)(mode|type|kind|state|status|action|command|cmd|operation|code)$`)
	quantityName = regexp.MustCompile(`(^|_)(count|num|number|index|id|size|length|speed|percent|brightness|volume|` +
		`retries|attempts|duration|timeout|time|seconds|ms|min|max|name|text)(_|$)`)
	bitsName = regexp.MustCompile(`(?i)flags|mask|bit ?field|bitwise`)
)

// choices returns the constants that belong to each field.
func (m *message) choices() map[*member][]*member {
	owned := map[*member][]*member{}
	var unowned [][]*member
	for _, run := range m.runs() {
		if rest := m.assignByName(run, owned); len(rest) > 1 {
			unowned = append(unowned, rest)
		}
	}
	for _, run := range unowned {
		if field := m.ownerByPlace(run, owned); field != nil {
			owned[field] = run
		}
	}
	return owned
}

// runs returns the constants that could be choices, grouped as they follow each other. After an empty line, a value that
// comes again begins a new run.
func (m *message) runs() (runs [][]*member) {
	var run []*member
	for _, c := range m.members {
		isRepeat := slices.ContainsFunc(run, func(other *member) bool { return other.value == c.value })
		continues := len(run) > 0 && c.isConstant && c.base == run[0].base
		if len(run) > 0 && (!continues || c.afterGap && isRepeat) {
			runs, run = append(runs, run), nil
		}
		isDiscrete := c.primitive().kind == "integer" || c.primitive().kind == "string"
		if c.isConstant && isDiscrete && !limitName.MatchString(c.name) {
			run = append(run, c)
		}
	}
	if len(run) > 0 {
		runs = append(runs, run)
	}
	return runs
}

func (m *message) fieldsOf(base string) []*member {
	return slices.DeleteFunc(slices.Clone(m.members), func(f *member) bool { return f.isConstant || f.base != base })
}

// fieldsLike takes any width of integer, since packages often give a field another than its constants.
func (m *message) fieldsLike(constant *member) []*member {
	isUnlike := func(f *member) bool { return f.isConstant || f.primitive().kind != constant.primitive().kind }
	return slices.DeleteFunc(slices.Clone(m.members), isUnlike)
}

// assignByName gives MODE_FAST to mode, drive_mode and mode_type, and returns the constants that name no field. A lone one,
// such as UNKNOWN, goes with the rest of its run.
func (m *message) assignByName(run []*member, owned map[*member][]*member) (rest []*member) {
	fields := m.fieldsLike(run[0])
	for _, c := range run {
		if len(namedBy(c, fields)) == 0 {
			rest = append(rest, c)
		}
	}
	for i, c := range run {
		if len(rest) == 1 && c == rest[0] && len(run) > 1 {
			i = max(i-1, 1-i) // its neighbour
		}
		for _, field := range namedBy(run[i], fields) {
			owned[field] = append(owned[field], c)
		}
	}
	return rest
}

// namedBy returns the fields that the longest beginning of a constant's name stands for.
func namedBy(constant *member, fields []*member) (named []*member) {
	words := strings.Split(strings.ToLower(constant.name), "_")
	for n := len(words) - 1; n > 0 && len(named) == 0; n-- {
		prefix := "_" + strings.Join(words[:n], "_")
		for _, field := range fields {
			name := "_" + field.name
			isAlike := strings.HasSuffix(name, prefix) || strings.HasSuffix(prefix, name)
			if isAlike || name == prefix+"s" || choiceName.ReplaceAllString(name, "") == prefix {
				named = append(named, field)
			}
		}
	}
	return named
}

// ownerByPlace finds the field for constants that name none: one whose comment cites them, the one beside them, or the only
// one of their type.
func (m *message) ownerByPlace(run []*member, owned map[*member][]*member) *member {
	free := slices.DeleteFunc(m.fieldsOf(run[0].base), func(f *member) bool { return owned[f] != nil })
	for _, field := range free {
		words := strings.FieldsFunc(field.comment, func(r rune) bool { return strings.ContainsRune(" ,.;:/|()=", r) })
		if slices.ContainsFunc(run, func(c *member) bool { return len(c.name) > 1 && slices.Contains(words, c.name) }) {
			return field
		}
	}
	subject, _, _ := strings.Cut(run[0].name, "_")
	hasOtherSubject := !slices.ContainsFunc(run, func(c *member) bool { return !strings.HasPrefix(c.name, subject+"_") })
	free = slices.DeleteFunc(free, func(f *member) bool {
		return !choiceName.MatchString(f.name) && (hasOtherSubject || quantityName.MatchString(f.name))
	})
	var beside []*member
	first, last := slices.Index(m.members, run[0]), slices.Index(m.members, run[len(run)-1])
	if last+1 < len(m.members) && slices.Contains(free, m.members[last+1]) {
		beside = append(beside, m.members[last+1])
	}
	if first > 0 && slices.Contains(free, m.members[first-1]) {
		beside = append(beside, m.members[first-1])
	}
	isRival := func(f *member) bool { return f != free[0] && owned[f] == nil && choiceName.MatchString(f.name) }
	switch {
	case len(beside) == 2 && !run[0].afterGap && (beside[0].afterGap || !choiceName.MatchString(beside[0].name)):
		return beside[1]
	case len(beside) > 0:
		return beside[0]
	case len(free) == 1 && !slices.ContainsFunc(m.fieldsLike(run[0]), isRival):
		return free[0]
	}
	return nil
}

// isClosed reports whether a field takes nothing but its constants. Bits are combined, one constant only marks a special
// value, and a default may lie outside them.
func isClosed(field *member, constants []*member) bool {
	isDefault := func(c *member) bool { return c.value == field.value }
	hasOtherDefault := field.value != "" && !field.isArray && !slices.ContainsFunc(constants, isDefault)
	isBits := bitsName.MatchString(field.name + " " + field.comment + " " + constants[0].comment)
	return len(constants) > 1 && !hasOtherDefault && !isBits && !areBits(constants)
}

// areBits reports whether the values go 1, 2, 4 and on, after any 0.
func areBits(constants []*member) bool {
	next := 1
	for _, c := range constants {
		switch c.value {
		case "0":
		case strconv.Itoa(next):
			next *= 2
		default:
			return false
		}
	}
	return next > 4
}

// legend gives, for example, "0 = WALK, 1 = TROT (on flat ground)".
func legend(constants []*member) string {
	entries := make([]string, len(constants))
	for i, c := range constants {
		entries[i] = c.value + " = " + c.name
		if c.comment != "" {
			entries[i] += " (" + c.comment + ")"
		}
	}
	return strings.Join(entries, ", ")
}
