package route

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// Replica is a model on one of its backends.
type Replica struct {
	*turn.Model
	URL    string // of its backend, as every proxy spells it
	Health *Health
	Slots  int // how many turns fill it; if zero, as many as the server says, or no number
}

func (r *Replica) isAlive() bool { return !r.Health.Dead() }

// enterIfFree counts a turn as open, unless the replica is dead or full.
func (r *Replica) enterIfFree() bool {
	slots := cmp.Or(int64(r.Slots), r.Health.slots.Load())
	for r.isAlive() {
		open := r.Health.open.Load()
		if slots > 0 && open >= slots {
			break
		}
		if r.Health.open.CompareAndSwap(open, open+1) {
			return true
		}
	}
	return false
}

// enter picks the first of some replicas that has room, or else the first that is alive, or else the first. It counts a turn
// as open there until leave.
func enter(replicas []*Replica) (at int) {
	if at = slices.IndexFunc(replicas, (*Replica).enterIfFree); at < 0 {
		at = max(slices.IndexFunc(replicas, (*Replica).isAlive), 0)
		replicas[at].Health.open.Add(1)
	}
	return at
}

func (r *Replica) leave() { r.Health.open.Add(-1) }

// ranked returns the replicas in the order in which a request's conversation prefers them. This is rendezvous hashing: it
// needs no memory, so every proxy ranks alike, and a replica that comes or goes moves only its own conversations.
func ranked(replicas []*Replica, r *chat.Request, caller string) []*Replica {
	order := slices.Clone(replicas)
	if len(order) == 1 {
		return order
	}
	conversation := conversationOf(r, caller)
	weight := func(replica *Replica) []byte {
		sum := sha256.Sum256(slices.Concat(conversation, []byte(replica.URL)))
		return sum[:]
	}
	slices.SortFunc(order, func(a, b *Replica) int { return bytes.Compare(weight(a), weight(b)) })
	return order
}

// conversationOf hashes what stays the same from turn to turn: who asks, and the client's own name for the conversation or
// else the user's first words. The system prompt is left out, since it may hold the time or the robot's state.
func conversationOf(r *chat.Request, caller string) []byte {
	hash := sha256.New()
	hash.Write([]byte(caller + "\n"))
	if name := r.Get("prompt_cache_key").Str; name != "" {
		hash.Write([]byte(name))
		return hash.Sum(nil)
	}
	content := gjson.Get(r.Messages, `#(role=="user").content`)
	for _, part := range content.Array() { // a text is its own one part
		hash.Write(chat.Bytes(cmp.Or(part.Str, part.Get("text").Str, part.Get("image_url.url").Str)))
	}
	return hash.Sum(nil)
}
