//go:build e2e

package e2e_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// freshClone copies what a clone would hold once the working tree is committed: nothing that git ignores.
func freshClone(t *testing.T) string {
	t.Helper()
	clone := t.TempDir()
	list := rig.Command(t, "git", "-C", rig.Root(), "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(strings.TrimSuffix(rig.MustRun(t, list), "\x00"), "\x00") {
		content, err := os.ReadFile(filepath.Join(rig.Root(), name))
		if errors.Is(err, fs.ErrNotExist) {
			continue // deleted, and not yet committed
		}
		path := filepath.Join(clone, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	return clone
}

// shellCommand matches a curl command with its continuation lines.
var shellCommand = regexp.MustCompile(`(?m)^\s*curl (?:.*\\\n)*.*\n`)

func TestInstalledDemoWorksWithoutTheClone(t *testing.T) {
	t.Run("full", func(t *testing.T) { tryDemo(t, install(t)) })
	t.Run("slim", func(t *testing.T) {
		binary := install(t, "-tags=slim", "-ldflags=-s -w")
		tryDemo(t, binary)
		info, err := os.Stat(binary)
		if err != nil {
			t.Fatal(err)
		}
		if info.Size() > 20e6 {
			t.Errorf("the slim build has %d bytes stripped, which is more than 20 MB", info.Size())
		}
	})
}

// install runs go install in a clone, which it then removes, and returns the binary.
func install(t *testing.T, flags ...string) string {
	t.Helper()
	clone, bin := freshClone(t), t.TempDir()
	command := rig.Command(t, "go", slices.Concat([]string{"install"}, flags, []string{"."})...)
	command.Dir, command.Env = clone, append(command.Env, "GOBIN="+bin)
	rig.MustRun(t, command)
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(bin, "toolhoist")
}

func tryDemo(t *testing.T, binary string) {
	t.Helper()
	addr := rig.FreeAddr(t)
	serve := rig.Command(t, binary, "serve", "--demo", "--listen", addr)
	serve.Dir = t.TempDir()
	demo := rig.Start(t, serve, addr, "/healthz")
	var curls []string
	rig.Eventually(t, "the demo to print two curl commands", func() bool {
		curls = shellCommand.FindAllString(demo.Log(t), -1)
		return len(curls) == 2
	})

	leaked := rig.MustRun(t, rig.Command(t, "sh", "-c", curls[0]))
	fixed := rig.MustRun(t, rig.Command(t, "sh", "-c", curls[1]))
	if !strings.Contains(leaked, "<tool_call>") || strings.Contains(leaked, `"tool_calls"`) {
		t.Errorf("the first command should show a leak:\n%s\n%s", curls[0], leaked)
	}
	if strings.Contains(fixed, "<tool_call>") || !strings.Contains(fixed, `"tool_calls"`) {
		t.Errorf("the second command should show a structured call:\n%s\n%s", curls[1], fixed)
	}

	bothWays(t, func(t *testing.T, streamed bool) {
		a := newAgent(demo.URL, streamed)
		a.request.Model = "demo"
		a.expect(t, callingAfter("One moment."))
	})
}
