package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/record"
)

// peek returns the start of r, and a reader that still has all of it.
func peek(r io.Reader) ([]byte, io.Reader) {
	const size = 64 << 10
	buffered := bufio.NewReaderSize(r, size)
	head, _ := buffered.Peek(size) // a short file is no fault, and any other error comes again
	return bytes.TrimSpace(head), buffered
}

// isRecording reads no further than the first exchange.
func isRecording(r io.Reader) bool {
	head, r := peek(r)
	if record.IsRecording(head) {
		return true
	}
	for value, err := range jsonValues(r) {
		return err == nil && gjson.GetBytes(value, "reply").Type == gjson.String && gjson.GetBytes(value, "id").Exists()
	}
	return false
}

// jsonValues yields the values that follow each other in r, or the items if they are in a list. An error ends it.
func jsonValues(r io.Reader) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		head, r := peek(r)
		decoder, inList := json.NewDecoder(r), bytes.HasPrefix(head, []byte("["))
		var err error
		for err == nil && decoder.More() {
			if inList {
				_, err = decoder.Token()
			}
			for err == nil && decoder.More() {
				var value json.RawMessage
				if err = decoder.Decode(&value); err == nil && !yield(value, nil) {
					return
				}
			}
			if err == nil && inList {
				_, err = decoder.Token()
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// exchanges reads a recording one exchange at a time: as serve writes it, or as jq leaves it, indented or in a list.
func exchanges(r io.Reader, torn func(line int)) iter.Seq2[record.Exchange, error] {
	head, r := peek(r)
	first, _, _ := bytes.Cut(head, []byte("\n"))
	if record.IsRecording(head) || bytes.HasPrefix(first, []byte("{")) && json.Valid(first) {
		return record.Scan(r, torn)
	}
	return func(yield func(record.Exchange, error) bool) {
		number := 0
		for value, err := range jsonValues(r) {
			number++
			if err != nil {
				yield(record.Exchange{}, fmt.Errorf("exchange %d is not JSON: %w", number, err))
				return
			}
			x, err := record.Decode([]byte(gjson.GetBytes(value, "@ugly").Raw))
			if err != nil {
				err = fmt.Errorf("exchange %d %w", number, err)
			}
			if !yield(x, err) || err != nil {
				return
			}
		}
	}
}

// requests keeps each request's first attempt, which is as the client made it, with the outcome of its last.
func requests(attempts iter.Seq2[record.Exchange, error]) iter.Seq2[*record.Exchange, error] {
	return func(yield func(*record.Exchange, error) bool) {
		var first *record.Exchange
		for x, err := range attempts {
			switch {
			case err != nil:
				yield(nil, err)
				return
			case first != nil && x.Attempt > 1 && first.RequestID == x.RequestID:
				first.Delivered, first.Want = x.Delivered, cmp.Or(x.Want, first.Want)
			case first != nil && !yield(first, nil):
				return
			default:
				first = &x
			}
		}
		if first != nil {
			yield(first, nil)
		}
	}
}
