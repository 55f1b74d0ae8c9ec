package settings

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// Word is one of a few choices.
type Word string

// UnmarshalYAML takes any letter case, and takes off for the word, not for a boolean.
func (w *Word) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return errors.New("a single word is needed here")
	}
	*w = Word(strings.ToLower(strings.TrimSpace(node.Value)))
	return nil
}

// Duration is written with its unit in flags, YAML and JSON alike.
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText writes such as 400ms.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads 400ms, and also "400 MS".
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil {
		return fmt.Errorf("%q is not a duration: give its unit, as in 400ms or 2s", text)
	}
	*d = Duration(parsed)
	return nil
}

// UnmarshalYAML keeps a bare 400 from being read as nanoseconds.
func (d *Duration) UnmarshalYAML(node *yaml.Node) error { return d.UnmarshalText([]byte(node.Value)) }
