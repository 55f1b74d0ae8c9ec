//go:build unix

package bench

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestInitOnAFullDiskLeavesNoFile(t *testing.T) {
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "suite.yaml")
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1000, Max: usual.Max}); err != nil {
		t.Fatal(err)
	}
	failure := Init(path, "robot")
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(path); failure == nil || err == nil {
		t.Errorf("Init gave %v, and looking for its file %v", failure, err)
	}
}
