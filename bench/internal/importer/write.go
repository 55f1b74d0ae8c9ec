package importer

import (
	"bytes"
	"crypto/rand"

	"go.yaml.in/yaml/v4"
)

// A scenario takes fifty times as much memory as nodes as it does as text. So those of a recording, which may be many
// thousands, become text at once, and one node keeps their place in the surface.

// backlog is the text of scenarios that follow each other, and the value of the node that stands for them.
type backlog struct {
	placeholder string
	text        bytes.Buffer
}

func dump(node *yaml.Node) ([]byte, error) {
	return yaml.Dump(node, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
}

// flush turns the scenario that was added last into text.
func (s *surface) flush() error {
	last := len(s.scenarios.Content) - 1
	// Written as deep as in the suite, and before another key, it has the very lines that it would have there.
	alone := newMapping().set("scenarios", sequence(s.scenarios.Content[last])).setText("end", "end")
	written, err := dump(newMapping().set("surfaces", sequence(alone.Node)).Node)
	if err != nil {
		return err
	}
	s.scenarios.Content = s.scenarios.Content[:last]
	if s.backlog == nil {
		s.backlog = &backlog{placeholder: "x" + rand.Text()}
		s.scenarios.Content = append(s.scenarios.Content, text(s.backlog.placeholder))
	}
	_, written, _ = bytes.Cut(written, []byte("scenarios:\n"))
	s.backlog.text.Write(bytes.TrimSuffix(written, []byte("    end: end\n")))
	return nil
}

// write returns the suite's text.
func (s *suite) write() ([]byte, error) {
	for _, to := range s.surfaces {
		if to.backlog != nil { // a suite that was added to may have brackets, inside which lines cannot be put
			s.root.Style, s.root.list("surfaces").Style, to.node.Style, to.scenarios.Style = 0, 0, 0, 0
		}
	}
	written, err := dump(s.root.Node)
	for _, to := range s.surfaces {
		if to.backlog != nil {
			written = bytes.Replace(written, []byte("      - "+to.backlog.placeholder+"\n"), to.backlog.text.Bytes(), 1)
		}
	}
	return written, err
}
