// Package keys knows who may use the proxy: the keys that clients show, and how much each of them has asked for.
package keys

import (
	"crypto/sha256"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/secret"
)

// Key is one caller's key. It does not change once it is in a Set.
type Key struct {
	// Name is empty for the operator's key, which has no limits.
	Name string
	// Models are those that it may ask for; any if nil.
	Models []string
	// MaxOpen and PerMinute limit its requests, unless they are zero.
	MaxOpen, PerMinute int

	hash   [sha256.Size]byte
	secret secret.Set
	usage  *usage
}

// In reports whether a text holds the key. That is not in constant time, so it is only for a caller who has shown the key.
func (k *Key) In(text string) bool { return k.secret.In(text) }

// Set is the keys of one configuration. They are found by their hashes, so the time that it takes tells nothing of them.
// The zero value lets nobody in.
type Set struct {
	byHash map[[sha256.Size]byte]*Key
}

func hashOf(text string) [sha256.Size]byte { return sha256.Sum256([]byte(strings.TrimSpace(text))) }

// Add enters a key under the text that clients send. If another key has that text, it returns that one and adds nothing.
// The key goes on with the usage of the one of its name in earlier, which may be nil.
func (s *Set) Add(text string, key Key, earlier *Set) (taken *Key) {
	key.hash, key.secret, key.usage = hashOf(text), secret.New(strings.TrimSpace(text)), earlier.usageOf(key.Name)
	if taken := s.byHash[key.hash]; taken != nil {
		return taken
	}
	if s.byHash == nil {
		s.byHash = map[[sha256.Size]byte]*Key{}
	}
	s.byHash[key.hash] = &key
	return nil
}

func (s *Set) usageOf(name string) *usage {
	if s != nil {
		for _, key := range s.byHash {
			if key.Name == name {
				return key.usage
			}
		}
	}
	return &usage{}
}

// ShownIn returns the first key that headers present, as the clients of OpenAI, Anthropic or Azure do, or nil.
func (s *Set) ShownIn(header chat.Header) *Key {
	for _, field := range header {
		var shown string
		switch field.Name {
		case "Authorization":
			if scheme, token, _ := strings.Cut(field.Value, " "); strings.EqualFold(scheme, "Bearer") {
				shown = token
			}
		case chat.APIKeyHeader, "Api-Key":
			shown = field.Value
		}
		if key := s.find(shown); key != nil {
			return key
		}
	}
	return nil
}

// Has reports whether a text is one of the keys.
func (s *Set) Has(text string) bool { return s.find(text) != nil }

func (s *Set) find(text string) *Key {
	if text == "" {
		return nil
	}
	return s.byHash[hashOf(text)]
}

// Current returns a key of an earlier set as this one has it, or nil if it has been revoked or given to another name.
func (s *Set) Current(earlier *Key) *Key {
	if earlier == nil {
		return nil
	}
	if key := s.byHash[earlier.hash]; key != nil && key.Name == earlier.Name {
		return key
	}
	return nil
}
