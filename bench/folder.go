package bench

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/toolhoist/toolhoist/bench/internal/report"
	"github.com/toolhoist/toolhoist/bench/internal/results"
)

const resultsFile = "results.json"

// folder is where results and reports are kept.
type folder struct {
	path     string
	results  *results.Results
	gates    gates // judged at every save, so that even a run that is killed keeps what it was held to
	nextSave time.Time
}

// openFolder saves the results at once, so that a folder that cannot be written stops the run before it begins.
// Unless they continue those in the folder, the earlier ones are kept under a numbered name.
func openFolder(path string, continues bool, r *results.Results, g gates, log io.Writer) (f *folder, err error) {
	if path == "" {
		path, err = os.MkdirTemp("", "toolhoist-bench-")
	} else {
		err = os.MkdirAll(path, 0o777)
	}
	if err == nil && !continues {
		err = keepEarlier(path, log)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the folder for the results: %w", err)
	}
	f = &folder{path: path, results: r, gates: g}
	return f, f.save()
}

func keepEarlier(folder string, log io.Writer) error {
	exists := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	current := filepath.Join(folder, resultsFile)
	for n := 1; exists(current); n++ {
		kept := filepath.Join(folder, fmt.Sprintf("results.%d.json", n))
		if !exists(kept) {
			fmt.Fprintf(log, "Keeping the earlier results as %s.\n", kept)
			return os.Rename(current, kept)
		}
	}
	return nil
}

// checkpoint saves after every trial, unless trials come so fast that saving would take a tenth of the time.
func (f *folder) checkpoint() error {
	if time.Now().Before(f.nextSave) {
		return nil
	}
	return f.save()
}

func (f *folder) save() error {
	start := time.Now()
	f.gates.judge(f.results)
	if err := f.results.Save(filepath.Join(f.path, resultsFile)); err != nil {
		return fmt.Errorf("cannot save the results: %w", err)
	}
	f.nextSave = time.Now().Add(9 * time.Since(start))
	return nil
}

// finish saves the results and writes the reports.
func (f *folder) finish(log io.Writer) error {
	write := func(name string, render func(io.Writer, *results.Results) error) error {
		var text bytes.Buffer
		if err := render(&text, f.results); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(f.path, name), text.Bytes(), 0o666)
	}
	err := errors.Join(f.save(), write("report.md", report.Markdown), write("report.html", report.HTML))
	if err == nil {
		fmt.Fprintf(log, "Wrote %s, report.md and report.html in %s\n", resultsFile, f.path)
	}
	return err
}
