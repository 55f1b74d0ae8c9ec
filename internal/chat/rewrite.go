package chat

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

// WithMessages returns a copy of the request with other messages, each a JSON object, and without some top-level fields.
// A body may hold megabytes of images, so it is copied just once.
func (r *Request) WithMessages(messages []string, without ...string) *Request {
	list := make([]string, 0, 2*len(messages)+2)
	list = append(list, "[")
	for i, message := range messages {
		if i > 0 {
			list = append(list, ",")
		}
		list = append(list, message)
	}
	edited := r.rewrite(append(list, "]"), without)
	edited.clientMessages = cmp.Or(r.clientMessages, r.Messages)
	return edited
}

// Delete returns a copy of the request whose body lacks these top-level fields.
func (r *Request) Delete(fields ...string) *Request { return r.rewrite(nil, fields) }

// rewrite copies the body member by member. messages, unless nil, are the pieces of that field's new value.
func (r *Request) rewrite(messages, without []string) *Request {
	edited, pieces, changed := *r, []string{"{"}, messages != nil
	var first, end int // of the messages' pieces
	gjson.Parse(View(r.Body)).ForEach(func(key, value gjson.Result) bool {
		if slices.Contains(without, key.Str) {
			changed = true
			return true
		}
		if len(pieces) > 1 {
			pieces = append(pieces, ",")
		}
		pieces = append(pieces, key.Raw, ":")
		start, isMessages := len(pieces), key.Str == "messages" && value.IsArray()
		if isMessages && messages != nil {
			pieces = append(pieces, messages...)
		} else {
			pieces = append(pieces, value.Raw)
		}
		if isMessages {
			first, end = start, len(pieces)
		}
		return true
	})
	if !changed {
		return &edited
	}
	edited.Body = make([]byte, 0, lengthOf(pieces)+1)
	for _, piece := range append(pieces, "}") {
		edited.Body = append(edited.Body, piece...)
	}
	edited.Messages = View(edited.Body[lengthOf(pieces[:first]):lengthOf(pieces[:end])])
	return &edited
}

func lengthOf(pieces []string) (length int) {
	for _, piece := range pieces {
		length += len(piece)
	}
	return length
}
