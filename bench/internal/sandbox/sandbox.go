// Package sandbox is a project held in memory, and the six tools with which a model works on it. Nothing in it opens a
// file, starts a process or reaches the network.
package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// The most that a project may hold.
const (
	maxFileSize = 32 << 10
	maxFiles    = 200
	maxPath     = 200
)

// Project is a set of text files, keyed by clean, relative paths with slashes. A folder exists while it holds a file.
type Project struct{ files map[string]string }

// New returns a project that holds a copy of files.
func New(files map[string]string) (*Project, error) {
	p := &Project{files: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := p.write(name, files[name]); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Clone returns a copy that changes independently.
func (p *Project) Clone() *Project { return &Project{files: maps.Clone(p.files)} }

// Paths returns the path of every file, sorted.
func (p *Project) Paths() []string { return slices.Sorted(maps.Keys(p.files)) }

// Read returns a file's text.
func (p *Project) Read(name string) (string, error) {
	name, err := Resolve(name)
	if err != nil {
		return "", err
	}
	if text, ok := p.files[name]; ok {
		return text, nil
	}
	if len(p.under(name)) > 0 {
		return "", fmt.Errorf("%s is a folder, not a file", name)
	}
	return "", fmt.Errorf("%s does not exist", name)
}

func (p *Project) write(name, text string) error {
	name, err := Resolve(name)
	if err != nil {
		return err
	}
	if len(text) > maxFileSize {
		return fmt.Errorf("%s would be larger than %d KiB", name, maxFileSize>>10)
	}
	if _, exists := p.files[name]; !exists {
		if len(p.files) >= maxFiles {
			return fmt.Errorf("the project may hold at most %d files", maxFiles)
		}
		if name == "." || len(p.under(name)) > 0 {
			return fmt.Errorf("%s is a folder, not a file", name)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, isFile := p.files[dir]; isFile {
				return fmt.Errorf("%s is a file, not a folder", dir)
			}
		}
	}
	p.files[name] = text
	return nil
}

// Resolve returns the clean form of a path inside the project. The root is ".", and may be written "" or "/".
func Resolve(name string) (string, error) {
	if len(name) > maxPath {
		return "", errors.New("the path is too long")
	}
	clean := path.Clean(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/"))
	first, _, _ := strings.Cut(clean, "/")
	if clean == "/" {
		return ".", nil
	}
	absolute := first == "" || first == "~" || strings.HasSuffix(first, ":") // /etc/a, ~/a or C:\a
	if absolute || first == ".." {
		return "", fmt.Errorf("%s is outside the project; give a relative path, such as docs/a.txt", name)
	}
	return clean, nil
}

// under returns the sorted paths of the files at or below a clean path.
func (p *Project) under(root string) []string {
	return slices.DeleteFunc(p.Paths(), func(name string) bool {
		return root != "." && name != root && !strings.HasPrefix(name, root+"/")
	})
}

// find is under for a path as a model wrote it, which must exist.
func (p *Project) find(name string) (root string, paths []string, err error) {
	root, err = Resolve(name)
	if err != nil {
		return "", nil, err
	}
	paths = p.under(root)
	if len(paths) == 0 && root != "." {
		return "", nil, fmt.Errorf("%s does not exist", root)
	}
	return root, paths, nil
}
