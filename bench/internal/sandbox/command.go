package sandbox

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/sandbox/script"
)

const commandList = "The only commands are: test (runs all tests), test FILE, and run FILE (runs a .star script)."

// Run runs a command line. There is no shell. Tests that fail are output, not an error.
func (p *Project) Run(line string) (string, error) {
	words := strings.Fields(line)
	for i, word := range words {
		words[i] = strings.Trim(word, `"'`)
	}
	switch {
	case len(words) == 1 && words[0] == "test":
		return p.test(".")
	case len(words) == 2 && words[0] == "test":
		return p.test(words[1])
	case len(words) == 2 && words[0] == "run":
		return script.Run(p.Read, words[1], script.Default)
	}
	return "", fmt.Errorf("unknown command %q. %s", line, commandList)
}

// test runs one file of tests, or every test_*.star below a folder.
func (p *Project) test(target string) (string, error) {
	root, paths, err := p.find(target)
	if err != nil {
		return "", err
	}
	paths = slices.DeleteFunc(paths, func(name string) bool {
		isTest, _ := path.Match("test_*.star", path.Base(name))
		return !isTest && name != root
	})
	var report strings.Builder
	var passed, failed int
	for _, name := range paths {
		results, err := script.Test(p.Read, name, script.Default)
		for _, result := range results {
			if result.Err == nil {
				passed++
				continue
			}
			failed++
			fmt.Fprintf(&report, "FAIL %s: %v\n", result.Name, result.Err)
		}
		if err != nil {
			return report.String(), fmt.Errorf("%s: %w", name, err)
		}
	}
	if passed+failed == 0 {
		return "", fmt.Errorf("no tests in %s", root)
	}
	return fmt.Sprintf("%s%d passed, %d failed", report.String(), passed, failed), nil
}

// Check runs a script that is no part of the project, such as a task's hidden assertions, against its files.
func (p *Project) Check(source string) error {
	const name = "<check>"
	_, err := script.Run(func(path string) (string, error) {
		if path == name {
			return source, nil
		}
		return p.Read(path)
	}, name, script.Default)
	return err
}
