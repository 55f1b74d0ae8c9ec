// Package importer makes a suite of scenarios from the files that users have: tool lists, tables and recordings.
package importer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/generate"
	"github.com/toolhoist/toolhoist/internal/ros"
	"github.com/toolhoist/toolhoist/internal/toollist"
	"github.com/toolhoist/toolhoist/internal/toolsource"
	"github.com/toolhoist/toolhoist/internal/userfile"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// Input is what a suite is made from.
type Input struct {
	// Sources has the tools. Its Paths may also be those of tables and recordings.
	toolsource.Sources
	Persona string // for those tools
	Base    []byte // a valid suite of scenarios to add to, if any
	// Generate adds scenarios, unless its Count is zero.
	Generate generate.Options
}

const header = `# A suite for toolhoist bench. Check it with --check, and run it with --suite FILE.
version: 1
scoring: strict # a task passes only if nothing in the reply is wrong
min_score: 100 # bench exits with 1 below this; --min-score or --baseline takes its place
`

// format is what kind of thing a file holds.
type format int

// The formats, in the order in which they are read: a table needs its tools.
const (
	toolList format = iota
	recording
	table
)

// file is one input, decoded to UTF-8.
type file struct {
	path   string
	text   []byte
	format format
	// A recording has no text. It is read from stream, and then closed.
	stream io.Reader
	io.Closer
}

// suite is the one that is being made.
type suite struct {
	root     mapping
	scoring  string
	surfaces []*surface
	listed   *surface // the one with the tools of the tool lists
	notes    []string
}

// Import returns the text of a suite, and what its user should know of how it was made.
func Import(ctx context.Context, in Input) (text []byte, notes []string, err error) {
	files := map[format][]file{}
	for _, path := range in.Paths {
		f, err := read(path)
		if err != nil {
			return nil, nil, err
		}
		files[f.format] = append(files[f.format], f)
	}
	s, err := open(in.Base)
	if err == nil {
		err = s.addTools(ctx, in, files[toolList])
	}
	if err != nil {
		return nil, nil, err
	}
	for _, f := range slices.Concat(files[recording], files[table]) {
		if f.format == recording {
			err = s.addRecording(ctx, f)
		} else {
			err = s.addTable(f)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", f.path, err)
		}
	}
	if in.Generate.Count > 0 {
		if err := s.addGenerated(ctx, in.Generate); err != nil {
			return nil, nil, err
		}
	}
	if s.listed != nil && len(s.listed.scenarios.Content) == 0 {
		s.listed.addOutline()
		s.note("There are only tools: fill in the scenarios, add --generate 40, or import a CSV with user, tool and arguments.")
	}
	text, err = s.write()
	return text, s.notes, err
}

func read(path string) (file, error) {
	if ros.Holds(path) {
		return file{path: path, format: toolList}, nil
	}
	source, err := userfile.Open(path)
	if err != nil {
		return file{}, err
	}
	var read bytes.Buffer // the file may be a pipe, which cannot be opened again
	if isRecording(io.TeeReader(source, &read)) {
		return file{path: path, format: recording, stream: io.MultiReader(&read, source), Closer: source}, nil
	}
	_, err = read.ReadFrom(source)
	if err := errors.Join(err, source.Close()); err != nil {
		return file{}, err
	}
	text := read.Bytes()
	f := file{path: path, text: text, format: table}
	extension := strings.ToLower(filepath.Ext(path))
	namedTable, namedJSON := extension == ".csv" || extension == ".tsv", strings.HasPrefix(extension, ".json")
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return f, fmt.Errorf("%s is empty", path)
	case slices.Contains([]string{".xlsx", ".xls", ".ods", ".numbers"}, extension):
		return f, fmt.Errorf("%s is a spreadsheet's own format: save it as CSV UTF-8", path)
	case extension == ".yaml" || extension == ".yml":
		return f, fmt.Errorf("%s: tool lists are JSON; to add to a suite, name it with --suite", path)
	case namedJSON || !namedTable && toollist.Resembles(text):
		f.format = toolList
	}
	return f, nil
}

func open(base []byte) (*suite, error) {
	if base == nil {
		base = []byte(header)
	}
	root, err := yamlfile.Parse(base)
	if err != nil {
		return nil, err
	}
	if json.Valid(base) {
		restyle(root)
	}
	if key, _ := yamlfile.Lookup(root, "kind"); key != nil {
		return nil, errors.New("--import adds only to a suite of scenarios")
	}
	_, scoring := yamlfile.Lookup(root, "scoring")
	s := &suite{root: mapping{root}, scoring: cmp.Or(scoring, text("")).Value}
	for _, node := range s.root.list("surfaces").Content {
		if _, err := s.openSurface(mapping{yamlfile.Resolve(node)}); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *suite) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}
