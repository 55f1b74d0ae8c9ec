// Package translate holds what the codecs of protocols other than Chat Completions share: reading a client's JSON,
// building the chat request from its turns, and the parts of a reply that every protocol has.
package translate

import (
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// Value is a place in a client's request. Null counts as absent, and an absent value reads as zero. So does one of the
// wrong type, but the first such fault is kept for Err, with its path. A decoder thus reads on and checks once.
type Value struct {
	raw     string // valid JSON, or empty
	parent  *Value
	key     string
	index   int // in an array; -1 in an object
	members []member
	fault   **chat.Error
}

// member is an object's key, with its value as JSON.
type member struct{ key, raw string }

// Parse checks that a body is a JSON object within the limit of nesting. The values refer to body.
func Parse(body []byte) (*Value, error) {
	root := &Value{raw: strings.TrimSpace(chat.View(body)), members: make([]member, 0, 8), fault: new(*chat.Error)}
	err := completions.ReadMembers(body, func(key, value string) { root.members = append(root.members, member{key, value}) })
	if err != nil {
		return nil, err
	}
	return root, nil
}

// Err returns the first fault that was found anywhere in the request.
func (v *Value) Err() error {
	if *v.fault == nil {
		return nil
	}
	return *v.fault
}

// Fail notes a fault. The message follows the path, as in `"input[2].role" must be a string`.
func (v *Value) Fail(format string, args ...any) { v.FailAs("invalid_request", format, args...) }

// FailAs is Fail with another code.
func (v *Value) FailAs(code, format string, args ...any) {
	if *v.fault == nil {
		path := v.Path()
		*v.fault = chat.Errorf(http.StatusBadRequest, code, "%q %s", path, fmt.Sprintf(format, args...))
		(*v.fault).Param = path
	}
}

// Path is the value's place, such as input[2].role.
func (v *Value) Path() string {
	switch {
	case v.parent == nil:
		return ""
	case v.index >= 0:
		return v.parent.Path() + "[" + strconv.Itoa(v.index) + "]"
	case v.parent.parent == nil:
		return v.key
	}
	return v.parent.Path() + "." + v.key
}

func unlessNull(raw string) string {
	if raw == "null" {
		return ""
	}
	return raw
}

// Exists reports whether the value is there, and not null.
func (v *Value) Exists() bool { return v.raw != "" }

// Raw is the value's JSON, or "".
func (v *Value) Raw() string { return v.raw }

// IsText reports whether the value is a string.
func (v *Value) IsText() bool { return v.Exists() && v.raw[0] == '"' }

// IsObject reports whether the value is an object.
func (v *Value) IsObject() bool { return v.Exists() && v.raw[0] == '{' }

// IsArray reports whether the value is an array.
func (v *Value) IsArray() bool { return v.Exists() && v.raw[0] == '[' }

func (v *Value) is(fits bool, kind string) bool {
	if !fits && v.Exists() {
		v.Fail("must be %s", kind)
	}
	return fits
}

// Need makes it a fault that the value is absent, or an empty string.
func (v *Value) Need() *Value {
	if !v.Exists() || v.raw == `""` {
		v.Fail("is required")
	}
	return v
}

// Get returns a member of an object. Of two with one key, the later counts.
func (v *Value) Get(key string) *Value {
	return &Value{raw: v.find(key), parent: v, key: key, index: -1, fault: v.fault}
}

func (v *Value) find(key string) (raw string) {
	for _, m := range slices.Backward(v.allMembers()) {
		if m.key == key {
			return unlessNull(m.raw)
		}
	}
	return ""
}

func (v *Value) allMembers() []member {
	if v.members == nil && v.is(v.IsObject(), "an object") {
		v.members = make([]member, 0, 4)
		for key, value := range completions.Members(v.raw) {
			v.members = append(v.members, member{key, value})
		}
	}
	return v.members
}

// Items yields the items of an array, and stops at the first fault.
func (v *Value) Items() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		if !v.is(v.IsArray(), "an array") {
			return
		}
		index := 0
		for item := range completions.Items(v.raw) {
			if *v.fault != nil || !yield(&Value{raw: unlessNull(item), parent: v, index: index, fault: v.fault}) {
				return
			}
			index++
		}
	}
}

// Text returns what a string says.
func (v *Value) Text() string {
	if !v.is(v.IsText(), "a string") {
		return ""
	}
	return completions.Text(v.raw)
}

// Bool returns true or false, or else the given default.
func (v *Value) Bool(absent bool) bool {
	if !v.is(v.raw == "true" || v.raw == "false", "true or false") {
		return absent
	}
	return v.raw == "true"
}

// Number returns the JSON of a number, or "".
func (v *Value) Number() string {
	if !v.is(gjson.Parse(v.raw).Type == gjson.Number, "a number") {
		return ""
	}
	return v.raw
}

// Int returns a whole number, which may be written as 5.0.
func (v *Value) Int() int64 {
	number := gjson.Parse(v.raw)
	if !v.is(number.Type == gjson.Number && float64(number.Int()) == number.Num, "a whole number") {
		return 0
	}
	return number.Int()
}

// Object returns the JSON of an object on one line, or "".
func (v *Value) Object() string {
	if !v.is(v.IsObject(), "an object") {
		return ""
	}
	return completions.Compact(v.raw)
}
