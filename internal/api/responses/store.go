package responses

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/store"
)

// Store keeps responses. The parts of a record are JSON objects, and a change to them needs a new version of the format:
//
//	input    {"input": [ITEM...], "earlier": [{"id", "input", "output"}...]}, with earlier only in place of a parent
//	output   {"output": [ITEM...]}
//	summary  the response without its output
type Store struct {
	records store.Store
	memory  store.Store // for what is kept for one socket, which must not leave the process; it may be records
	limit   int64
	log     zerolog.Logger
	failing atomic.Bool
}

// OpenStore opens the store at an address of store.Open. A server that is down is logged, and is no error.
func OpenStore(address string, limits store.Limits, log zerolog.Logger) (*Store, error) {
	records, err := store.Open(address, limits)
	if err != nil {
		return nil, err
	}
	s := &Store{records: records, memory: records, limit: limits.Bytes, log: log}
	if !store.IsMemory(address) {
		s.memory = store.NewMemory(limits)
		log.Info().Stringer("store", records).Msg("keeping responses")
	}
	_ = s.outcome(records.Check())
	return s, nil
}

// Size is the number of bytes that are stored.
func (s *Store) Size() int64 { return s.records.Size() }

// Close must be the last call.
func (s *Store) Close() {
	if err := errors.Join(s.records.Close(), s.memory.Close()); err != nil {
		s.log.Error().Err(err).Msg("cannot close the store of responses")
	}
}

// outcome turns the store's error into the client's. The cause goes to the log, once for each outage.
func (s *Store) outcome(err error) error {
	changed := s.failing.Swap(err != nil) != (err != nil)
	if err == nil {
		if changed {
			s.log.Info().Msg("the store of responses is in order again")
		}
		return nil
	}
	if changed {
		s.log.Error().Err(err).Msg("the store of responses is out of order, so the requests that need it get 503")
	}
	failure := chat.Errorf(http.StatusServiceUnavailable, "store_unavailable", "toolhoist's store of responses is out of "+
		`order; its log says why. A request with "store": false and its whole history does not need it.`)
	failure.Header = chat.Header{{Name: "Retry-After", Value: "1"}}
	return failure
}

// unstored is the responses that can be continued only on the socket that asked for them.
type unstored struct {
	owner string

	mu  sync.Mutex
	ids []string
}

func (s *Store) forget(socket *unstored) {
	for _, id := range socket.ids {
		_, _ = s.memory.Delete(socket.owner, id) // memory does not fail
	}
}

// caller is the store as one request may use it.
type caller struct {
	*Store
	owner   string
	socket  *unstored // nil over HTTP
	reached bool      // the store has answered this request
}

// callerOf tells clients apart by the names of their keys, and else by the keys that they send for the backend.
func (s *Store) callerOf(in api.Incoming) *caller {
	identity := "name\n" + in.Key
	if in.Key == "" {
		identity = strings.Join([]string{
			"headers", in.Header.Get("Authorization"), in.Header.Get("X-Api-Key"), in.Header.Get("Api-Key"),
		}, "\n")
	}
	sum := sha256.Sum256([]byte(identity))
	return &caller{Store: s, owner: hex.EncodeToString(sum[:16])}
}

const (
	responsePrefix = "resp_"
	randomPart     = `[A-Z2-7]{26,}` // as translate.NewID makes it
)

// ownID matches the id of a response or of an item that this package made. Its group is what they share.
var ownID = regexp.MustCompile(`^[a-z]+_(` + randomPart + `)(?:_\d+)?$`)

// itemID names the response within the id of its item, so that a reference finds it without an index.
func itemID(prefix, responseID string, position int) string {
	return fmt.Sprintf("%s%s_%d", prefix, strings.TrimPrefix(responseID, responsePrefix), position)
}

// get looks among the socket's own responses first, so that those do not need the store.
func (c *caller) get(q store.Query) (map[string]store.Record, error) {
	found := map[string]store.Record{}
	if c.socket != nil {
		found, _ = c.memory.Get(c.socket.owner, q) // memory does not fail
	}
	q.IDs = slices.DeleteFunc(slices.Clone(q.IDs), func(id string) bool { return found[id].ID != "" || !ownID.MatchString(id) })
	if len(q.IDs) == 0 {
		return found, nil
	}
	stored, err := c.records.Get(c.owner, q)
	maps.Copy(found, stored)
	c.reached = err == nil
	return found, c.outcome(err)
}

// notFound says why a conversation cannot be had.
type notFound string

func (why notFound) Error() string { return string(why) }

const (
	notKept     notFound = "It was not stored, has expired or been deleted, or is in another replica's store."
	lacksParent notFound = "An earlier response of its conversation has been deleted or has expired."
)

func unreadable(id string) error {
	return chat.Errorf(http.StatusInternalServerError, "store_damaged", "the stored response %s cannot be read", id)
}

// conversation returns the turns up to a response, or else a notFound. It never leaves out a turn.
func (c *caller) conversation(id string) ([]turn, error) {
	records, err := c.get(store.Query{IDs: []string{id}, Parts: []store.Part{store.Input, store.Output}, Earlier: true})
	if err != nil {
		return nil, err
	}
	var turns []turn // the last first
	for why := notKept; id != ""; why = lacksParent {
		r, found := records[id]
		if !found {
			return nil, why
		}
		delete(records, id) // so that damage cannot make a circle
		input, inputErr := translate.Parse(r.Parts[store.Input])
		output, outputErr := translate.Parse(r.Parts[store.Output])
		if inputErr != nil || outputErr != nil {
			return nil, unreadable(id)
		}
		turns = append(turns, turn{id, input.Get("input"), output.Get("output")})
		for _, t := range slices.Backward(slices.Collect(input.Get("earlier").Items())) {
			turns = append(turns, turn{t.Get("id").Text(), t.Get("input"), t.Get("output")})
		}
		id = r.Parent
	}
	slices.Reverse(turns)
	return turns, nil
}

// outputItems returns, by their ids, the JSON of those items that are kept.
func (c *caller) outputItems(ids []string) (map[string]string, error) {
	var responses []string
	for _, id := range ids {
		if match := ownID.FindStringSubmatch(id); match != nil {
			responses = append(responses, responsePrefix+match[1])
		}
	}
	slices.Sort(responses)
	records, err := c.get(store.Query{IDs: slices.Compact(responses), Parts: []store.Part{store.Output}})
	if err != nil {
		return nil, err
	}
	items := map[string]string{}
	for id, r := range records {
		output, err := translate.Parse(r.Parts[store.Output])
		if err != nil {
			return nil, unreadable(id)
		}
		for entry := range output.Get("output").Items() {
			items[entry.Get("id").Text()] = entry.Raw()
		}
	}
	return items, nil
}
