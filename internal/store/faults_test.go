package store_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/toolhoist/toolhoist/internal/store"
	"github.com/toolhoist/toolhoist/internal/store/storetest"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("the error is %v; want %q, and no password", err, want)
	}
}

func TestABadAddressIsRefusedUnquoted(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, address := range []string{
		"localhost:6379", "redis:/:s3cret@host", ":s3cret@host:6379", "http://:s3cret@host", "redis://", "redis://:s3cret@host/zero",
		"redis://:s3cret/x@host", "redis://:123/s3cret@host", "redis://:123#s3cret@host", "redis://:123?s3cret@host",
		"redis://:s3cret%zz@host", "redis://s3cret:s3cret",
	} {
		_, err := store.Open(address, roomFor(1))
		wantError(t, err, "redis://[USER:PASSWORD@]HOST")
		wantError(t, store.Validate(address), "redis://[USER:PASSWORD@]HOST")
	}
	wantError(t, store.Validate("."), "is a folder")
	wantError(t, store.Validate("nowhere/store.db"), "nowhere")
	left, _ := os.ReadDir(".")
	equal(t, "files made", len(left), 0)
}

func TestAFileThatIsNotOursIsLeftAlone(t *testing.T) {
	withBucket := func(name, version string) func(string) error {
		return func(path string) error {
			db, err := bbolt.Open(path, 0o600, nil)
			if err != nil {
				return err
			}
			defer db.Close()
			return db.Update(func(tx *bbolt.Tx) error {
				bucket, _ := tx.CreateBucket([]byte(name))
				return bucket.Put([]byte("version"), []byte(version))
			})
		}
	}
	for want, write := range map[string]func(path string) error{
		"format version 2":           withBucket("toolhoist", "2"),
		"another program's database": withBucket("accounts", "1"),
		"invalid database": func(path string) error {
			return os.WriteFile(path, []byte(strings.Repeat("models: {}\n", 2000)), 0o600)
		},
		"damaged": func(path string) error {
			s := open(t, path, roomFor(100))
			s.put(strings.Fields("a b c d e f g h i j k l")...)
			_ = s.Close()
			return os.Truncate(path, int64(4*os.Getpagesize()))
		},
	} {
		path := filepath.Join(t.TempDir(), "store.db")
		if err := write(path); err != nil {
			t.Fatal(err)
		}
		before, _ := os.ReadFile(path)
		_, err := store.Open(path, roomFor(1))
		wantError(t, err, want)
		after, _ := os.ReadFile(path)
		equal(t, want+": unchanged", string(after) == string(before), true)
	}
}

func TestAFileIsOneProcessesOwn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	open(t, path, roomFor(1))
	_, err := store.Open(path, roomFor(1))
	wantError(t, err, "another process has")
	equal(t, "validation", store.Validate(path), nil)
}

func TestAFailedWriteLeavesNoRecord(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "store.db"), roomFor(5))
	_ = s.Close()
	wantError(t, s.Put(owner, record("a", "")), "not open")
	equal(t, "size", s.Size(), 0)
}

func TestAServerMayComeAndGo(t *testing.T) {
	server := storetest.StartValkey(t)
	server.Kill()
	s := open(t, server.URL, roomFor(5))
	for range 2 {
		wantError(t, s.Check(), server.Addr)
		server.Start()
		s.put("a")
		server.Kill()
		server.Start()
		s.put("b") // although the connection is the old server's, and the new one lacks the script
		server.Kill()
	}
}

func TestASilentServerIsGivenUp(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	wantError(t, open(t, "redis://:s3cret@"+silent.Addr().String(), roomFor(1)).Check(), silent.Addr().String())
}

func TestAServersRefusalsHoldNoPassword(t *testing.T) {
	server := storetest.StartValkey(t)
	wantError(t, open(t, "redis://:s3cret-but-wrong@"+server.Addr, roomFor(1)).Check(), "WRONGPASS")
	quoting := storetest.StartValkey(t, "--requirepass", "", "--rename-command", "HELLO", "", "--rename-command", "AUTH", "")
	wantError(t, open(t, quoting.URL, roomFor(1)).Check(), "[hidden]")
}

func TestAServerOfAnotherFormatIsLeftAlone(t *testing.T) {
	server := storetest.StartValkey(t)
	server.Do("SET", "{toolhoist}:version", 2)
	wantError(t, open(t, server.URL, roomFor(1)).Put(owner, record("a", "")), "format version 2")
	equal[any](t, "keys", server.Do("DBSIZE"), int64(1))
}

func TestAServerForgetsWithoutAProxy(t *testing.T) {
	server := storetest.StartValkey(t)
	open(t, server.URL, roomFor(1)).put("a")
	if left := server.Do("TTL", "{toolhoist}:record:"+owner+":a").(int64); left < 3000 || left > 3600 {
		t.Errorf("the record expires in %d seconds", left)
	}
}

func TestAUserAndADatabaseOfItsOwn(t *testing.T) {
	server := storetest.StartValkey(t)
	server.Do("ACL", "SETUSER", "fleet", "on", ">its-own", "~{toolhoist}*", "+@all", "-@dangerous")
	s := open(t, "valkey://fleet:its-own@"+server.Addr+"/3", roomFor(1))
	s.put("a")
	equal(t, "kept", []string{s.kept("a"), open(t, server.URL, roomFor(1)).kept("a")}, []string{"a", ""})
}
