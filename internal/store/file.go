package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// file is a bbolt database. Beside these two buckets it has one for each part. A record's key is OWNER:ID in each.
type file struct{ db *bbolt.DB }

var (
	formatBucket = []byte("toolhoist") // "version" is the format's
	indexBucket  = []byte("index")     // of savedEntry, as JSON
	versionKey   = []byte("version")
)

type savedEntry struct {
	Parent string    `json:"parent,omitempty"`
	Size   int64     `json:"size"`
	Used   time.Time `json:"used"`
}

// lockTimeout lets a process that is ending give up the file.
const lockTimeout = time.Second

func (k key) bytes() []byte { return []byte(k.owner + ":" + k.id) }

func checkFolder(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: name a file in it", path)
	}
	_, err := os.Stat(filepath.Dir(path))
	return err
}

func openFile(path string, limits Limits) (Store, error) {
	if err := checkFolder(path); err != nil {
		return nil, err
	}
	f := &file{}
	s := newLocal(limits, f)
	err := unlessDamaged(func() (err error) {
		if f.db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockTimeout}); err != nil {
			return err
		}
		return f.db.Update(func(tx *bbolt.Tx) error { return load(tx, s) })
	})
	if err == nil {
		s.expire()
		return s, nil
	}
	if f.db != nil {
		f.close()
	}
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("another process has %s open: replicas share a store through redis://", path)
	}
	return nil, fmt.Errorf("%s: %w", path, err)
}

// unlessDamaged turns into an error the panic or the fault with which bbolt meets a file that is cut short or overwritten.
func unlessDamaged(run func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged: %v", cause)
		}
	}()
	return run()
}

// load fills the index from the file, or sets up an empty file.
func load(tx *bbolt.Tx, s *local) error {
	if first, _ := tx.Cursor().First(); first == nil {
		return setUp(tx)
	}
	format := tx.Bucket(formatBucket)
	if format == nil {
		return errors.New("it is another program's database")
	}
	if found := string(format.Get(versionKey)); found != strconv.Itoa(version) {
		return otherFormat(found)
	}
	var entries []*entry
	err := tx.Bucket(indexBucket).ForEach(func(name, value []byte) error {
		var saved savedEntry
		owner, id, _ := strings.Cut(string(name), ":")
		err := json.Unmarshal(value, &saved)
		entries = append(entries, &entry{key: key{owner, id}, parent: saved.Parent, size: saved.Size, used: saved.Used})
		return err
	})
	if err != nil {
		return fmt.Errorf("the file is damaged: %w", err)
	}
	for _, e := range entries {
		s.add(e)
	}
	restoreOrder(s, entries)
	return nil
}

// restoreOrder gives each entry the time at which it or one that continues it was last used, and orders them as use does.
func restoreOrder(s *local, entries []*entry) {
	slices.SortFunc(entries, func(a, b *entry) int { return b.used.Compare(a.used) })
	placed := map[*entry]bool{}
	for _, e := range entries {
		var chain []*entry
		for at := e; at != nil && !placed[at]; at = s.parentOf(at) {
			placed[at], at.used, chain = true, e.used, append(chain, at)
		}
		for _, at := range slices.Backward(chain) {
			s.order.MoveToBack(at.place)
		}
	}
}

func setUp(tx *bbolt.Tx) error {
	for _, name := range [][]byte{formatBucket, indexBucket, []byte(Input), []byte(Output), []byte(Summary)} {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	return tx.Bucket(formatBucket).Put(versionKey, []byte(strconv.Itoa(version)))
}

// read gives the records that have no parts the wanted ones. It leaves out those that have gone from the file meanwhile.
func (f *file) read(owner string, records map[string]Record, wanted []Part) error {
	return unlessDamaged(func() error {
		tx, err := f.db.Begin(false)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // which is how a reading ends
		for id, r := range records {
			if r.Parts != nil {
				continue
			}
			name := key{owner, id}.bytes()
			if tx.Bucket(indexBucket).Get(name) == nil {
				delete(records, id)
				continue
			}
			r.Parts = make(map[Part][]byte, len(wanted))
			for _, part := range wanted {
				r.Parts[part] = bytes.Clone(tx.Bucket([]byte(part)).Get(name))
			}
			records[id] = r
		}
		return nil
	})
}

// write makes all the changes or none, and returns once they are on the disk.
func (f *file) write(kept []entry, gone []key) error {
	update := func(tx *bbolt.Tx) (err error) {
		index := tx.Bucket(indexBucket)
		for _, k := range gone {
			err = errors.Join(err, index.Delete(k.bytes()))
			for _, part := range allParts {
				err = errors.Join(err, tx.Bucket([]byte(part)).Delete(k.bytes()))
			}
		}
		for _, e := range kept {
			saved, _ := json.Marshal(savedEntry{e.parent, e.size, e.used.UTC()}) // of a string, a number and the clock's time
			err = errors.Join(err, index.Put(e.bytes(), saved))
			for part, content := range e.parts {
				err = errors.Join(err, tx.Bucket([]byte(part)).Put(e.bytes(), content))
			}
		}
		return err
	}
	return unlessDamaged(func() error { return f.db.Update(update) })
}

func (f *file) close() { _ = f.db.Close() } // every write has been synced
