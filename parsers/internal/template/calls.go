package template

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// Pattern is markup in which these bytes stand for what varies.
type Pattern string

// The variables of a Pattern.
const (
	AnyID   = '\x01' // the call's id
	AnyType = '\x02' // a word for the type of a value
	TheName = '\x03' // the tool's name, again
	TheKey  = '\x04' // the argument's key, again
)

// Shape is the form of a call between its markers.
type Shape string

// The shapes.
const (
	JSONValue  Shape = "one JSON value"
	NameJSON   Shape = "a name and then JSON"
	Attributes Shape = "tags with attributes"
	TagPairs   Shape = "pairs of tags"
	Python     Shape = "a Python call"
)

// Calls is how a template writes calls. Nothing shows where the closer of one call ends and the opener of the next
// begins, and a reader need not know:
//
//	Head NAME AfterName arguments Between NAME AfterName arguments Tail
type Calls struct {
	Shape           Shape
	Head, AfterName Pattern
	Ends
	// NamePath and ArgumentsPath are the keys that lead to the two in a JSONValue, which takes the place of both.
	NamePath, ArgumentsPath []string
	Tags
}

// Ends is what follows a call.
type Ends struct {
	Between Pattern // empty if the template writes one call only
	Tail    Pattern

	Shared     Pattern   // what follows a call whether or not another does
	TailTokens []Pattern // of which a model may leave some out
}

func endsOf(between, tail string) Ends {
	e := Ends{Between: patternOf(between), Tail: patternOf(tail), Shared: patternOf(tail)}
	if between != "" {
		e.Shared = Pattern(commonPrefix(string(e.Between), string(e.Tail)))
	}
	for _, token := range Tokens(string(e.Tail)) {
		e.TailTokens = append(e.TailTokens, Pattern(token))
	}
	return e
}

// Tags is how arguments are written that each have markers of their own:
//
//	KEY Text.Open VALUE Text.Close NextKey KEY Other.Open VALUE Other.Close
type Tags struct {
	Text, Other ValueTags
	NextKey     Pattern
	KeyOpen     Pattern // the end of NextKey that also stands before the first key
	Escaped     bool    // values are JSON, and not raw text
	Bare        Ends    // what follows the name of a call without arguments
}

// ValueTags stand around a value.
type ValueTags struct{ Open, Close Pattern }

var variables = strings.NewReplacer(
	firstID, string(AnyID), secondID, string(AnyID), firstName, string(TheName), secondName, string(TheName),
	firstKey, string(TheKey), secondKey, string(TheKey),
)

func patternOf(text string) Pattern { return Pattern(variables.Replace(text)) }

// callsOf derives the format from the text of the full calls and of those without arguments, or returns nil.
func callsOf(full, bare string) *Calls {
	if c := asJSONValue(full); c != nil {
		return c
	}
	head, rest, _ := strings.Cut(full, firstName)
	first, second, two := strings.Cut(rest, secondName)
	c := &Calls{Head: patternOf(head)}
	start, end := c.bracketed(first)
	switch {
	case c.Shape == "":
		return c.asTags(first, second, bare)
	case two:
		_, last := c.bracketed(second)
		c.Ends = endsOf(first[end:], second[last:])
	default:
		c.Ends = endsOf("", first[end:])
	}
	c.AfterName = patternOf(first[:start])
	return c
}

var (
	// An object may stand in a string: "{\"key\": …}".
	jsonArguments   = regexp.MustCompile(`(?s)"\{\s*\\"` + firstKey + `\\"\s*:.*?\}"|\{\s*["']?` + firstKey + `["']?\s*:.*?\}`)
	pythonArguments = regexp.MustCompile(`(?s)^\(\s*` + firstKey + `\s*=.*?\)`)
)

// bracketed finds arguments that stand in one pair of brackets, and notes their shape.
func (c *Calls) bracketed(afterName string) (start, end int) {
	if at := pythonArguments.FindStringIndex(afterName); at != nil {
		c.Shape = Python
		return at[0], at[1]
	}
	if at := jsonArguments.FindStringIndex(afterName); at != nil {
		c.Shape = NameJSON
		return at[0], at[1]
	}
	return 0, 0
}

