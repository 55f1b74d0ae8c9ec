package tuning

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/proxy"
)

func TestAFileOfExamplesIsFoundFromAnyFolder(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	entry := modelEntry("http://a/v1", "m", proxy.Backend{Retries: 1, Examples: "turns.yaml"})
	got, err := configText(mapping{{key: "small", value: entry, comment: "Mind the port."}})
	want := "models:\n  # Mind the port.\n  small:\n    backend: http://a/v1\n    model: m\n" +
		"    examples: " + filepath.Join(folder, "turns.yaml") + "\n"
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
