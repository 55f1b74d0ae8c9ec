// Package links_test checks the links in the project's Markdown files.
package links_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

func TestEveryRelativeLinkResolves(t *testing.T) {
	for _, broken := range brokenLinks(t, os.DirFS("../..")) {
		t.Error(broken)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"README.md": {Data: []byte("[a](docs/a.md#the-tool_choice-field) [b](docs/a.md#limits-1) [c](docs)\n" +
			"[d](https://example.com/x) `[code](nowhere.md)` [e](docs/a.md#limits-2) ![f](gone.png)\n")},
		"docs/a.md": {Data: []byte("# The `tool_choice` field\n## Limits\n## Limits\n" +
			"```sh\n# comment\n```\n[g](#comment) [h](../README.md) [i](#limits)\n")},
	}
	want := []string{
		"README.md: docs/a.md#limits-2: no such heading",
		"README.md: gone.png: no such file",
		"docs/a.md: #comment: no such heading",
	}
	if diff := cmp.Diff(want, brokenLinks(t, files)); diff != "" {
		t.Error(diff)
	}
}

// brokenLinks describes each link of the Markdown files at the top and under docs that leads to no file or heading.
func brokenLinks(t *testing.T, files fs.FS) (broken []string) {
	for _, name := range pages(t, files) {
		for _, link := range readPage(t, files, name).links {
			target, err := url.Parse(link)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if target.IsAbs() {
				continue
			}
			file := name
			if target.Path != "" {
				file = path.Join(path.Dir(name), target.Path)
			}
			if _, err := fs.Stat(files, file); err != nil {
				broken = append(broken, fmt.Sprintf("%s: %s: no such file", name, link))
			} else if target.Fragment != "" && !slices.Contains(readPage(t, files, file).anchors, target.Fragment) {
				broken = append(broken, fmt.Sprintf("%s: %s: no such heading", name, link))
			}
		}
	}
	return broken
}

func pages(t *testing.T, files fs.FS) []string {
	names, err := fs.Glob(files, "*.md")
	if err != nil {
		t.Fatal(err)
	}
	err = fs.WalkDir(files, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

type page struct {
	links   []string // of text and of images, as written
	anchors []string // of its headings, as GitHub makes them
}

func readPage(t *testing.T, files fs.FS, name string) (p page) {
	source, err := fs.ReadFile(files, name)
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]int{}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			anchor := anchorOf(string(node.Lines().Value(source)))
			earlier := seen[anchor]
			seen[anchor]++
			if earlier > 0 {
				anchor = fmt.Sprintf("%s-%d", anchor, earlier)
			}
			p.anchors = append(p.anchors, anchor)
		}
		return ast.WalkContinue, nil
	})
	return p
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchorOf turns the heading "What `tune` tries" into what-tune-tries.
func anchorOf(heading string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
