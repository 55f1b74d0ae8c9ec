// Package settingstest lets tests cover every setting, including those that are added later.
package settingstest

import (
	"reflect"
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/internal/settings"
)

// Changed returns settings of which none is zero or its default.
func Changed() settings.Proxy {
	p := settings.Defaults()
	for field, value := range reflect.ValueOf(&p).Elem().Fields() {
		switch {
		case value.Kind() == reflect.Bool:
			value.SetBool(!value.Bool())
		case value.CanInt():
			value.SetInt(2*value.Int() + 1)
		case value.CanFloat():
			value.SetFloat(value.Float() + 0.25)
		case field.Tag.Get("enum") != "":
			choices := strings.Split(field.Tag.Get("enum"), ",")
			value.SetString(choices[len(choices)-1])
		case field.Tag.Get("sample") != "": // for a setting that cannot be just any text
			value.SetString(field.Tag.Get("sample"))
		default:
			value.SetString("another " + field.Name)
		}
	}
	return p
}

// RequireFields ends the test unless the struct flat has a field of the same name and kind for each setting.
func RequireFields(t *testing.T, flat any) {
	t.Helper()
	for setting := range reflect.TypeFor[settings.Proxy]().Fields() {
		field, ok := reflect.TypeOf(flat).FieldByName(setting.Name)
		if !ok || field.Type.Kind() != setting.Type.Kind() {
			t.Fatalf("%T needs a field %s of the kind %s", flat, setting.Name, setting.Type.Kind())
		}
	}
}
