package record

import (
	"errors"
	"os"
	"sync"
)

// File is a recording that only its owner can read. Each Write must be whole lines. It is safe for concurrent use.
type File struct {
	path string

	mu   sync.Mutex
	file *os.File
	torn bool // the last line has no end, as after a write to a full disk
}

// Open opens a file for appending, and creates it if need be.
func Open(path string) (*File, error) {
	f := &File{path: path}
	if err := f.Reopen(); err != nil {
		return nil, err
	}
	return f, nil
}

// Reopen goes on in whichever file has the name now, as after logrotate. If that fails, the old one stays in use.
func (f *File) Reopen() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	isRegular := err == nil && info.Mode().IsRegular()
	if isRegular && info.Mode().Perm()&0o077 != 0 {
		if err := file.Chmod(0o600); err != nil {
			return errors.Join(err, file.Close())
		}
	}
	if f.file != nil {
		_ = f.file.Close() // nothing is buffered
	}
	f.file, f.torn = file, isRegular && endsInsideALine(f.path, info.Size())
	return nil
}

func endsInsideALine(path string, size int64) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var last [1]byte
	_, err = file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}

// Write begins on a new line after a write that failed half way, so that only that one's line is lost.
func (f *File) Write(lines []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.torn {
		if _, err := f.file.WriteString("\n"); err != nil {
			return 0, err
		}
	}
	n, err := f.file.Write(lines)
	f.torn = n > 0 && lines[n-1] != '\n'
	return n, err
}

// Close closes the file.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.file.Close()
}
