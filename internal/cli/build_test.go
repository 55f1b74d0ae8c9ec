package cli

import (
	"os/exec"
	"strings"
	"testing"
)

func TestOnlyTheFullBuildCompilesTheSDK(t *testing.T) {
	for tags, want := range map[string]bool{"": true, "slim": false} {
		packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-tags="+tags, "../..").CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, packages)
		}
		if strings.Contains(string(packages), "github.com/openai/openai-go") != want {
			t.Errorf("with the tags %q, want openai-go compiled: %v; the packages are:\n%s", tags, want, packages)
		}
	}
}
