package messages

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/translate"
)

func models(_ api.Incoming, from api.Backend) (any, error) {
	answer, err := from.ModelsAsAsked()
	return withModelFields(answer), err
}

// withModelFields adds to an answer of /v1/models, or of /v1/models/NAME, the members that Anthropic's clients need.
// It changes none that is there, so a provider's own answer keeps its meaning.
func withModelFields(answer gjson.Result) map[string]any {
	if !answer.Get("data").IsArray() {
		return modelEntry(answer)
	}
	entries := []map[string]any{}
	for _, model := range answer.Get("data").Array() {
		entries = append(entries, modelEntry(model))
	}
	list := withDefaults(answer, map[string]any{
		"has_more": false, "first_id": answer.Get("data.0.id").Value(), "last_id": answer.Get("data.@reverse.0.id").Value(),
	})
	list["data"] = entries
	return list
}

func modelEntry(model gjson.Result) map[string]any {
	return withDefaults(model, map[string]any{
		"type": "model", "display_name": model.Get("id").String(), "created_at": translate.Created(model),
	})
}

// withDefaults returns an object's members, and the defaults for those that it lacks.
func withDefaults(object gjson.Result, defaults map[string]any) map[string]any {
	for key, value := range object.Map() {
		defaults[key] = json.RawMessage(value.Raw)
	}
	return defaults
}
