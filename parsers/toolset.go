package parsers

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/literal"
)

// Tool is a tool that a request offers.
type Tool struct {
	Name string
	// Parameters is the JSON schema of its arguments. One that is empty or cannot be read declares nothing.
	Parameters []byte
}

// Toolset is the tools of a request. It is safe for concurrent use, and a nil Toolset has no tools.
type Toolset struct {
	tools []tool // sorted by folded name
	// starts has a bit for the first two bytes of each way to begin an unmarked call with a name, by their low bits.
	starts [32]uint32
}

type tool struct {
	name, folded string
	source       string
	compile      sync.Once
	compiled     literal.Schema
}

// NewToolset returns the set of the given tools. It reads a schema only when a call needs it. Of two tools with one
// name, the first counts.
func NewToolset(tools []Tool) *Toolset {
	sorted := slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool { return t.Name == "" })
	slices.SortStableFunc(sorted, func(a, b Tool) int {
		return cmp.Or(strings.Compare(fold(a.Name), fold(b.Name)), strings.Compare(a.Name, b.Name))
	})
	sorted = slices.CompactFunc(sorted, func(a, b Tool) bool { return a.Name == b.Name })
	set := &Toolset{tools: make([]tool, len(sorted))}
	for i, t := range sorted {
		set.tools[i].name, set.tools[i].folded, set.tools[i].source = t.Name, fold(t.Name), string(t.Parameters)
		set.addStart(set.tools[i].folded)
	}
	for _, prefix := range namePrefixes {
		set.addStart(prefix)
	}
	set.addStart("print(")
	return set
}

func (t *Toolset) addStart(name string) {
	second := ^uint32(0)
	if len(name) > 1 {
		second = 1 << (name[1] % 32)
	}
	t.starts[name[0]%32] |= second
}

// mayStart reports whether a call could begin with a text that begins with a letter. It is quick, and errs towards yes.
func (t *Toolset) mayStart(text []byte) bool {
	if t == nil {
		return false
	}
	seconds := t.starts[text[0]%32]
	return seconds != 0 && (len(text) == 1 || seconds>>(foldByte(text[1])%32)&1 != 0)
}

func (t *Toolset) empty() bool { return t == nil || len(t.tools) == 0 }

// schema returns the schema of a tool's arguments. A tool that was not offered is nil and has none.
func (t *tool) schema() literal.Schema {
	if t == nil {
		return nil
	}
	t.compile.Do(func() { t.compiled = literal.Compile(t.source) })
	return t.compiled
}

func (t *tool) needsArguments() bool { return len(t.schema().Required()) > 0 }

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

var namePrefixes = []string{"functions.", "functions:", "functions/", "default_api.", "default_api:"}

// find returns the one tool that a name stands for, or nil.
func (t *Toolset) find(name string) *tool {
	if t.empty() {
		return nil
	}
	found := t.named(name)
	if found != nil {
		return found
	}
	name = withoutMarker(name)
	plain := withoutPrefix(name)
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

func withoutPrefix(name string) string {
	for _, prefix := range namePrefixes {
		name = strings.TrimPrefix(name, prefix)
	}
	return name
}

// named returns the tool with exactly this name, or else the only one with the same folded name.
func (t *Toolset) named(name string) *tool {
	folded := fold(name)
	first := sort.Search(len(t.tools), func(i int) bool { return t.tools[i].folded >= folded })
	i := first
	for ; i < len(t.tools) && t.tools[i].folded == folded; i++ {
		if t.tools[i].name == name {
			return &t.tools[i]
		}
	}
	if i == first+1 {
		return &t.tools[first]
	}
	return nil
}

// skipName moves past the longest text that could name an offered tool. It gives up at the first byte that fits none,
// and allocates nothing.
func (t *Toolset) skipName(c *cursor.Cursor) bool {
	if t.empty() {
		return false
	}
	start := c.Pos()
	end := t.longestName(c, start)
	c.MoveTo(start)
	if c.TakeAny(namePrefixes...) != "" {
		end = max(end, t.longestName(c, start))
	}
	c.MoveTo(end)
	return end > start
}

// endsInName reports whether all that is left of the text is the start of an offered tool's name.
func (t *Toolset) endsInName(c *cursor.Cursor) bool {
	defer c.MoveTo(c.Pos())
	if c.Peek() == cursor.EOF {
		return false
	}
	return c.HitsEnd(func() { t.skipName(c) })
}

// longestName reads while some name goes on, and returns where the longest whole one ended, or else none.
func (t *Toolset) longestName(c *cursor.Cursor, none int) int {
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
