package responses

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/store"
)

// draft is a response on its way to the store.
type draft struct {
	turn
	caller  *caller
	earlier []turn
	wanted  bool // keep has yet to be called
	stored  bool // what the response says of itself; if false, it is kept for its socket at most
}

func (d *draft) sizeOfEarlier() (size int) {
	for i := range d.earlier {
		size += d.earlier[i].size()
	}
	return size
}

// plan decides where the response goes. A store that is down fails the request now, before a model has been asked.
func (d *draft) plan(asked bool) error {
	c := d.caller
	fits := int64(d.sizeOfEarlier()+len(d.input.Raw())) < c.limit
	d.stored, d.wanted = asked && fits, fits && (asked || c.socket != nil)
	if d.stored && !c.reached {
		return c.outcome(c.records.Check())
	}
	return nil
}

func (d *draft) abandon() { d.wanted, d.stored = false, false }

// keep stores the response. One that is too large is no error, and only ceases to say that it is stored.
func (d *draft) keep(output, summary []byte) error {
	d.wanted = false
	c := d.caller
	if !d.stored {
		if d.put(c.memory, c.socket.owner, map[store.Part][]byte{store.Output: output}) == nil {
			c.socket.mu.Lock()
			defer c.socket.mu.Unlock()
			c.socket.ids = append(c.socket.ids, d.id)
		}
		return nil
	}
	err := d.put(c.records, c.owner, map[store.Part][]byte{store.Output: output, store.Summary: summary})
	d.stored = err == nil
	if errors.Is(err, store.ErrTooLarge) {
		return nil
	}
	return c.outcome(err)
}

// put refers to the response before, or else takes the earlier turns along: they may have gone while the model answered, or
// be a socket's own.
func (d *draft) put(records store.Store, owner string, parts map[store.Part][]byte) error {
	for name, part := range parts {
		parts[name] = slices.Clone(part) // without its spare room, which the store would not count
	}
	r := store.Record{ID: d.id, Parts: parts}
	if len(d.earlier) > 0 {
		r.Parent = d.earlier[len(d.earlier)-1].id
	}
	input := cmp.Or(d.input.Raw(), "[]")
	parts[store.Input] = fmt.Appendf(nil, `{"input":%s}`, input)
	if err := records.Put(owner, r); !errors.Is(err, store.ErrNoParent) {
		return err
	}
	earlier := make([]string, len(d.earlier))
	for i, t := range d.earlier {
		earlier[i] = fmt.Sprintf(`{"id":%s,"input":%s,"output":%s}`, chat.Quote(t.id), t.input.Raw(), t.output.Raw())
	}
	r.Parent, parts[store.Input] = "", fmt.Appendf(nil, `{"input":%s,"earlier":[%s]}`, input, strings.Join(earlier, ","))
	return records.Put(owner, r)
}
