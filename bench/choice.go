package bench

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// writeChoice saves what tune or --quorum found. Both maps hold texts by file name. Reports replace earlier ones; an
// editable file, such as a config, never does, and is not written if it is empty.
func writeChoice(folder string, reports, editable map[string]string, log io.Writer) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	files := maps.Clone(reports)
	for name, text := range editable {
		if err := keepEdited(folder, name, text, log); err != nil {
			return err
		}
		if text != "" {
			files[name] = text
		}
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(files[name]), 0o666); err != nil {
			return err
		}
	}
	last := len(names) - 1
	fmt.Fprintf(log, "Wrote %s and %s in %s\n", strings.Join(names[:last], ", "), names[last], folder)
	return nil
}

// keepEdited moves aside an earlier file that differs from the new one, since its user may have edited it.
func keepEdited(folder, name, text string, log io.Writer) error {
	path := filepath.Join(folder, name)
	if earlier, err := os.ReadFile(path); err != nil || string(earlier) == text {
		return nil
	}
	kept, err := os.CreateTemp(folder, stem(name)+".*"+filepath.Ext(name))
	if err != nil {
		return err
	}
	fmt.Fprintf(log, "Keeping the earlier %s as %s.\n", name, kept.Name())
	return errors.Join(kept.Close(), os.Rename(path, kept.Name()))
}
