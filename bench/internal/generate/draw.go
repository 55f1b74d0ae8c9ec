package generate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/schema"
)

// value is a drawn value, with the way in which it is said.
type value struct {
	json, said string
	facts      []string // the words and numbers that any other wording must keep
	isOpen     bool     // it holds a number or a text, which nobody could guess
}

// maxNodes bounds one draw from a schema that refers to itself or is huge.
const maxNodes = 200

// drawing makes the arguments of one call. They may yet miss a rule that it does not read, so its caller checks them.
type drawing struct {
	random *rand.Rand
	root   gjson.Result
	nodes  int
}

func pick[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }

type property struct {
	name   string
	schema gjson.Result
}

// properties splits an object's into the required ones, and the optional ones that can be said in a word.
func (d *drawing) properties(s gjson.Result) (required, optional []property) {
	names := s.Get("required").Array()
	for key, inner := range s.Get("properties").ForEach {
		switch {
		case slices.ContainsFunc(names, func(name gjson.Result) bool { return name.Str == key.Str }):
			required = append(required, property{key.Str, inner})
		case !slices.Contains([]string{"object", "array"}, kindOf(d.resolve(inner))):
			optional = append(optional, property{key.Str, inner})
		}
	}
	return required, optional
}

// resolve follows references, and takes one of several alternatives.
func (d *drawing) resolve(s gjson.Result) gjson.Result {
	s = schema.Follow(d.root, s)
	variants := slices.DeleteFunc(
		s.Get("[anyOf,oneOf].0").Array(),
		func(v gjson.Result) bool { return v.Get("type").Str == "null" },
	)
	if len(variants) > 0 && !s.Get("properties").Exists() {
		return schema.Follow(d.root, pick(d.random, variants))
	}
	return s
}

func kindOf(s gjson.Result) string {
	for _, kind := range s.Get("type").Array() {
		if kind.Str != "null" {
			return kind.Str
		}
	}
	if s.Get("properties").Exists() {
		return "object"
	}
	return "string"
}

// arguments has the required parameters and now and then an optional one, more often if none is required.
func (d *drawing) arguments() value {
	required, optional := d.properties(d.resolve(d.root))
	if chance := d.random.IntN(4); len(optional) > 0 && (chance == 0 || chance == 1 && len(required) == 0) {
		extra := pick(d.random, optional)
		required = append(required, extra)
	}
	return d.members(required, " and ")
}

func (d *drawing) members(properties []property, joint string) value {
	var whole value
	var members, said []string
	for _, p := range properties {
		v := d.value(p.name, p.schema)
		members, said = append(members, chat.Quote(p.name)+":"+v.json), append(said, labelled(p.name, v.said))
		whole.facts, whole.isOpen = append(whole.facts, v.facts...), whole.isOpen || v.isOpen
	}
	whole.json, whole.said = "{"+strings.Join(members, ",")+"}", strings.Join(said, joint)
	return whole
}

var units = map[string]string{
	"sec": "seconds", "seconds": "seconds", "minutes": "minutes", "hours": "hours", "degrees": "degrees", "percent": "percent",
}

// labelled gives "speed 2", and "5 seconds" for a name that is a unit. It says pose once for pose.pose.
func labelled(name, said string) string {
	label := inWords(name)
	if _, err := strconv.ParseFloat(said, 64); err == nil && units[label] != "" {
		return said + " " + units[label]
	}
	return label + " " + strings.TrimPrefix(said, label+" ")
}

func (d *drawing) value(name string, declared gjson.Result) value {
	if d.nodes++; d.nodes > maxNodes {
		return value{json: "null"}
	}
	s := d.resolve(declared)
	choices := s.Get("enum").Array()
	if constant := s.Get("const"); constant.Exists() {
		choices = []gjson.Result{constant}
	}
	kind := kindOf(s)
	if kind == "boolean" && len(choices) == 0 {
		choices = gjson.Parse("[true,false]").Array()
	}
	switch {
	case len(choices) > 0:
		return choice(pick(d.random, choices), declared.Get("description").Str)
	case kind == "object":
		return d.object(s)
	case kind == "array":
		return d.array(name, s, declared.Get("description").Str)
	case kind == "integer", kind == "number":
		number := d.number(s, kind == "integer")
		return value{number, number, []string{number}, true}
	}
	text := d.text(name, s)
	return value{chat.Quote(text), `"` + text + `"`, []string{text}, true}
}

// choice says a number by its name where the description has a legend, as in "0 = WALK, 1 = TROT".
func choice(chosen gjson.Result, description string) value {
	said := strings.ReplaceAll(cmp.Or(chosen.String(), chosen.Raw), "_", " ")
	if chosen.Type == gjson.Number {
		legend := regexp.MustCompile(`(?:^|[\s(])` + regexp.QuoteMeta(chosen.Raw) + ` = (\pL\w*)`)
		if found := legend.FindStringSubmatch(description); found != nil {
			said = inWords(found[1])
		}
	}
	return value{json: chosen.Raw, said: said, facts: []string{said}}
}

func (d *drawing) object(s gjson.Result) value {
	required, optional := d.properties(s)
	if len(required) == 0 && len(optional) > 0 {
		required = []property{pick(d.random, optional)}
	}
	v := d.members(required, ", ")
	switch {
	case len(required) == 0:
		v.said = "left empty"
	case len(required) > 1:
		v.said = "(" + v.said + ")"
	}
	return v
}

func (d *drawing) array(name string, s gjson.Result, description string) value {
	count := max(1+d.random.IntN(2), int(s.Get("minItems").Int()))
	tuple := s.Get("prefixItems").Array()
	if len(tuple) > 0 {
		count = len(tuple)
	}
	if most := s.Get("maxItems"); most.Exists() {
		count = min(count, int(most.Int()))
	}
	var whole value
	var items, said []string
	for i := range min(count, maxNodes) {
		item := s.Get("items")
		if i < len(tuple) {
			item = tuple[i]
		}
		v := d.value(name, item)
		if item.Get("enum").Exists() {
			v = choice(gjson.Parse(v.json), description)
		}
		items, said = append(items, v.json), append(said, v.said)
		whole.facts, whole.isOpen = append(whole.facts, v.facts...), whole.isOpen || v.isOpen
	}
	whole.json, whole.said = "["+strings.Join(items, ",")+"]", strings.Join(said, ", then ")
	return whole
}

// number is one that a person might say: a small one if the range has it, and else one of twenty steps through the range.
func (d *drawing) number(s gjson.Result, isWhole bool) string {
	const steps, widest = 20, 1000
	n := float64(1 + d.random.IntN(steps))
	low, high := math.Inf(-1), math.Inf(1)
	if bound := s.Get("[minimum,exclusiveMinimum].0"); bound.Type == gjson.Number {
		low = bound.Num
	}
	if bound := s.Get("[maximum,exclusiveMaximum].0"); bound.Type == gjson.Number {
		high = bound.Num
	}
	if !isWhole {
		n /= 2
	}
	switch {
	case high-low <= widest && (high != math.MaxUint8 && high != math.MaxInt8 || low > 0):
		n = low + (high-low)*float64(d.random.IntN(steps+1))/steps
	case n < low:
		n += low
	case n > high:
		n = high - n
	}
	if unit := s.Get("multipleOf").Num; unit > 0 {
		n = math.Ceil(n/unit) * unit
	}
	if isWhole {
		return strconv.FormatFloat(math.Round(n)+0, 'f', 0, 64) // +0 turns -0 into 0
	}
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 12, 64), 64) // 0.30000000000000004 is 0.3
	return strconv.FormatFloat(n, 'f', -1, 64)
}
