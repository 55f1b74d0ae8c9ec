//go:build e2e

package rig

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var buildDir string

// Main is the TestMain of a package that uses the rig. It removes the built binary afterwards.
func Main(m *testing.M) {
	m.Run()
	if err := os.RemoveAll(buildDir); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// Root returns the folder of the module under test.
func Root() string {
	// Tests run in their package's folder. The path of this file would not do, since -trimpath removes it.
	folder, _ := os.Getwd()
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			break
		}
	}
	return folder
}

var build = sync.OnceValues(func() (path string, err error) {
	if err := listSources(); err != nil {
		return "", err
	}
	if buildDir, err = os.MkdirTemp("", "toolhoist-e2e-"); err != nil {
		return "", err
	}
	path = filepath.Join(buildDir, "toolhoist")
	cmd := exec.CommandContext(context.Background(), "go", "build", "-o", path, ".")
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return path, nil
})

// listSources makes go test notice edits: its cache knows what this process reads, not what go build does.
func listSources() error {
	return filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return err
	})
}

// Binary returns the path of toolhoist, built once from the working tree.
func Binary(t *testing.T) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Toolhoist runs a command, such as diagnose, to its end.
func Toolhoist(t *testing.T, args ...string) Result {
	t.Helper()
	return Run(t, Command(t, Binary(t), args...))
}

// Proxy starts toolhoist serve in front of the backend at url.
func Proxy(t *testing.T, url string, flags ...string) *Server {
	t.Helper()
	return ProxyAt(t, FreeAddr(t), url, flags...)
}

// ProxyAt is Proxy on a given address.
func ProxyAt(t *testing.T, addr, url string, flags ...string) *Server {
	t.Helper()
	args := append([]string{"serve", "--listen", addr, "--backend", url}, flags...)
	return Start(t, Command(t, Binary(t), args...), addr, "/healthz")
}
