package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// opening is how serve begins every line. Inside a JSON string its quotes would be escaped.
var opening = []byte(`{"version":1,"id":"recorded-`)

// IsRecording reports whether serve wrote a text, even if its first line is torn.
func IsRecording(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(text), opening[:1]) && bytes.Contains(text, opening)
}

// Salvage is Read for a file that serve may have written on a full disk or up to a crash. It leaves out the exchanges
// that were cut short, and returns the numbers of their lines. Any other fault is still an error.
func Salvage(text []byte) (exchanges []Exchange, torn []int, err error) {
	if !IsRecording(text) {
		exchanges, err = Read(text)
		return exchanges, nil, err
	}
	for x, err := range Scan(bytes.NewReader(text), func(line int) { torn = append(torn, line) }) {
		if err != nil {
			return nil, torn, err
		}
		exchanges = append(exchanges, x)
	}
	return exchanges, torn, nil
}

func beginsAsRecorded(line []byte) bool {
	before, _, _ := bytes.Cut(line, opening)
	return bytes.HasPrefix(opening, before)
}

// splitExchanges cuts a line before each opening. In older files, the exchange after a torn one follows in the same line.
func splitExchanges(line []byte) (pieces [][]byte) {
	for {
		at := bytes.Index(line[1:], opening)
		if at < 0 {
			return append(pieces, line)
		}
		pieces, line = append(pieces, line[:at+1]), line[at+1:]
	}
}

// isTorn tells JSON that stops early from a slip in an edited line, such as a comma too many.
func isTorn(piece []byte, endsLine bool) bool {
	err := json.NewDecoder(bytes.NewReader(piece)).Decode(new(json.RawMessage))
	return errors.Is(err, io.ErrUnexpectedEOF) || err != nil && !endsLine
}
