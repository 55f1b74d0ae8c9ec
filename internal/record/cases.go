package record

import (
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/tidwall/gjson"
)

// Cases reads cases/*.jsonl and gives each case its tools in full, from cases/tools.json where it only names them.
func Cases(files fs.FS) ([]Exchange, error) {
	catalogue, err := fs.ReadFile(files, "cases/tools.json")
	if err != nil {
		return nil, err
	}
	var all []json.RawMessage
	byName := map[string]json.RawMessage{}
	for _, tool := range gjson.ParseBytes(catalogue).Array() {
		all = append(all, json.RawMessage(tool.Raw))
		byName[tool.Get("function.name").Str] = json.RawMessage(tool.Raw)
	}
	paths, err := fs.Glob(files, "cases/*.jsonl")
	if err != nil {
		return nil, err
	}
	var cases []Exchange
	for _, path := range paths {
		text, err := fs.ReadFile(files, path)
		if err != nil {
			return nil, err
		}
		found, err := Read(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		cases = append(cases, found...)
	}
	for i, c := range cases {
		if c.Tools == nil {
			cases[i].Tools = all
		}
		for j, tool := range c.Tools {
			if name := gjson.ParseBytes(tool); name.Type == gjson.String {
				c.Tools[j] = byName[name.Str]
				if c.Tools[j] == nil {
					return nil, fmt.Errorf("case %s names the tool %s, which tools.json lacks", c.ID, name.Raw)
				}
			}
		}
	}
	return cases, nil
}
