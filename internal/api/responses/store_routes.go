package responses

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/store"
)

// SideRoutes implements api.SideRouter. An id that toolhoist did not make may be of a response that passed through.
func (p Protocol) SideRoutes() []api.SideRoute {
	var routes []api.SideRoute
	add := func(method, suffix string, answer func(c *caller, id string, query url.Values) (any, error)) {
		route := func(id string, first api.Precedence) api.SideRoute {
			pattern := regexp.MustCompile(`/responses/(` + id + `)` + suffix + `$`)
			return api.SideRoute{
				Method: method, Pattern: pattern, First: first,
				Answer: func(in api.Incoming, _ api.Backend) (any, error) {
					query, err := url.ParseQuery(in.Query)
					if err != nil {
						return nil, chat.BadRequest("the query is malformed: %v", err)
					}
					id := pattern.FindStringSubmatch(in.Path)[1]
					found, err := answer(p.Store.callerOf(in), id, query)
					if why, missing := errors.AsType[notFound](err); missing {
						err = chat.Errorf(http.StatusNotFound, "not_found", "Response with id %.80q not found. %s", id, why)
					}
					return found, err
				},
			}
		}
		routes = append(routes, route(responsePrefix+randomPart, api.ProxyFirst), route(`[^/]+`, api.BackendFirst))
	}
	add(http.MethodGet, "", retrieve)
	add(http.MethodDelete, "", remove)
	add(http.MethodGet, "/input_items", listInput)
	return routes
}

func retrieve(c *caller, id string, query url.Values) (any, error) {
	if query.Get("stream") == "true" {
		return nil, badParameter("stream", "cannot be true: a stored response is kept without its events")
	}
	records, err := c.get(store.Query{IDs: []string{id}, Parts: []store.Part{store.Output, store.Summary}})
	r, found := records[id]
	if err != nil || !found {
		return nil, cmp.Or(err, error(notKept))
	}
	summary, isObject := strings.CutSuffix(chat.View(r.Parts[store.Summary]), "}")
	response := json.RawMessage(summary + "," + strings.TrimPrefix(chat.View(r.Parts[store.Output]), "{"))
	if !isObject || !json.Valid(response) {
		return nil, unreadable(id)
	}
	return response, nil
}

func remove(c *caller, id string, _ url.Values) (any, error) {
	if !ownID.MatchString(id) {
		return nil, notKept
	}
	found, err := c.records.Delete(c.owner, id)
	if err := c.outcome(err); err != nil || !found {
		return nil, cmp.Or(err, error(notKept))
	}
	return map[string]any{"id": id, "object": "response", "deleted": true}, nil
}

// listedItem is an item of input in the full form that clients expect of a list.
type listedItem struct {
	id   string
	json json.RawMessage
}

// listInput gives a page of all that the model was given for a response, with the turns that it continues.
func listInput(c *caller, id string, query url.Values) (any, error) {
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "20"))
	if err != nil || limit < 1 || limit > 100 {
		return nil, badParameter("limit", "must be a number from 1 to 100")
	}
	order := cmp.Or(query.Get("order"), "desc")
	if order != "asc" && order != "desc" {
		return nil, badParameter("order", "must be asc or desc")
	}
	turns, err := c.conversation(id)
	if err != nil {
		return nil, err
	}
	items := inputNewestFirst(turns)
	if order == "asc" {
		slices.Reverse(items)
	}
	if after := query.Get("after"); after != "" {
		at := slices.IndexFunc(items, func(it listedItem) bool { return it.id == after })
		if at < 0 {
			return nil, badParameter("after", "is not an item of this response's input")
		}
		items = items[at+1:]
	}
	page := map[string]any{"object": "list", "has_more": len(items) > limit, "first_id": nil, "last_id": nil}
	data := []json.RawMessage{}
	for _, it := range items[:min(len(items), limit)] {
		data, page["first_id"], page["last_id"] = append(data, it.json), items[0].id, it.id
	}
	page["data"] = data
	return page, nil
}

// inputNewestFirst leaves out the last turn's output. An item that a client sent back under its id is listed once.
func inputNewestFirst(turns []turn) (items []listedItem) {
	seen := map[string]bool{}
	for i, t := range slices.Backward(turns) {
		entries := slices.Collect(t.input.Items())
		if i < len(turns)-1 {
			entries = slices.AppendSeq(entries, t.output.Items())
		}
		for position, entry := range slices.Backward(entries) {
			id := cmp.Or(entry.Get("id").Text(), itemID("item_", t.id, position))
			if !seen[id] {
				seen[id], items = true, append(items, listedItem{id, inFullForm(entry, id)})
			}
		}
	}
	return items
}

// inFullForm adds what a client may leave out of an item that it sends.
func inFullForm(entry *translate.Value, id string) json.RawMessage {
	full, _ := sjson.Set(entry.Raw(), "id", id) // no path here can fail
	full, _ = sjson.Set(full, "type", typeOf(entry))
	if !entry.Get("status").Exists() {
		full, _ = sjson.Set(full, "status", completed)
	}
	if content := entry.Get("content"); typeOf(entry) == messageItem && content.IsText() {
		kind := `"type":"input_text"`
		if entry.Get("role").Text() == "assistant" {
			kind = `"type":"output_text","annotations":[]`
		}
		full, _ = sjson.SetRaw(full, "content", `[{`+kind+`,"text":`+content.Raw()+`}]`)
	}
	return json.RawMessage(full)
}

func badParameter(name, problem string) error {
	failure := chat.BadRequest("%q %s", name, problem)
	failure.Param = name
	return failure
}
