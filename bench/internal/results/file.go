package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/userfile"
)

// Read loads a file for Parse.
func Read(path string) (*Results, error) {
	text, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	r, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Parse reads results, or EdgeVox's published JSON, which it gives without a suite's source and without grades.
func Parse(text []byte) (*Results, error) {
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
		}
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	version := gjson.GetBytes(text, "version")
	switch {
	case !version.Exists() && gjson.GetBytes(text, "models.0.slug").Exists():
		return parsePublished(text)
	case version.Type != gjson.Number || !gjson.GetBytes(text, "suite.source").Exists():
		return nil, errors.New("it is neither a results.json of toolhoist bench nor EdgeVox's published JSON")
	case version.Int() != Version:
		return nil, fmt.Errorf("it is in version %s of the format, and this toolhoist reads version %d", version, Version)
	}
	var r Results
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, err
	}
	for _, run := range r.Models {
		if run == nil {
			return nil, errors.New("one of its models is null")
		}
		run.moveFollowUpsFirst()
	}
	return &r, nil
}

// Write writes the results as indented JSON.
func (r *Results) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(r)
}

// Save replaces the file in one step, so that a crash leaves the last whole version.
func (r *Results) Save(path string) error {
	draft := path + ".tmp"
	file, err := os.Create(draft)
	if err != nil {
		return err
	}
	if err := errors.Join(r.Write(file), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, path)
}
