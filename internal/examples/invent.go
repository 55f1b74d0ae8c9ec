package examples

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Invented values are ones that nobody is likely to mean, since a call that holds one unasked is withheld.
var (
	rareWords   = []string{"maple", "juniper", "cobalt", "heron", "saffron", "walnut", "zephyr", "quartz"}
	rareNumbers = []float64{37, 53, 41, 67, 43, 59, 47, 61}
	ofFormat    = map[string]string{
		"date": "2031-03-19", "time": "14:37:00", "date-time": "2031-03-19T14:37:00Z",
		"email": "maple@example.com", "uri": "https://example.com/maple",
	}
)

// inventor makes values that fit a schema, another each time, so that the model sees them come from the user's words.
type inventor struct{ made int }

// object gives the required properties alone, which shows that the others may be left out. If none is, it gives the first.
func (v *inventor) object(n node) string {
	properties := n.properties()
	anyRequired := slices.ContainsFunc(properties, func(p property) bool { return p.required })
	var members []string
	for i, p := range properties {
		if p.required || !anyRequired && i == 0 {
			members = append(members, chat.Quote(p.name)+": "+v.value(p.node))
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (v *inventor) value(n node) string {
	v.made++
	if choices := n.choices(); len(choices) > 0 {
		return choices[v.made%len(choices)].Raw
	}
	for _, variant := range n.variants() {
		if variant.Get("type").Str != "null" {
			return v.value(variant)
		}
	}
	kinds := slices.DeleteFunc(n.kinds(), func(kind string) bool { return kind == "null" })
	switch append(kinds, "string")[0] {
	case "object":
		return v.object(n)
	case "array":
		return "[" + v.value(n.child(n.Get("items"))) + "]"
	case "boolean":
		return strconv.FormatBool(v.made%2 == 1)
	case "integer":
		return v.number(n, 1)
	case "number":
		return v.number(n, 100)
	}
	if text, known := ofFormat[n.Get("format").Str]; known {
		return chat.Quote(text)
	}
	return chat.Quote(rareWords[v.made%len(rareWords)])
}

// number stays within the schema's range, in steps of one over perUnit.
func (v *inventor) number(n node, perUnit float64) string {
	const widestRange = 1000 // a wider one is that of a type, such as int32, and says nothing of what people ask for
	number := rareNumbers[v.made%len(rareNumbers)]
	low, high := n.Get("[minimum,exclusiveMinimum].0"), n.Get("[maximum,exclusiveMaximum].0")
	switch hasLow, hasHigh := low.Type == gjson.Number, high.Type == gjson.Number; {
	case hasLow && hasHigh && high.Num-low.Num <= widestRange:
		number = low.Num + (high.Num-low.Num)*number/100
	case hasLow && number <= low.Num:
		number += low.Num
	case hasHigh && number >= high.Num:
		number = high.Num * number / 100
	}
	return strconv.FormatFloat(math.Round(number*perUnit)/perUnit, 'f', -1, 64)
}
