package upstream

import (
	"bytes"
	"io"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// shortLine is not worth counting.
const shortLine = 16 << 10

// metered counts the lines of a reply against the budget while they are read. An event is a line, and so is an unstreamed
// body.
func metered(body io.Reader, memory chat.Memory) io.Reader {
	if memory == nil {
		return body
	}
	return &lineMeter{source: body, memory: memory}
}

// lineMeter fails a read with the budget's error once a line is too long for it.
type lineMeter struct {
	source io.Reader
	memory chat.Memory
	line   int // bytes so far
}

func (m *lineMeter) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	m.line += n
	if m.line > shortLine {
		if err := m.memory.Buffer(m.line); err != nil {
			return 0, err
		}
	}
	if at := bytes.LastIndexByte(p[:n], '\n'); at >= 0 {
		m.line = n - at
	}
	return n, err
}
