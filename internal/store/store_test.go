package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/internal/store"
	"github.com/toolhoist/toolhoist/internal/store/storetest"
)

const (
	owner = "owner"
	// recordSize is what record's take, with the store's overhead.
	recordSize = 1000 + 512
)

func roomFor(records int64) store.Limits {
	return store.Limits{Bytes: records * recordSize, Lifetime: time.Hour}
}

func record(id, parent string) store.Record {
	return store.Record{ID: id, Parent: parent, Parts: map[store.Part][]byte{
		store.Input: fmt.Appendf(
			nil,
			"%-900s",
			id,
		),
		store.Output:  bytes.Repeat([]byte{0, 0xff}, 45),
		store.Summary: []byte("0123456789"),
	}}
}

// tested is a store whose errors fail the test.
type tested struct {
	store.Store
	t       *testing.T
	address string
	limits  store.Limits
}

func open(t *testing.T, address string, limits store.Limits) *tested {
	t.Helper()
	opened, err := store.Open(address, limits)
	if err != nil {
		t.Fatal(err)
	}
	s := &tested{opened, t, address, limits}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// reopen leaves the memory store as it is.
func (s *tested) reopen() {
	s.t.Helper()
	if store.IsMemory(s.address) {
		return
	}
	err := s.Close()
	if err == nil {
		s.Store, err = store.Open(s.address, s.limits)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// put takes "b<a" for b, which continues a.
func (s *tested) put(records ...string) {
	s.t.Helper()
	for _, name := range records {
		id, parent, _ := strings.Cut(name, "<")
		if err := s.Put(owner, record(id, parent)); err != nil {
			s.t.Fatalf("%s: %v", name, err)
		}
	}
}

func (s *tested) find(who string, q store.Query) string {
	s.t.Helper()
	found, err := s.Get(who, q)
	if err != nil {
		s.t.Fatal(err)
	}
	return strings.Join(slices.Sorted(maps.Keys(found)), " ")
}

func (s *tested) kept(ids string) string {
	s.t.Helper()
	return s.find(owner, store.Query{IDs: strings.Fields(ids)})
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func inEachStore(t *testing.T, limits store.Limits, test func(*testing.T, *tested)) {
	for kind, address := range map[string]func(*testing.T) string{
		"memory": func(*testing.T) string { return "memory" },
		"file":   func(t *testing.T) string { return filepath.Join(t.TempDir(), "store.db") },
		"valkey": func(t *testing.T) string { return storetest.StartValkey(t).URL },
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, open(t, address(t), limits))
		})
	}
}

func TestARecordComesBackWithItsConversation(t *testing.T) {
	inEachStore(t, roomFor(10), func(t *testing.T, s *tested) {
		s.put("a", "b<a", "c<b", "branch<a", "other")
		s.reopen()
		all := []store.Part{store.Input, store.Output, store.Summary}
		found, err := s.Get(owner, store.Query{IDs: []string{"b", "unknown"}, Parts: all})
		equal(t, "error", err, nil)
		equal(t, "records", found, map[string]store.Record{"b": record("b", "a")})
		equal(t, "with earlier ones", s.find(owner, store.Query{IDs: []string{"c"}, Earlier: true}), "a b c")
		equal(t, "nothing asked", s.kept(""), "")
		equal(t, "size", s.Size(), 5*recordSize)
	})
}

func TestOwnersAreKeptApart(t *testing.T) {
	inEachStore(t, roomFor(10), func(t *testing.T, s *tested) {
		s.put("a")
		equal(t, "found", s.find("stranger", store.Query{IDs: []string{"a"}, Earlier: true}), "")
		equal(t, "continued", errors.Is(s.Put("stranger", record("b", "a")), store.ErrNoParent), true)
		deleted, err := s.Delete("stranger", "a")
		equal(t, "deleted", []any{deleted, err, s.kept("a")}, []any{false, nil, "a"})
	})
}

func TestDeleting(t *testing.T) {
	inEachStore(t, roomFor(10), func(t *testing.T, s *tested) {
		s.put("a", "b<a", "c<b")
		for _, want := range []bool{true, false} {
			deleted, err := s.Delete(owner, "b")
			equal(t, "deleted", []any{deleted, err}, []any{want, nil})
			s.reopen()
		}
		equal(t, "kept", s.kept("a b c"), "a c")
		equal(t, "size", s.Size(), 2*recordSize)
		equal(t, "continued over the gap", errors.Is(s.Put(owner, record("d", "c")), store.ErrNoParent), true)
	})
}

func TestWhatWasUsedLongestAgoGoesFirst(t *testing.T) {
	inEachStore(t, roomFor(5), func(t *testing.T, s *tested) {
		s.put("a", "read", "b<a", "idle", "c<b")
		s.kept("read")
		s.reopen()
		s.put("x", "y")
		equal(t, "kept", s.kept("a b c read idle x y"), "a b read x y") // a conversation goes from its end
		equal(t, "size", s.Size(), 5*recordSize)
	})
}

func TestAConversationThatCannotFitDisplacesNothing(t *testing.T) {
	inEachStore(t, roomFor(3), func(t *testing.T, s *tested) {
		s.put("a", "b<a", "c<b")
		equal(t, "too large", errors.Is(s.Put(owner, record("d", "c")), store.ErrTooLarge), true)
		equal(t, "kept", s.kept("a b c d"), "a b c")
	})
}

func TestARecordExpiresAfterItsLastUse(t *testing.T) {
	inEachStore(t, store.Limits{Bytes: 1 << 20, Lifetime: 3 * time.Second}, func(t *testing.T, s *tested) {
		s.put("a", "b<a", "idle")
		for deadline := time.Now().Add(time.Minute); s.Size() > 2*recordSize && time.Now().Before(deadline); {
			time.Sleep(50 * time.Millisecond)
			s.kept("b")
		}
		s.reopen()
		equal(t, "kept", s.kept("a b idle"), "a b")
		equal(t, "size", s.Size(), 2*recordSize)
	})
}

// Whatever is put, used and reopened, the limit holds and every record that is kept has its whole conversation.
func TestNoRecordOutlivesItsParent(t *testing.T) {
	inEachStore(t, roomFor(12), func(t *testing.T, s *tested) {
		random, ids := rand.New(rand.NewPCG(1, 2)), []string{""}
		recent := func() string { return ids[max(len(ids)-1-random.IntN(16), 0)] }
		for step := range 300 {
			id, parent := fmt.Sprint(step), recent()
			if s.Put(owner, record(id, parent)) != nil {
				s.put(id)
			}
			ids = append(ids, id)
			found, err := s.Get(owner, store.Query{IDs: []string{recent(), recent()}, Earlier: true})
			for _, r := range found {
				if r.Parent != "" && found[r.Parent].ID == "" {
					t.Fatalf("step %d: %s is kept without %s", step, r.ID, r.Parent)
				}
			}
			if err != nil || s.Size() > 12*recordSize {
				t.Fatalf("step %d: %d bytes, %v", step, s.Size(), err)
			}
			if step%20 == 0 {
				s.reopen()
			}
		}
	})
}

func TestConcurrentConversations(t *testing.T) {
	inEachStore(t, roomFor(160), func(t *testing.T, s *tested) {
		var callers sync.WaitGroup
		for caller := range 16 {
			callers.Go(func() {
				parent := ""
				for turn := range 10 {
					id := fmt.Sprint(caller, "-", turn)
					err := s.Put(owner, record(id, parent))
					found, _ := s.Get(owner, store.Query{IDs: []string{id}, Parts: []store.Part{store.Input}, Earlier: true})
					if err != nil || len(found) != turn+1 || !bytes.HasPrefix(found[id].Parts[store.Input], []byte(id)) {
						t.Errorf("%s: %d records, %v", id, len(found), err)
					}
					parent = id
				}
			})
		}
		callers.Wait()
		equal(t, "order", s.Check(), nil)
		equal(t, "size", s.Size(), 160*recordSize)
	})
}
