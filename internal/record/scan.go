package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
)

// Scan is Salvage for a file of any size: it holds one line at a time, and tells torn of each that was cut short.
// An error ends it.
func Scan(r io.Reader, torn func(line int)) iter.Seq2[Exchange, error] {
	return func(yield func(Exchange, error) bool) {
		lines := bufio.NewReader(r)
		for number := 1; ; number++ {
			line, end := lines.ReadBytes('\n')
			if end != nil && !errors.Is(end, io.EOF) {
				yield(Exchange{}, end)
				return
			}
			for _, piece := range wholePieces(bytes.TrimSpace(line), func() { torn(number) }) {
				x, err := decodeLine(piece, number)
				if !yield(x, err) || err != nil {
					return
				}
			}
			if end != nil {
				return
			}
		}
	}
}

// wholePieces returns the exchanges of a line that were not cut short.
func wholePieces(line []byte, torn func()) (whole [][]byte) {
	switch {
	case len(line) == 0:
		return nil
	case json.Valid(line) || !beginsAsRecorded(line):
		return [][]byte{line}
	}
	pieces := splitExchanges(line)
	for at, piece := range pieces {
		if isTorn(piece, at == len(pieces)-1) {
			torn()
		} else {
			whole = append(whole, piece)
		}
	}
	return whole
}
