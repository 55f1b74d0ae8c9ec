// Package settings reads the tags with which proxy.Backend and proxy.Quorum declare their settings.
//
// To add a setting, add a tagged field to proxy.Backend, and run go generate ./internal/cli. It is then a flag of serve,
// bench and tune, a variable, a key of the config file, a line in the reference, and a condition that bench stores, reports,
// holds a resumed run to, and writes into the configs that it proposes.
//
//	key:"think_open"      its name in files; a field without one is no setting
//	help, placeholder     its line in --help and in the reference; FILE in a placeholder marks a path
//	default, enum         its default and its choices
//	type:"names"          a text of names with commas between, which may be given as a list
//	off:"NoFallbackText"  the field that is set when this one is given an empty value
//	name, group           the flag's name, if it is not the key's, and its heading in --help
//	bench:"-"             a flag of serve alone
//	kong:"-"              no flag at all
package settings

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Setting is a declared field of one struct, which it reads and writes in place.
type Setting struct {
	Field       string // in Go, such as ThinkOpen
	Key         string // in files, such as think_open
	Flag        string // such as --think-open; empty if there is none
	InBench     bool   // whether bench and tune have the flag too
	Help        string
	Placeholder string
	Default     string // as it would be typed; empty for the zero value
	Choices     []string

	isNames bool
	value   reflect.Value
	off     reflect.Value // not valid without the tag
}

// Of returns the settings of the struct that owner points to, in the order of its fields.
func Of(owner any) []Setting {
	whole := reflect.ValueOf(owner).Elem()
	var all []Setting
	for field, value := range whole.Fields() {
		tag := field.Tag.Get
		if tag("key") == "" {
			continue
		}
		s := Setting{
			Field: field.Name, Key: tag("key"), Help: tag("help"), Placeholder: tag("placeholder"), Default: tag("default"),
			Choices: Names(tag("enum")), isNames: tag("type") == "names", value: value, off: whole.FieldByName(tag("off")),
		}
		if tag("kong") != "-" {
			s.Flag = "--" + cmp.Or(tag("name"), strings.ReplaceAll(s.Key, "_", "-"))
			s.InBench = tag("bench") != "-"
		}
		all = append(all, s)
	}
	return all
}

// OfBench returns those that bench and tune take and store. They shape replies, and none says where a server is.
func OfBench(owner any) []Setting {
	return slices.DeleteFunc(Of(owner), func(s Setting) bool { return !s.InBench })
}

// Value is the setting as files hold it: a bool, a number, a text or a list of texts, and a duration as a text such as
// "30s". An empty choice and a zero duration give the default that they stand for. A text that is not set gives nil, which
// tells it from one that was turned off.
func (s Setting) Value() any {
	value := s.value
	if value.IsZero() && (s.Choices != nil || s.isDuration()) {
		value = s.defaultValue()
	}
	switch {
	case s.isOff():
		return ""
	case value.IsZero() && (value.Kind() == reflect.String || s.isDuration()):
		return nil
	case s.isDuration():
		return time.Duration(value.Int()).String()
	}
	return value.Interface()
}

// IsDefault reports whether the setting is as a command without flags has it.
func (s Setting) IsDefault() bool {
	unset := s
	unset.value, unset.off = s.defaultValue(), reflect.Value{}
	return reflect.DeepEqual(s.Value(), unset.Value())
}

// AsFlag writes the setting as it would be typed, such as --strict or --retries 2. quote makes a word safe for a shell.
func (s Setting) AsFlag(quote func(string) string) string {
	switch value := s.Value(); value {
	case true:
		return s.Flag
	case false, "":
		return fmt.Sprintf("%s=%v", s.Flag, value)
	default:
		return s.Flag + " " + quote(fmt.Sprint(value))
	}
}

// Path returns the file that the setting names, if it names one: "turns.yaml" for auto|FILE, but not "auto".
func (s Setting) Path() (path string, ok bool) {
	forms := strings.Split(s.Placeholder, "|")
	path, _ = s.Value().(string)
	isWord := slices.Contains(forms, strings.ToLower(path))
	return path, slices.Contains(forms, "FILE") && path != "" && !isWord
}

// Check says what is wrong with a choice or an amount. Like every error here, it does not repeat the value, which may be a
// key that was pasted in the wrong place.
func (s Setting) Check() error {
	switch {
	case s.Choices != nil && !s.value.IsZero() && !slices.Contains(s.Choices, s.value.String()):
		last := len(s.Choices) - 1
		return fmt.Errorf("it must be %s or %s", strings.Join(s.Choices[:last], ", "), s.Choices[last])
	case s.value.CanInt() && s.value.Int() < 0:
		return errNegative
	}
	return nil
}

func (s Setting) isDuration() bool { return s.value.Type() == reflect.TypeFor[time.Duration]() }

func (s Setting) isOff() bool { return s.off.IsValid() && s.off.Bool() && s.value.IsZero() }

func (s Setting) defaultValue() reflect.Value {
	s.value, s.off = reflect.New(s.value.Type()).Elem(), reflect.Value{}
	if s.Default != "" {
		if err := s.Set(s.Default); err != nil {
			panic(fmt.Sprintf("the default of %s: %v", s.Key, err))
		}
	}
	return s.value
}
