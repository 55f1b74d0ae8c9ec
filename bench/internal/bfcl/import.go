package bfcl

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/userfile"
)

const answersFolder = "possible_answer"

// fileName matches the files of any release, and captures the category.
var fileName = regexp.MustCompile(`^BFCL_v\d+_(\w+)\.json$`)

// Holds reports whether a path is for Import: BFCL's wheel, a folder, or one of its files under any name.
func Holds(name string) bool {
	if isTree(name) || fileName.MatchString(filepath.Base(name)) {
		return true
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false // whoever reads it next reports the error, and finds a pipe still full
	}
	file, err := userfile.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	const firstTask = 1 << 20 // bytes, at most; the file may be a recording of any size
	text, _ := io.ReadAll(io.LimitReader(file, firstTask))
	return slices.ContainsFunc(gjson.GetManyBytes(text, "question", "ground_truth", "0.question"), gjson.Result.IsArray)
}

func isArchive(name string) bool {
	return slices.Contains([]string{".whl", ".zip"}, strings.ToLower(filepath.Ext(name)))
}

func isTree(name string) bool {
	info, err := os.Stat(name)
	return err == nil && (info.IsDir() || isArchive(name))
}

// Choice says which tasks to import.
type Choice struct {
	Categories []string // all that are found, if empty
	Sample     int      // from each category; all, if zero
	Seed       int64
}

// collection holds the lines of BFCL's files.
type collection struct {
	ids                []string // of the questions, in their order
	questions, answers map[string]string
}

// Import returns the text of a suite.
func Import(paths []string, choice Choice) ([]byte, error) {
	c := collection{questions: map[string]string{}, answers: map[string]string{}}
	for _, name := range paths {
		if err := c.addPath(name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	ids, err := c.choose(choice)
	if err != nil {
		return nil, err
	}
	file := suiteFile{Header: defaults, Kind: "bfcl"}
	for _, id := range ids {
		line := c.questions[id]
		if expectationOf(categoryOf(id)) == theseCalls {
			if c.answers[id] == "" {
				return nil, fmt.Errorf("%s has no answer: keep BFCL's folder %s beside its file, or import the answers too", id,
					answersFolder)
			}
			line, _ = sjson.SetRaw(line, "ground_truth", c.answers[id]) // the line is an object
		}
		file.Tasks = append(file.Tasks, yaml.Node{Kind: yaml.ScalarNode, Style: yaml.LiteralStyle, Value: line})
	}
	text, err := yaml.Marshal(file)
	credit := "# Tasks of the Berkeley Function Calling Leaderboard (Apache-2.0)"
	if choice.Sample > 0 {
		credit += fmt.Sprintf(": up to %d of each category, drawn with the seed %d", choice.Sample, choice.Seed)
	}
	return append([]byte(credit+".\n"), text...), err
}

func (c *collection) addPath(name string) error {
	switch {
	case isArchive(name):
		archive, err := zip.OpenReader(name)
		if err != nil {
			return err
		}
		defer archive.Close()
		return c.addTree(archive)
	case isTree(name):
		return c.addTree(os.DirFS(name))
	}
	folder, base := os.DirFS(filepath.Dir(name)), filepath.Base(name)
	if err := c.addFile(folder, base); err != nil {
		return err
	}
	if err := c.addFile(folder, path.Join(answersFolder, base)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (c *collection) addTree(tree fs.FS) error {
	found := false
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		match := fileName.FindStringSubmatch(entry.Name())
		if match == nil || !slices.Contains(categories, match[1]) {
			return nil
		}
		found = true
		if err := c.addFile(tree, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	if err == nil && !found {
		return errors.New("it holds none of BFCL's files, such as BFCL_v4_simple_python.json; name any other files one by one")
	}
	return err
}

// addFile passes over the tasks of other categories, so that BFCL_v4_*.json can be given.
func (c *collection) addFile(tree fs.FS, name string) error {
	match := fileName.FindStringSubmatch(path.Base(name))
	data, err := fs.ReadFile(tree, name)
	if err == nil {
		data, err = userfile.Text(data)
	}
	if err != nil || match != nil && !slices.Contains(categories, match[1]) {
		return err
	}
	for i, line := range strings.Split(string(data), "\n") {
		line = strings.TrimSpace(line)
		id, truth := gjson.Get(line, "id").Str, gjson.Get(line, "ground_truth")
		switch {
		case line == "":
		case !gjson.Valid(line) || id == "":
			return fmt.Errorf("line %d is not one of BFCL's tasks, a whole JSON object with an id", i+1)
		case !gjson.Get(line, "question").Exists() && !truth.Exists():
			return fmt.Errorf("line %d has neither a question nor a ground_truth", i+1)
		case gjson.Get(line, "question").Exists() && c.questions[id] == "":
			c.ids, c.questions[id] = append(c.ids, id), line
		}
		if truth.Exists() {
			c.answers[id] = truth.Raw
		}
	}
	return nil
}

// choose draws by a hash of the seed and the id, so that a larger sample holds every smaller one, in every release of Go.
func (c *collection) choose(choice Choice) (chosen []string, err error) {
	byCategory := map[string][]string{}
	for _, id := range c.ids {
		byCategory[categoryOf(id)] = append(byCategory[categoryOf(id)], id)
	}
	found := slices.DeleteFunc(slices.Clone(categories), func(name string) bool { return byCategory[name] == nil })
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no question of a single-turn category, which are %s", strings.Join(categories, ", "))
	}
	wanted := map[string]bool{}
	for _, name := range choice.Categories {
		name = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(found, name) {
			return nil, fmt.Errorf("there is no single-turn category %q; there are %s", name, strings.Join(found, ", "))
		}
		wanted[name] = true
	}
	lot := func(id string) string {
		return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %s", choice.Seed, id)))
	}
	for _, category := range found {
		ids := byCategory[category]
		if choice.Sample > 0 && choice.Sample < len(ids) {
			lots := make([]string, len(ids))
			for i, id := range ids {
				lots[i] = lot(id)
			}
			slices.Sort(lots)
			ids = slices.DeleteFunc(ids, func(id string) bool { return lot(id) >= lots[choice.Sample] })
		}
		if len(wanted) == 0 || wanted[category] {
			chosen = append(chosen, ids...)
		}
	}
	return chosen, nil
}
