// Package toolset knows the tools that a request offers: which of them a name stands for, and what the arguments of a
// call are, given the tool's schema. It knows nothing of how a call is marked.
package toolset

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// OfferedName returns the own name of the offered tool that a name stands for, or "".
func (t *Set) OfferedName(name string) string {
	tool := t.Find(name)
	if tool == nil {
		return ""
	}
	return tool.Name
}

// Declaration is a tool as a request offers it.
type Declaration struct {
	Name string
	// Parameters is the JSON schema of its arguments. One that is empty or cannot be read declares nothing.
	Parameters []byte
}

// Set is the tools of a request. It is safe for concurrent use, and a nil Set has no tools.
type Set struct {
	tools []Tool // sorted by folded name
	// starts has a bit for the first two bytes of each way to begin an unmarked call with a name, by their low bits.
	starts [32]uint32
}

// Tool is an offered tool. Its methods take a nil Tool for one that was not offered, which has no schema.
type Tool struct {
	Name     string
	folded   string
	source   string
	compile  sync.Once
	compiled literal.Schema
}

// New returns the set of the given tools. It reads a schema only when a call needs it. Of two tools with one
// name, the first counts.
func New(tools []Declaration) *Set {
	sorted := slices.DeleteFunc(slices.Clone(tools), func(t Declaration) bool { return t.Name == "" })
	slices.SortStableFunc(sorted, func(a, b Declaration) int {
		return cmp.Or(strings.Compare(fold(a.Name), fold(b.Name)), strings.Compare(a.Name, b.Name))
	})
	sorted = slices.CompactFunc(sorted, func(a, b Declaration) bool { return a.Name == b.Name })
	set := &Set{tools: make([]Tool, len(sorted))}
	for i, t := range sorted {
		set.tools[i].Name, set.tools[i].folded, set.tools[i].source = t.Name, fold(t.Name), string(t.Parameters)
		set.addStart(set.tools[i].folded)
	}
	for _, prefix := range NamePrefixes {
		set.addStart(prefix)
	}
	set.addStart("print(")
	return set
}

func (t *Set) addStart(name string) {
	second := ^uint32(0)
	if len(name) > 1 {
		second = 1 << (name[1] % 32)
	}
	t.starts[name[0]%32] |= second
}

// MayStart reports whether a call could begin with a text that begins with a letter. It is quick, and errs towards yes.
func (t *Set) MayStart(text []byte) bool {
	if t == nil {
		return false
	}
	seconds := t.starts[text[0]%32]
	return seconds != 0 && (len(text) == 1 || seconds>>(foldByte(text[1])%32)&1 != 0)
}

// Empty reports whether no tool is offered.
func (t *Set) Empty() bool { return t == nil || len(t.tools) == 0 }

// Schema returns the schema of the tool's arguments.
func (t *Tool) Schema() literal.Schema {
	if t == nil {
		return nil
	}
	t.compile.Do(func() { t.compiled = literal.Compile(t.source) })
	return t.compiled
}

// NeedsArguments reports whether any argument is required.
func (t *Tool) NeedsArguments() bool { return len(t.Schema().Required()) > 0 }

// IsPlainWord reports whether a name is also a word, as stop is and get_time and getTime are not.
func IsPlainWord(name string) bool {
	_, size := utf8.DecodeRuneInString(name)
	hasHump := strings.ContainsFunc(name[size:], unicode.IsUpper) && strings.ContainsFunc(name, unicode.IsLower)
	return !hasHump && !strings.ContainsAny(name, "0123456789_-./")
}

// fold removes the differences of letter case and of - for _.
func fold(name string) string {
	for i := range len(name) {
		if foldByte(name[i]) != name[i] {
			folded := []byte(name)
			for j, b := range folded {
				folded[j] = foldByte(b)
			}
			return string(folded)
		}
	}
	return name
}

func foldByte(b byte) byte {
	switch {
	case b == '-':
		return '_'
	case 'A' <= b && b <= 'Z':
		return b | 0x20
	}
	return b
}

// LongestName is how long the name of a tool may be, in bytes.
const LongestName = 128

// NameBytes are the bytes of which names are made.
var NameBytes = cursor.LettersAnd("0123456789_-./")

// NamePrefixes are the namespaces that models put before a name.
var NamePrefixes = []string{"functions.", "functions:", "functions/", "default_api.", "default_api:"}

// Find returns the one tool that a name stands for, or nil.
func (t *Set) Find(name string) *Tool {
	if t.Empty() {
		return nil
	}
	found := t.named(name)
	if found != nil {
		return found
	}
	name = withoutMarker(name)
	plain := WithoutPrefix(name)
	numbered := strings.TrimSuffix(strings.TrimRight(plain, "0123456789"), ":")
	if !strings.HasPrefix(plain, numbered+":") {
		numbered = plain
	}
	once := plain
	if half := len(plain) / 2; plain == plain[:half]+"."+plain[:half] {
		once = plain[:half] // the tool as its own namespace
	}
	for _, candidate := range []string{name, plain, numbered, once, strings.TrimSpace(strings.TrimSuffix(plain, "json"))} {
		found = t.named(candidate)
		if found != nil {
			return found
		}
	}
	return nil
}

func withoutMarker(name string) string {
	i := strings.IndexAny(name, "<[")
	if i > 0 {
		name = name[:i]
	}
	return strings.TrimSpace(name)
}

// WithoutPrefix removes the namespace that some models put before a name.
func WithoutPrefix(name string) string {
	for _, prefix := range NamePrefixes {
		name = strings.TrimPrefix(name, prefix)
	}
	return name
}

// named returns the tool with exactly this name, or else the only one with the same folded name.
func (t *Set) named(name string) *Tool {
	folded := fold(name)
	first := sort.Search(len(t.tools), func(i int) bool { return t.tools[i].folded >= folded })
	i := first
	for ; i < len(t.tools) && t.tools[i].folded == folded; i++ {
		if t.tools[i].Name == name {
			return &t.tools[i]
		}
	}
	if i == first+1 {
		return &t.tools[first]
	}
	return nil
}

// SkipName moves past the longest text that could name an offered tool. It gives up at the first byte that fits none,
// and allocates nothing.
func (t *Set) SkipName(c *cursor.Cursor) bool {
	if t.Empty() {
		return false
	}
	start := c.Pos()
	end := t.longestName(c, start)
	c.MoveTo(start)
	if c.TakeAny(NamePrefixes...) != "" {
		end = max(end, t.longestName(c, start))
	}
	c.MoveTo(end)
	return end > start
}

// EndsInName reports whether all that is left of the text is the start of an offered tool's name.
func (t *Set) EndsInName(c *cursor.Cursor) bool {
	defer c.MoveTo(c.Pos())
	if c.Peek() == cursor.EOF {
		return false
	}
	return c.HitsEnd(func() { t.SkipName(c) })
}

// longestName reads while some name goes on, and returns where the longest whole one ended, or else none.
func (t *Set) longestName(c *cursor.Cursor, none int) int {
	end, fitting := none, t.tools
	for n := 0; ; n++ {
		for len(fitting) > 0 && len(fitting[0].folded) == n {
			end, fitting = c.Pos(), fitting[1:]
		}
		if len(fitting) == 0 || c.Peek() == cursor.EOF {
			return end
		}
		b := foldByte(byte(c.Next()))
		fitting = fitting[sort.Search(len(fitting), func(i int) bool { return fitting[i].folded[n] >= b }):]
		fitting = fitting[:sort.Search(len(fitting), func(i int) bool { return fitting[i].folded[n] > b })]
	}
}