// asJSONValue derives the format if each call is an object with the name as one value and the arguments as another.
func asJSONValue(full string) *Calls {
	start, end, found := objectWith(full, firstName, 0)
	if !found {
		return nil
	}
	object := gjson.Parse(full[start:end])
	c := &Calls{Shape: JSONValue, Head: patternOf(full[:start]), Ends: endsOf("", full[end:])}
	c.NamePath = pathTo(object, func(v gjson.Result) bool { return v.Str == firstName })
	c.ArgumentsPath = pathTo(object, func(v gjson.Result) bool { return gjson.Get(v.String(), firstKey).Exists() })
	if next, last, two := objectWith(full, secondName, end); two {
		c.Ends = endsOf(full[end:next], full[last:])
	}
	if c.NamePath == nil || c.ArgumentsPath == nil {
		return nil
	}
	return c
}

// objectWith finds the widest JSON object after a position that holds one call of this name and no other.
func objectWith(text, name string, from int) (start, end int, found bool) {
	for start = from; start < len(text); start++ {
		var raw json.RawMessage
		if text[start] != '{' || json.NewDecoder(strings.NewReader(text[start:])).Decode(&raw) != nil {
			continue
		}
		if strings.Contains(string(raw), `"`+name+`"`) && strings.Count(string(raw), firstKey) == 1 {
			return start, start + len(raw), true
		}
	}
	return 0, 0, false
}

// pathTo returns the keys that lead to the first wanted value within an object.
func pathTo(object gjson.Result, wanted func(gjson.Result) bool) (path []string) {
	object.ForEach(func(key, value gjson.Result) bool {
		if wanted(value) {
			path = []string{key.Str}
		} else if value.IsObject() {
			if below := pathTo(value, wanted); below != nil {
				path = append([]string{key.Str}, below...)
			}
		}
		return path == nil
	})
	return path
}

var (
	textThenNumber = regexp.MustCompile(`(?s)^(.*?)` + firstKey + `(.*?)` + textStart + `(.*?)` + textEnd + `(.*?)` +
		secondKey + `(.*?)` + number + `(.*)$`)
	typeWord = regexp.MustCompile(`\b(integer|int|number|false|False)\b`)
)

// asTags derives the format of tagged arguments from what follows each name.
func (c *Calls) asTags(first, second, bare string) *Calls {
	parts := textThenNumber.FindStringSubmatch(first)
	if parts == nil || parts[2] == "" || parts[5] == "" { // something has to part a key from its value
		return nil
	}
	afterName, textOpen, lineBreak, afterText, otherOpen, afterOther := parts[1], parts[2], parts[3], parts[4], parts[5], parts[6]
	// With one call, only quotes can tell the closer of a text from that of a number.
	otherThenKey, found := between(second, number, secondKey)
	if !found {
		otherThenKey = strings.TrimLeft(afterText, `"'`)
	}
	nextKey := commonSuffix(afterText, otherThenKey)
	textClose, otherClose := strings.TrimSuffix(afterText, nextKey), strings.TrimSuffix(otherThenKey, nextKey)
	c.Tags = Tags{
		Text:    ValueTags{patternOf(textOpen), patternOf(textClose)},
		Other:   ValueTags{patternOf(typeWord.ReplaceAllString(otherOpen, string(AnyType))), patternOf(otherClose)},
		NextKey: patternOf(nextKey), KeyOpen: patternOf(commonSuffix(afterName, nextKey)), Escaped: lineBreak != "\n",
	}
	afterFirst := strings.TrimPrefix(afterOther, otherClose)
	_, afterBare, _ := strings.Cut(bare, firstName)
	c.AfterName, c.Ends, c.Bare = patternOf(afterName), endsOf("", afterFirst), endsOf("", afterBare)
	if tail, two := between(second, textEnd, ""); two {
		c.Ends = endsOf(afterFirst, strings.TrimPrefix(tail, textClose))
		bareBetween, bareTail, _ := strings.Cut(afterBare, secondName)
		c.Bare = endsOf(bareBetween, bareTail)
	}
	c.Shape = TagPairs
	if strings.HasSuffix(strings.TrimRight(afterName, `"'`), "=") {
		c.Shape = Attributes
	}
	return c
}

// InnerHead returns the part of Head that every call has, as opposed to what opens a section of calls.
func (c *Calls) InnerHead() Pattern {
	return Pattern(commonSuffix(string(c.Head), strings.TrimPrefix(string(c.Between), string(c.Shared))))
}
