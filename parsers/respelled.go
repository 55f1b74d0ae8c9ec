package parsers

import (
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// markerTable finds markers as the tables spell them, and in their usual respellings.
type markerTable struct{ cursor.Trie[marker] }

// Take moves past the marker that comes next and returns it, or nil.
func (t *markerTable) Take(c *cursor.Cursor, places uint16) *marker {
	start := c.Pos()
	mayBeRespelled := places&anywhere != 0 && c.Peek() == '<'
	m := t.Trie.Take(c, places)
	if m != nil && m.kind != unknownToken || !mayBeRespelled {
		return m
	}
	end := c.Pos()
	c.MoveTo(start)
	if respelled := t.takeRespelled(c); respelled != nil {
		respelled.text = c.Text(start, c.Pos())
		return respelled
	}
	c.MoveTo(end)
	return m
}

// takeRespelled reads a known marker that is written in another way. It may move the cursor without finding one.
func (t *markerTable) takeRespelled(c *cursor.Cursor) *marker {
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

const (
	longestToken = 40
	dsmlToken    = "｜DSML｜"
)

// takeWithBars reads the rest of a token whose bars are doubled or of the other width, as in <|tool▁sep|>, or that has
// a vendor's prefix, as in <|acme:im_end|>, or of a tag that begins with a token like DSML's.
func (t *markerTable) takeWithBars(c *cursor.Cursor, open, bar string) *marker {
	word := c.Span(tokenBytes, longestToken)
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
func (t *markerTable) takeAfterToken(c *cursor.Cursor, open, token string) *marker {
	name := strings.Trim(token, "｜| ")
	if !strings.HasSuffix(name, "ML") || name != strings.ToUpper(name) {
		return nil
	}
	start := c.Pos()
	if m := t.After(open+dsmlToken).Take(c, anywhere); m != nil {
		return m.respelled(spelling{inner: replacing(dsmlToken, token)})
	}
	for c.Pos() < start+2*longestName && c.Peek() != cursor.EOF && !tagEnds.Has(c.Peek()) {
		c.Next()
	}
	if !c.Take(">") {
		return nil
	}
	return &marker{kind: callPart}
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
func (t *markerTable) takeWithAffix(c *cursor.Cursor, open string) *marker {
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
	m := t.After(open+name).Take(c, anywhere)
	if m == nil || m.kind == plainTag {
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
		isSuffix := len(suffix) > 1 && suffix[0] == ':' && !strings.ContainsAny(suffix[1:], ":|")
		// These are ordinary names of elements: <api_tool_response>, <remote_invoke>.
		joined := strings.HasSuffix(prefix, "_") || strings.HasSuffix(prefix, "-")
		ordinary := joined && (name == "invoke" || name == "tool_response" || name == "thinking")
		if !found || prefix != "" && !isVendorPrefix(prefix) || suffix != "" && !isSuffix || prefix+suffix == "" || ordinary {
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
	return vendor != "" && len(prefix) == len(vendor)+1 && !strings.ContainsAny(vendor, ":|") &&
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
func (m *marker) respelled(s spelling) *marker {
	written := *m
	written.text, written.close, written.openings = s.inner(m.text), s.inner(m.close), nil
	written.tag = tagName(written.text)
	for _, o := range m.openings {
		written.openings = append(written.openings, o.respelled(s.inner, s.inner))
		if _, isTagged := o.dialect.body.(tagged); isTagged && s.outerOnly && !o.inBody {
			written.openings = append(written.openings, o.respelled(s.inner, unchanged))
		}
	}
	return &written
}

// respelled returns the opening with one spelling of its envelope and one of the markers within.
func (o opening) respelled(outer, inner func(string) string) opening {
	d := *o.dialect
	d.open, d.close = outer(d.open), outer(d.close)
	switch b := d.body.(type) {
	case headed:
		b.before, b.between = mapped(b.before, inner), mapped(b.between, inner)
		d.body = b
	case tagged:
		d.body = tagged{b.respelled(outer, inner)}
	}
	o.dialect, o.close = &d, outer(o.close)
	return o
}

func (a attributes) respelled(_, inner func(string) string) layout {
	a.before, a.call, a.arguments = mapped(a.before, inner), a.call.mapped(inner), slices.Clone(a.arguments)
	for i := range a.arguments {
		a.arguments[i].pair = a.arguments[i].mapped(inner)
	}
	return a
}

func (p pairs) respelled(outer, inner func(string) string) layout {
	p.afterName, p.close = inner(p.afterName), outer(p.close)
	p.keys, p.types, p.values = p.keys.mapped(inner), p.types.mapped(inner), p.values.mapped(inner)
	return p
}

func (p pair) mapped(f func(string) string) pair { return pair{f(p.open), f(p.close)} }

func mapped(texts []string, f func(string) string) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = f(text)
	}
	return all
}

// addFamilies gives an opener that has a row, such as <seed:tool_call>, the other bodies of its family too.
func addFamilies() {
	// DeepSeek's opener without its special characters is Step's or Kimi's.
	deepSeek := markers.Get("<｜tool▁call▁begin｜>")
	for _, bar := range []string{"｜", "|"} {
		plainer := deepSeek.respelled(spelling{inner: strings.NewReplacer("▁", "_", "｜", bar).Replace})
		m := markers.Get(plainer.text)
		m.openings = append(m.openings, plainer.openings...)
	}
	for _, d := range dialects {
		for _, tags := range append([]pair{{d.open, d.close}}, d.also...) {
			family := markers.takeRespelled(cursor.Over(tags.open))
			if family.is(callOpener) && !strings.Contains(tags.open, "｜") && !strings.HasPrefix(tags.open, "<|") {
				m := markers.Get(tags.open)
				m.openings = append(m.openings, family.openings...)
			}
		}
	}
}
