package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// patch applies a unified diff to all of its files or to none.
func (p *Project) patch(diff string) (string, error) {
	if !strings.HasSuffix(diff, "\n") {
		diff += "\n"
	}
	files, _, err := gitdiff.Parse(strings.NewReader(diff))
	if err == nil && len(files) == 0 {
		err = errors.New("a unified diff begins with the lines --- a/PATH, +++ b/PATH and @@ -1,2 +1,2 @@")
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrPatch, err)
	}
	draft := p.Clone()
	var names []string
	for _, file := range files {
		name, err := draft.patchFile(file)
		if err != nil {
			return "", fmt.Errorf("%w: %w", ErrPatch, err)
		}
		names = append(names, name)
	}
	p.files = draft.files
	return "patched " + strings.Join(names, ", "), nil
}

func (p *Project) patchFile(file *gitdiff.File) (string, error) {
	if file.IsBinary || file.IsRename || file.IsCopy {
		return "", errors.New("binary patches, renames and copies are not supported")
	}
	name, err := Resolve(p.withoutSide(cmp.Or(file.NewName, file.OldName)))
	if err != nil {
		return "", err
	}
	text, err := p.Read(name)
	switch {
	case file.IsNew && err == nil:
		return "", fmt.Errorf("%s exists already", name)
	case !file.IsNew && err != nil:
		return "", err
	}
	lines := slices.Collect(strings.Lines(text))
	for _, hunk := range file.TextFragments {
		if err := locate(hunk, lines); err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
	}
	var patched strings.Builder
	if err := gitdiff.Apply(&patched, strings.NewReader(text), file); err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if file.IsDelete {
		delete(p.files, name)
		return name, nil
	}
	return name, p.write(name, patched.String())
}

// withoutSide drops the a/ or b/ of a header, which the library does only after a "diff --git" line.
func (p *Project) withoutSide(name string) string {
	side, rest, found := strings.Cut(name, "/")
	hasSide := found && (side == "a" || side == "b")
	_, exists := p.files[name] // a project may have a folder called a
	if hasSide && !exists {
		return rest
	}
	return name
}

// locate moves a hunk to the nearest place where its old lines stand, as patch and git apply do. The library takes
// line numbers at their word.
func locate(hunk *gitdiff.TextFragment, lines []string) error {
	var old []string
	for _, line := range hunk.Lines {
		if line.Old() {
			old = append(old, line.Line)
		}
	}
	if len(old) == 0 {
		// Such a hunk names the line after which it goes, and the library puts it before.
		if len(lines) > 0 {
			hunk.OldPosition = min(hunk.OldPosition, int64(len(lines))) + 1
		}
		return nil
	}
	distance := func(position int64) int64 { return max(position-hunk.OldPosition, hunk.OldPosition-position) }
	var best int64
	for start := 0; start+len(old) <= len(lines); start++ {
		position := int64(start + 1)
		nearer := best == 0 || distance(position) < distance(best)
		if nearer && slices.Equal(lines[start:start+len(old)], old) {
			best = position
		}
	}
	if best == 0 {
		return fmt.Errorf("the lines of the hunk at line %d are not in the file", hunk.OldPosition)
	}
	hunk.OldPosition = best
	return nil
}
