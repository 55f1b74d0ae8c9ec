// Package store keeps the responses of conversations: in memory, in a file, or in Valkey or Redis.
//
// A record may continue another, and the two then share what came before. To use a record is to use all those before it,
// which count as used later. What was used longest ago goes first, so a conversation is lost from its end, and no record
// outlives one that it needs unless that was deleted.
package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// version is that of the format, in a file and on a server. It covers what the parts hold.
const version = 1

// Store is safe for concurrent use. An error other than ErrTooLarge and ErrNoParent means that it is out of order. No
// error holds a password.
type Store interface {
	// Put returns once the record would survive the end of this process, if the store does. The store takes over its parts.
	Put(owner string, r Record) error
	// Get uses and returns, by their ids, the records that a query finds. Their parts must not be changed.
	Get(owner string, q Query) (map[string]Record, error)
	// Delete removes one record, and reports whether it was there.
	Delete(owner, id string) (bool, error)
	// Check finds out whether the store is in order.
	Check() error
	// Size is the number of bytes that count towards the limit. A server's is as it was last heard.
	Size() int64
	// String says where the store is.
	String() string
	// Close must be the last call.
	Close() error
}

// Record is one response. Only its owner can find it.
type Record struct {
	ID     string
	Parent string // the id of the record that it continues, if any
	Parts  map[Part][]byte
}

// Part names a piece of a record that can be fetched without the others.
type Part string

// The parts of a record.
const (
	Input   Part = "input"
	Output  Part = "output"
	Summary Part = "summary"
)

var allParts = []Part{Input, Output, Summary}

// Query asks for some parts of some records.
type Query struct {
	IDs   []string
	Parts []Part
	// Earlier also asks for the records that these continue, as far back as they are kept.
	Earlier bool
}

// Limits bound a store.
type Limits struct {
	Bytes    int64
	Lifetime time.Duration // from a record's last use
}

// The reasons for which a store that is in order refuses a record.
var (
	ErrTooLarge = errors.New("the conversation is larger than the whole store")
	ErrNoParent = errors.New("an earlier part of the conversation is not in the store")
)

// overhead is about what a record takes beside its parts.
const overhead = 512

func (r *Record) size() int64 {
	size := overhead
	for _, part := range r.Parts {
		size += len(part)
	}
	return int64(size)
}

// Open opens the store at an address: "memory" or none, the path of a file, or a URL such as redis://HOST:PORT. It does
// not connect to a server, which may be down.
func Open(address string, limits Limits) (Store, error) {
	switch {
	case IsMemory(address):
		return NewMemory(limits), nil
	case isURL(address):
		return openServer(address, limits)
	}
	return openFile(address, limits)
}

// IsMemory reports whether an address names the process's own memory.
func IsMemory(address string) bool { return address == "" || address == "memory" }

// Validate finds a mistake in an address without opening the store, which another process may have.
func Validate(address string) (err error) {
	switch {
	case IsMemory(address):
	case isURL(address):
		_, err = parseURL(address)
	default:
		err = checkFolder(address)
	}
	return err
}

// isURL takes any colon for a URL's, so that "localhost:6379" or "redis:/:secret@host" does not become the name of a file.
func isURL(address string) bool {
	return strings.Contains(address[len(filepath.VolumeName(address)):], ":")
}

func otherFormat(found string) error {
	return fmt.Errorf("it has format version %.20s, and this toolhoist reads version %d", found, version)
}
