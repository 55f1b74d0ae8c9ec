package record

import (
	"bytes"
	"encoding/json"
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
	lines := bytes.Split(text, []byte("\n"))
	for i, line := range lines {
		line = bytes.TrimSpace(line)
		if len(line) == 0 || json.Valid(line) || !beginsAsRecorded(line) {
			continue
		}
		torn = append(torn, i+1)
		lines[i] = nil
		// In older files the next exchange follows in the same line.
		if at := bytes.LastIndex(line, opening); at > 0 && json.Valid(line[at:]) {
			lines[i] = line[at:]
		}
	}
	if torn != nil {
		text = bytes.Join(lines, []byte("\n"))
	}
	exchanges, err = Read(text)
	return exchanges, torn, err
}

func beginsAsRecorded(line []byte) bool {
	if at := bytes.Index(line, opening); at >= 0 {
		line = line[:at]
	}
	return bytes.HasPrefix(opening, line)
}
