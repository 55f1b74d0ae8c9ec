package translate

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api/completions"
)

// Texts returns the JSON of an array of strings on one line, or "" if there are none.
func (v *Value) Texts() string {
	found := false
	for item := range v.Items() {
		found = true
		if !item.IsText() {
			item.Fail("must be a string")
		}
	}
	if !found {
		return ""
	}
	return completions.Compact(v.raw)
}

// Member reads a path in one of the lists of chat.Extra. The result does not refer to the list.
func Member(list []byte, path string) gjson.Result {
	if len(list) == 0 {
		return gjson.Result{}
	}
	return gjson.Get("{"+string(list[1:])+"}", path)
}

// Created is the date of an entry of /v1/models in RFC 3339. One that is missing or absurd reads as the epoch.
func Created(model gjson.Result) string {
	created := time.Unix(model.Get("created").Int(), 0).UTC()
	if created.Year() < 1970 || created.Year() > 9999 {
		created = time.Unix(0, 0).UTC()
	}
	return created.Format(time.RFC3339)
}
