package ros

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// primitive is a built-in type, with its type in JSON Schema and an integer's range.
type primitive struct {
	kind     string
	min, max *big.Int
}

func integer(low int64, high uint64) primitive {
	return primitive{"integer", big.NewInt(low), new(big.Int).SetUint64(high)}
}

var primitives = map[string]primitive{
	"bool": {kind: "boolean"}, "string": {kind: "string"}, "wstring": {kind: "string"},
	"float32": {kind: "number"}, "float64": {kind: "number"},
	"byte": integer(0, math.MaxUint8), "char": integer(0, math.MaxUint8),
	"int8": integer(math.MinInt8, math.MaxInt8), "uint8": integer(0, math.MaxUint8),
	"int16": integer(math.MinInt16, math.MaxInt16), "uint16": integer(0, math.MaxUint16),
	"int32": integer(math.MinInt32, math.MaxInt32), "uint32": integer(0, math.MaxUint32),
	"int64": integer(math.MinInt64, math.MaxInt64), "uint64": integer(0, math.MaxUint64),
}

func (t dataType) primitive() primitive { return primitives[t.base] }
func (t dataType) isPrimitive() bool    { return t.primitive().kind != "" }

const quoted = `"(?:\\"|[^"])*"|'(?:\\'|[^'])*'`

var (
	wholeQuoted = regexp.MustCompile(`^(?:` + quoted + `)$`)
	nextItem    = regexp.MustCompile(`^\s*(` + quoted + `|[^,]*?)\s*(?:,|$)`)
)

// parseValue returns a default or a constant as JSON. It is empty for a valid one that JSON lacks, such as nan.
func (t dataType) parseValue(written string) (string, error) {
	if !t.isArray {
		return t.parseScalar(written)
	}
	if !strings.HasPrefix(written, "[") || !strings.HasSuffix(written, "]") {
		return "", errors.New("an array's value stands in square brackets")
	}
	var items []string
	for rest := written[1 : len(written)-1]; strings.TrimSpace(rest) != ""; {
		found := nextItem.FindStringSubmatch(rest)
		item, err := t.parseScalar(found[1])
		if err != nil {
			return "", err
		}
		items, rest = append(items, item), rest[len(found[0]):]
	}
	switch {
	case len(items) < t.minItems, t.maxItems > 0 && len(items) > t.maxItems:
		return "", fmt.Errorf("it has %d items, and the array's size is %d", len(items), t.maxItems)
	case slices.Contains(items, ""):
		return "", nil
	}
	return "[" + strings.Join(items, ",") + "]", nil
}

func (t dataType) parseScalar(written string) (string, error) {
	switch p := t.primitive(); p.kind {
	case "boolean":
		at := slices.Index([]string{"false", "true", "0", "1"}, strings.ToLower(written))
		if at < 0 {
			return "", fmt.Errorf("%.40q is not true, false, 1 or 0", written)
		}
		return strconv.FormatBool(at%2 == 1), nil
	case "integer":
		n, ok := new(big.Int).SetString(written, 10) // before the prefixes, as 010 is ten
		if !ok {
			n, ok = new(big.Int).SetString(written, 0)
		}
		if !ok || n.Cmp(p.min) < 0 || n.Cmp(p.max) > 0 {
			return "", fmt.Errorf("%.40q is not an integer from %s to %s", written, p.min, p.max)
		}
		return n.String(), nil
	case "number":
		n, err := strconv.ParseFloat(written, 64)
		if err != nil {
			return "", fmt.Errorf("%.40q is not a number with a decimal point", written)
		}
		text, _ := json.Marshal(n) // fails, and so is empty, for nan and inf
		return string(text), nil
	}
	if wholeQuoted.MatchString(written) {
		quote := written[:1]
		written = strings.ReplaceAll(written[1:len(written)-1], `\`+quote, quote)
	}
	if t.maxLength > 0 && utf8.RuneCountInString(written) > t.maxLength {
		return "", fmt.Errorf("%.40q is longer than %d characters", written, t.maxLength)
	}
	return string(marshal(written)), nil
}

// marshal writes plain data as JSON, and leaves <, > and & readable.
func marshal(value any) json.RawMessage {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // this package's own types always encode
	return json.RawMessage(strings.TrimSpace(text.String()))
}
