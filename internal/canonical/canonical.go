// Package canonical says when two calls are the same call. The parser, the proxy and the judges all ask here.
package canonical

import (
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Call returns a key that is the same for equal calls: f({"a": 5, "b": 1}) and f({"b":1,"a":5e0}) share one.
func Call(name, arguments string) string { return strconv.Quote(name) + JSON(arguments) }

// JSON returns a text that is the same for equal JSON values, whatever their key order, spacing and spelling of
// numbers. It is for comparing, and is not JSON.
func JSON(text string) string {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return text
	}
	return string(appendValue(nil, value))
}

func appendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case map[string]any:
		keys := make([]string, 0, len(v))
		for key := range v {
			keys = append(keys, key)
		}
		slices.Sort(keys)
		b = append(b, '{')
		for _, key := range keys {
			b = append(appendValue(append(strconv.AppendQuote(b, key), ':'), v[key]), ',')
		}
		return append(b, '}')
	case []any:
		b = append(b, '[')
		for _, item := range v {
			b = append(appendValue(b, item), ',')
		}
		return append(b, ']')
	case json.Number:
		return append(b, exactNumber(string(v))...)
	case string:
		return strconv.AppendQuote(b, v)
	case bool:
		return strconv.AppendBool(b, v)
	}
	return append(b, "null"...)
}

// exactNumber spells 5, 5.0 and 5e0 alike without rounding long integers together. Huge ones stay as written.
func exactNumber(digits string) string {
	if at := strings.IndexAny(digits, "eE"); len(digits) > 100 || at >= 0 && len(digits)-at > 5 {
		return digits
	}
	if number, ok := new(big.Rat).SetString(digits); ok {
		return number.RatString()
	}
	return digits
}
