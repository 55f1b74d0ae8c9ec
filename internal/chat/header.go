package chat

import "slices"

// Header is a list of end-to-end HTTP headers, with canonical names.
type Header []HeaderField

// HeaderField is one header.
type HeaderField struct{ Name, Value string }

// Get returns the first value of that name.
func (h Header) Get(name string) string {
	for _, field := range h {
		if field.Name == name {
			return field.Value
		}
	}
	return ""
}

// Without removes, in place, the headers whose names match.
func (h Header) Without(match func(name string) bool) Header {
	return slices.DeleteFunc(h, func(field HeaderField) bool { return match(field.Name) })
}

// APIKeyHeader is where clients of the Messages API may send their key.
const APIKeyHeader = "X-Api-Key"

// WithBearer returns a copy that has the key of APIKeyHeader as a bearer token too, unless there is one already.
func (h Header) WithBearer() Header {
	h = slices.Clone(h)
	if key := h.Get(APIKeyHeader); key != "" && h.Get("Authorization") == "" {
		h = append(h, HeaderField{Name: "Authorization", Value: "Bearer " + key})
	}
	return h
}
