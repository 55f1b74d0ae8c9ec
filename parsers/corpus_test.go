package parsers_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/parsers"
)

var corpus = flag.String("corpus", "testdata/prose", "a folder of text that holds no calls, for TestRealTextPassesUnchanged")

// TestRealTextPassesUnchanged gives each text file in a folder to the scanner as a reply, with tools offered.
func TestRealTextPassesUnchanged(t *testing.T) {
	files, size := 0, 0
	err := filepath.WalkDir(*corpus, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		text := string(data)
		if err != nil || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return err
		}
		files, size = files+1, size+len(text)
		if got := scan(offered(), text, parsers.Stopped, 61); got.Prose != text {
			at := 0
			for at < len(got.Prose) && got.Prose[at] == text[at] {
				at++
			}
			t.Errorf("%s differs at %q|%q; calls %v", path, text[max(0, at-30):at], text[at:min(len(text),
				at+50)], got.calls())
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("%d files, error %v", files, err)
	}
	t.Logf("%d files, %d MB", files, size/1e6)
}

// TestProsePassesUnchangedWhereverItIsCut takes each paragraph of the committed prose as a reply of its own, since the
// start of an answer is where a call needs the least proof.
func TestProsePassesUnchangedWhereverItIsCut(t *testing.T) {
	paths, err := filepath.Glob("testdata/prose/*")
	if err != nil || len(paths) == 0 {
		t.Fatalf("%d files, error %v", len(paths), err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for text := range strings.SplitSeq(string(data), "\n\n") {
			want := outcome{Prose: text}
			for _, got := range []outcome{
				parse(offered(), text, parsers.Stopped), scan(offered(), text, parsers.Stopped, 1),
				scan(offered(), text, parsers.Stopped, 3, 8), scan(offered(), text, parsers.Cut, 4),
			} {
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%s (-want +got):\n%s", path, diff)
				}
			}
		}
	}
}
