package record

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// File is a recording that only its owner can read. Each Write must be whole lines. It is safe for concurrent use, and if
// it is a pipe that nobody reads, only Write waits.
type File struct {
	path string
	file atomic.Pointer[os.File]

	writing sync.Mutex
	torn    bool // the last line has no end, as after a write to a full disk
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
	old, flags := f.file.Load(), os.O_WRONLY|os.O_CREATE|os.O_APPEND
	if named, err := os.Stat(f.path); err == nil && !named.Mode().IsRegular() {
		if current, err := old.Stat(); err == nil && os.SameFile(named, current) {
			return nil
		}
		if named.Mode()&fs.ModeNamedPipe != 0 {
			flags = os.O_RDWR // opening it only for writing would wait for a reader
		}
	}
	file, err := os.OpenFile(f.path, flags, 0o600)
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
	_ = old.SetWriteDeadline(time.Now()) // ends a write that waits on a pipe; other files have no deadlines
	f.writing.Lock()
	defer f.writing.Unlock()
	_ = old.Close() // nothing is buffered
	f.file.Store(file)
	f.torn = isRegular && endsInsideALine(f.path)
	return nil
}

func endsInsideALine(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if _, err := file.Seek(-1, io.SeekEnd); err != nil { // as when it is empty
		return false
	}
	var last [1]byte
	_, err = file.Read(last[:])
	return err == nil && last[0] != '\n'
}

// Write begins on a new line after a write that failed half way, so that only that one's line is lost.
func (f *File) Write(lines []byte) (int, error) {
	f.writing.Lock()
	defer f.writing.Unlock()
	file := f.file.Load()
	if f.torn {
		if _, err := file.WriteString("\n"); err != nil {
			return 0, err
		}
	}
	n, err := file.Write(lines)
	f.torn = n > 0 && lines[n-1] != '\n'
	return n, err
}

// Close closes the file, which ends a Write that is waiting.
func (f *File) Close() error { return f.file.Load().Close() }
