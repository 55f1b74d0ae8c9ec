//go:build unix

package record

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOnlyAWriteWaitsForAPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Open(path) // although it has no reader
	if err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = file.Write(make([]byte, 1<<20)) }()
	reader, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if _, err := io.ReadFull(reader, make([]byte, 1)); err != nil { // the write has begun, and the rest is never read
		t.Fatal(err)
	}
	if err := errors.Join(file.Reopen(), file.Close()); err != nil {
		t.Error(err)
	}
}
