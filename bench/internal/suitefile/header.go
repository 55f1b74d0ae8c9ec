// Package suitefile holds what the files of all kinds of suite have in common.
package suitefile

import (
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// Version is that of the format. A file without one is read as this.
const Version = 1

// Header holds the keys that every suite has.
type Header struct {
	Version     int     `yaml:"version"`
	Name        string  `yaml:"name"`
	Temperature float64 `yaml:"temperature"`
	MaxTokens   int     `yaml:"max_tokens"`
}

// Suite checks the header, which was decoded from root, and returns a suite without tasks.
func (h Header) Suite(root *yaml.Node) (*task.Suite, error) {
	switch {
	case h.Version != Version:
		return nil, yamlfile.KeyErrorf(root, "version", "this toolhoist reads version %d of the format, not %d",
			Version, h.Version)
	case !(h.Temperature >= 0 && h.Temperature <= 2): // written so that .nan fails too
		return nil, yamlfile.KeyErrorf(root, "temperature", "temperature must be from 0 to 2")
	case h.MaxTokens < 1:
		return nil, yamlfile.KeyErrorf(root, "max_tokens", "max_tokens must be at least 1")
	}
	return &task.Suite{Name: h.Name, Temperature: h.Temperature, MaxTokens: h.MaxTokens}, nil
}
