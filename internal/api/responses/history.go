package responses

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// turn is one response with the input that it added, each as the protocol's own array of items. So what is stored is read
// like what a client sends back, and does not depend on how this package holds it.
type turn struct {
	id            string
	input, output *translate.Value
}

func (t *turn) size() int { return len(t.input.Raw()) + len(t.output.Raw()) }

// addHistory adds the earlier turns and the request's own input to the conversation. It returns them as the response's
// record, which lacks only the output.
func (d *decoder) addHistory(id, previous string) (*draft, error) {
	current := &draft{caller: d.caller, turn: turn{id: id}}
	var err error
	if previous != "" {
		current.earlier, err = d.caller.conversation(previous)
		if missing, ok := errors.AsType[notFound](err); ok {
			failure := chat.Errorf(http.StatusBadRequest, "previous_response_not_found",
				"Previous response with id %.80q not found. %s", previous, missing)
			failure.Param = "previous_response_id"
			return nil, failure
		}
	}
	if err != nil {
		return nil, err
	}
	if err := d.grow(current.sizeOfEarlier()); err != nil {
		return nil, err
	}
	if current.input, err = d.resolveInput(); err != nil {
		return nil, err
	}

	var history, output []item
	addInput := func(t turn) error {
		input := d.readItems(t.input)
		history = append(appendUnrepeated(history, output, input), input...)
		return t.input.Err()
	}
	for _, t := range current.earlier {
		err = addInput(t)
		output = d.readItems(t.output)
		if err != nil || t.output.Err() != nil {
			return nil, unreadable(t.id)
		}
	}
	if err := addInput(current.turn); err != nil {
		return nil, err
	}
	for i := range history {
		history[i].addTo(&d.request.Conversation)
		if err := d.applyChange(history[i].change); err != nil {
			return nil, err
		}
	}
	if d.request.Empty() && d.generates() {
		d.root.Get("input").Fail("must hold at least one message")
	}
	return current, d.root.Err()
}

// grow accounts for what a request takes from the store. References are small and what they stand for is not, so the
// request's own size does not bound this.
func (d *decoder) grow(size int) error {
	d.grown += size
	if len(d.root.Raw())+d.grown > completions.MaxBody {
		return chat.Errorf(http.StatusRequestEntityTooLarge, "request_too_large",
			`"input" and the history that it refers to are larger than the limit of %d bytes`, completions.MaxBody)
	}
	if d.memory == nil || size == 0 {
		return nil
	}
	return d.memory.Expand(size)
}

// resolveInput returns the request's input as an array, with each reference replaced by its item. An unknown one is an
// error, or the model would answer from a history with a hole in it.
func (d *decoder) resolveInput() (*translate.Value, error) {
	input := d.root.Get("input")
	if input.IsText() {
		return parseInput(`{"type":"message","role":"user","content":` + input.Raw() + "}")
	}
	if input.Exists() && !input.IsArray() {
		input.Fail("must be a string or an array of items")
	}
	entries := slices.Collect(input.Items())
	var ids []string
	for _, entry := range entries {
		if typeOf(entry.Need()) == "item_reference" {
			ids = append(ids, entry.Get("id").Need().Text())
		}
	}
	if len(ids) == 0 || input.Err() != nil {
		return input, input.Err()
	}
	kept, err := d.caller.outputItems(ids)
	if err != nil {
		return nil, err
	}
	resolved, size := make([]string, len(entries)), 0
	for i, entry := range entries {
		resolved[i] = entry.Raw()
		if typeOf(entry) != "item_reference" {
			continue
		}
		id := entry.Get("id")
		if resolved[i] = kept[id.Text()]; resolved[i] == "" {
			id.FailAs("item_not_found", "is %.80q, an item that was not stored, has expired, or is in another replica's store; "+
				`send the item itself, as clients do with "store": false`, id.Text())
			return nil, id.Err()
		}
		size += len(resolved[i])
	}
	if err := d.grow(size); err != nil {
		return nil, err
	}
	return parseInput(strings.Join(resolved, ","))
}

// parseInput gives items the paths that they have in a request, for the sake of errors.
func parseInput(entries string) (*translate.Value, error) {
	root, err := translate.Parse(fmt.Appendf(nil, `{"input":[%s]}`, entries))
	if err != nil {
		return nil, err
	}
	return root.Get("input"), nil
}

// appendUnrepeated adds a response's output, without what the next input repeats. LiveKit continues a response and
// also sends back its calls and its text, the latter only as far as it was spoken.
func appendUnrepeated(items, output, next []item) []item {
	if user := slices.IndexFunc(next, func(it item) bool { return it.kind == userText }); user >= 0 {
		next = next[:user]
	}
	written, sentBack := assistantWords(output), assistantWords(next)
	textRepeats := sentBack != "" && (strings.HasPrefix(written, sentBack) || strings.HasPrefix(sentBack, written))
	thoughtRepeats := slices.ContainsFunc(next, func(it item) bool { return it.kind == reasoningText })
	calls := map[string]bool{}
	for _, it := range next {
		if it.kind == call {
			calls[it.callID] = true
		}
	}
	for _, it := range output {
		isRepeatedText := it.kind == assistantText && textRepeats
		isRepeatedCall := it.kind == call && calls[it.callID]
		isRepeatedThought := it.kind == reasoningText && thoughtRepeats
		if !isRepeatedText && !isRepeatedCall && !isRepeatedThought {
			items = append(items, it)
		}
	}
	return items
}

// assistantWords is the assistant's text without its white space.
func assistantWords(items []item) string {
	var words strings.Builder
	for _, it := range items {
		if it.kind == assistantText {
			for word := range strings.FieldsSeq(translate.JoinText(it.parts)) {
				words.WriteString(word)
			}
		}
	}
	return words.String()
}
