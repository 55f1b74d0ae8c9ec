package marker

import (
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// TakeRespelled reads a known marker that is written in another way. It may move the cursor without finding one.
func (t *Table) TakeRespelled(c *cursor.Cursor) *Marker {
	if !c.Take("<") {
		return nil
	}
	open := "<"
	if c.Take("/") {
		open = "</"
	}
	bar := c.TakeAny("｜｜", "||", "｜", "|", " | ")
	if bar != "" {
		return t.takeWithBars(c, open, bar)
	}
	return t.takeWithAffix(c, open)
}

// takeAfter moves past the rest of a marker that begins with prefix.
func (t *Table) takeAfter(c *cursor.Cursor, prefix string) *Marker {
	return t.trie.After(prefix).Take(c, uint16(Anywhere))
}

// TokenBytes are the bytes of the word in a special token.
var TokenBytes = cursor.NewSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_/:▁")

const (
	longestTag   = 256
	longestToken = 40
	dsmlToken    = "｜DSML｜"
)

// takeWithBars reads the rest of a token whose bars are doubled or of the other width, as in <|tool▁sep|>, or that has
// a vendor's prefix, as in <|acme:im_end|>, or of a tag that begins with a token like DSML's.
func (t *Table) takeWithBars(c *cursor.Cursor, open, bar string) *Marker {
	word := c.Span(TokenBytes, longestToken)
	if word == "" || !c.Take(bar) {
		return nil
	}
	if !c.Take(">") {
		return t.takeAfterToken(c, open, bar+word+bar)
	}
	vendor, plain, _ := strings.Cut(word, ":")
	if strings.HasPrefix(vendor, "/") {
		plain = "/" + plain
	}
	for _, known := range []string{"｜", "|"} {
		if m := t.Get(open + known + word + known + ">"); m != nil {
			return m.respelled(spelling{inner: replacing(known, bar)})
		}
	}
	if m := t.Get(open + "|" + plain + "|>"); m != nil && bar == "|" {
		return m.respelled(spelling{inner: replacing("<|", "<|"+vendor+":")})
	}
	return nil
}

var tagEnds = cursor.NewSet("<>\n")

// takeAfterToken reads the rest of a tag such as <｜｜GCML｜｜invoke name=. The token is never prose, whatever the tag's name.
func (t *Table) takeAfterToken(c *cursor.Cursor, open, token string) *Marker {
	name := strings.Trim(token, "｜| ")
	if !strings.HasSuffix(name, "ML") || name != strings.ToUpper(name) {
		return nil
	}
	start := c.Pos()
	if m := t.takeAfter(c, open+dsmlToken); m != nil {
		return m.respelled(spelling{inner: replacing(dsmlToken, token)})
	}
	for c.Pos() < start+longestTag && c.Peek() != cursor.EOF && !tagEnds.Has(c.Peek()) {
		c.Next()
	}
	if !c.Take(">") {
		return nil
	}
	return &Marker{Kind: CallPart}
}

var (
	affixedBytes = cursor.NewSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-:|")
	// envelopeNames and the other affixedNames are the tags that count with an affix. Others, such as "parameter", do only
	// inside a call whose opener has the same one, since any XML may have them.
	envelopeNames = []string{"tool_call", "tool_calls", "function_call", "function_calls"}
	affixedNames  = append([]string{
		"think", "think_fast", "think_faster", "thinking", "arg_key", "arg_value", "tool_sep", "invoke", "tool_response",
	}, envelopeNames...)
	// noVendors are the words that say something of a tag instead: <no_think>, <example_tool_call>.
	noVendors = strings.Fields(`no not never dont start begin end stop example sample fake mock test bad wrong invalid
		failed expected previous prior last past old original quoted max min num`)
)

// takeWithAffix reads the rest of a tag with a vendor's prefix or suffix: <acme:think>, <acme_tool_call>, <think:7f3a>.
func (t *Table) takeWithAffix(c *cursor.Cursor, open string) *Marker {
	start := c.Pos()
	for c.Pos() < start+longestToken && affixedBytes.Has(c.Peek()) {
		c.Next()
	}
	if c.Pos()-start <= len("think") {
		return nil
	}
	affixed, name, ok := splitAffix(c.Text(start, c.Pos()))
	if !ok {
		return nil
	}
	m := t.takeAfter(c, open+name)
	if m == nil || m.Kind == PlainTag {
		return nil
	}
	return m.respelled(spelling{inner: affixed.apply, outerOnly: true})
}

// affix is what a vendor adds to the name of every tag.
type affix struct{ prefix, suffix string }

// splitAffix finds a known name in that of a tag, with an affix around it.
func splitAffix(tag string) (a affix, name string, ok bool) {
	for _, name := range affixedNames {
		prefix, suffix, found := strings.Cut(tag, name)
		if !found || prefix+suffix == "" {
			continue
		}
		isSuffix := len(suffix) > 1 && suffix[0] == ':' && !strings.ContainsAny(suffix[1:], ":|")
		// These are ordinary names of elements: <api_tool_response>, <remote_invoke>.
		joined := strings.HasSuffix(prefix, "_") || strings.HasSuffix(prefix, "-")
		ordinary := joined && (name == "invoke" || name == "tool_response" || name == "thinking")
		wellFormed := (prefix == "" || isVendorPrefix(prefix)) && (suffix == "" || isSuffix)
		if !wellFormed || ordinary {
			continue
		}
		if effort, ok := strings.CutPrefix(name, "think_"); ok {
			name, suffix = "think", "_"+effort+suffix
		}
		return affix{prefix, suffix}, name, true
	}
	return affix{}, "", false
}

// isVendorPrefix reports whether a text is a name and then one sign that joins it to a tag's.
func isVendorPrefix(prefix string) bool {
	vendor := strings.TrimRight(prefix, ":|_-")
	words := strings.FieldsFunc(strings.ToLower(vendor), func(r rune) bool { return r == '_' || r == '-' })
	isOneName := vendor != "" && !strings.ContainsAny(vendor, ":|")
	return isOneName && len(prefix) == len(vendor)+1 &&
		!slices.ContainsFunc(words, func(word string) bool { return slices.Contains(noVendors, word) })
}

func (a affix) apply(tag string) string {
	name := strings.TrimLeft(tag, "</")
	if name == tag {
		return tag
	}
	open := tag[:len(tag)-len(name)]
	if whole, ok := strings.CutSuffix(name, ">"); ok {
		name = whole + a.suffix + ">"
	}
	return open + a.prefix + name
}

// spelling is how the markers of one call are written.
type spelling struct {
	inner     func(string) string
	outerOnly bool // the tags within the envelope may as well be the usual ones
}

func replacing(known, written string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(text, known, written) }
}

func unchanged(text string) string { return text }

// respelled returns the marker as it was written. An opener's calls are read in the same spelling, and in no other, so
// that a value may hold </wsdl:parameter>.
func (m *Marker) respelled(s spelling) *Marker {
	written := *m
	written.Text, written.Close, written.Openings = s.inner(m.Text), s.inner(m.Close), nil
	written.Tag = TagName(written.Text)
	for _, o := range m.Openings {
		written.Openings = append(written.Openings, o.respelled(s.inner, s.inner))
		if o.Format.HasTags() && s.outerOnly && !o.InBody {
			written.Openings = append(written.Openings, o.respelled(s.inner, unchanged))
		}
	}
	return &written
}

func (o Opening) respelled(envelope, inner func(string) string) Opening {
	o.Format, o.Close = o.Format.Respelled(envelope, inner), envelope(o.Close)
	return o
}

// Respelled returns the marker, and the calls that it opens, in another spelling.
func (m *Marker) Respelled(spell func(string) string) *Marker {
	return m.respelled(spelling{inner: spell})
}
