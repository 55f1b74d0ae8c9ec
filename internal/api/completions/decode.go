package completions

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// DecodeStream emits the events of a streamed reply. It returns nil at [DONE], and an error at any other end.
func DecodeStream(source io.Reader, emit chat.Emit) error {
	d := &decoder{emit: emit, events: eventReader{source: source, limit: MaxBody}}
	for {
		data, err := d.events.next()
		switch {
		case err != nil:
		case d.events.token != "":
			err = d.emitToken(d.events.token)
		default:
			err = d.frame(chat.View(data))
		}
		switch {
		case err == nil:
		case errors.Is(err, errDone):
			return nil
		case errors.Is(err, io.EOF):
			return d.unfinished()
		default:
			return err
		}
	}
}

// CheckBody returns an error unless body is an unstreamed reply, which DecodeBody can then read.
func CheckBody(body []byte) error {
	if !IsJSON(body) {
		return chat.BadBackendReply("the backend's reply is not valid JSON")
	}
	root := gjson.Parse(chat.View(body))
	switch {
	case root.Get("choices.0").IsObject():
		return nil
	case root.Get("error").Type != gjson.Null:
		return chat.BackendError(http.StatusBadGateway, body)
	}
	return chat.BadBackendReply(`the backend's reply has no "choices": is the URL that of an OpenAI-compatible API?`)
}

// DecodeBody emits the events of an unstreamed reply.
func DecodeBody(body []byte, emit chat.Emit) error {
	d := &decoder{emit: emit, head: chat.Head{Whole: true}}
	if err := d.frame(chat.View(body)); err != nil {
		return err
	}
	if d.aborted {
		return d.unfinished()
	}
	return nil
}

// decoder keeps its working state here and not on the stack, which every open stream pays for.
type decoder struct {
	events  eventReader
	emit    chat.Emit
	head    chat.Head
	started bool
	aborted bool // an unstreamed reply has no finish reason because the server's parser gave up
	event   chat.Event

	// What has been read of the current chunk and not yet emitted. Strings refer to the chunk's bytes.
	choices, usage string
	extra          chat.Extra
	current        decodedChoice
}

// decodedChoice is what one choice of a chunk says. calls is JSON, and the other strings are text.
type decodedChoice struct {
	index                                               int
	content, reasoningContent, reasoning, calls, reason string

	texts int    // how many members held text
	token string // the JSON string of the last of them
}

func (d *decoder) unfinished() error {
	err := chat.Errorf(http.StatusBadGateway, chat.CodeBrokeOff, "the backend ended its reply before it was finished")
	err.Reply = &d.head
	return err
}

// next returns the event to fill in and emit.
func (d *decoder) next(kind chat.Kind) *chat.Event {
	d.event = chat.Event{}
	d.event.Kind, d.event.Choice = kind, d.current.index
	return &d.event
}

// keep adds a member that the proxy does not read to one of d.extra's lists.
func (d *decoder) keep(list *[]byte, member *walker) {
	*list = appendMember(*list, member.key, member.value)
	d.extra.NonNull = d.extra.NonNull || member.value != null
}

// withExtra hands the members kept so far to an event.
func (d *decoder) withExtra(e *chat.Event) *chat.Event {
	e.Extra = d.extra
	d.extra.Clear()
	return e
}

// frame reads one chunk, or a whole reply.
func (d *decoder) frame(data string) error {
	if failed := d.readTop(data); failed {
		return chat.BackendError(http.StatusBadGateway, []byte(data))
	}
	position := 0
	for choice := items(d.choices); choice.nextItem(); {
		if !isObject(choice.value) {
			continue
		}
		d.readChoice(choice.value, position)
		d.learnPattern(data, choice.value)
		if err := d.emitChoice(); err != nil {
			return err
		}
		position++
	}
	d.current.index = 0
	switch {
	case d.usage == "" && d.extra.Empty():
		return nil
	case d.usage == "" && !d.started:
		return d.emit(d.withExtra(d.next(chat.Unknown)))
	}
	d.next(chat.Trailer).Usage = d.usage
	return d.emit(d.withExtra(&d.event))
}

func (d *decoder) readTop(data string) (failed bool) {
	d.choices, d.usage = "", ""
	for m := members(data); m.nextMember(); {
		switch m.key {
		case "choices":
			d.choices = m.value
		case "id", "model", "system_fingerprint", "created":
			if !d.started {
				d.readHead(m.key, m.value)
			}
		case "object":
			failed = failed || m.value == `"error"`
		case "error":
			failed = failed || m.value != null
		case "usage":
			if isObject(m.value) {
				d.usage = strings.Clone(Compact(m.value))
			}
		case "toolhoist": // another proxy's report would collide with this one's
		default:
			d.keep(&d.extra.Top, &m)
		}
	}
	return failed
}

func (d *decoder) readHead(key, value string) {
	switch key {
	case "id":
		d.head.ID = strings.Clone(Text(value))
	case "model":
		d.head.Model = strings.Clone(Text(value))
	case "system_fingerprint":
		d.head.Fingerprint = strings.Clone(Text(value))
	case "created":
		d.head.Created = integer(value)
	}
}

func (d *decoder) readChoice(choice string, position int) {
	d.current = decodedChoice{index: position}
	for m := members(choice); m.nextMember(); {
		switch m.key {
		case "index":
			if !d.head.Whole {
				d.current.index = int(integer(m.value))
			}
		case "delta", "message":
			d.readMessage(m.value)
		case "finish_reason":
			d.current.reason = strings.Clone(Text(m.value))
		default:
			d.keep(&d.extra.Choice, &m)
		}
	}
	if d.head.Whole && d.current.reason == "" {
		switch {
		case !backend.ParserIsSilent(&d.head):
			d.current.reason = chat.Stop
		case d.current.content != "": // Ollama cuts a reply off after some thirty equal tokens
			d.current.reason = chat.Length
		default:
			d.aborted = true
		}
	}
}

func (d *decoder) readMessage(delta string) {
	c := &d.current
	for m := members(delta); m.nextMember(); {
		switch {
		case m.key == "role":
		case m.key == "content" && isArray(m.value):
			c.texts += 2 // no single string holds it
			c.content = joinTexts(m.value, "#.text")
			c.reasoningContent += joinTexts(m.value, "#.thinking.#.text|@flatten")
		case m.key == "content":
			c.content = c.readText(m.value)
		case m.key == "reasoning_content":
			c.reasoningContent += c.readText(m.value)
		case m.key == "reasoning" && !isObject(m.value) && !isArray(m.value):
			c.reasoning = c.readText(m.value)
		case m.key == "tool_calls":
			c.calls = m.value
		default:
			d.keep(&d.extra.Delta, &m)
		}
	}
}

func (c *decodedChoice) readText(value string) string {
	said := Text(value)
	if said != "" {
		c.texts, c.token = c.texts+1, value
	}
	return said
}

func joinTexts(parts, path string) string {
	var joined strings.Builder
	for item := items(gjson.Get(parts, path).Raw); item.nextItem(); {
		joined.WriteString(Text(item.value))
	}
	return joined.String()
}

func (d *decoder) emitChoice() error {
	c := &d.current
	if c.index < 0 || c.index >= maxChoices {
		return chat.BadBackendReply("the backend sent a choice with index %d", c.index)
	}
	if !d.started {
		d.started, d.next(chat.Start).Head = true, &d.head
		if err := d.emit(&d.event); err != nil {
			return err
		}
	}
	if err := d.emitUnknown(); err != nil {
		return err
	}
	if err := d.emitMessage(); err != nil || c.reason == "" {
		return err
	}
	finish := d.withExtra(d.next(chat.Finish))
	finish.Reason = c.reason
	if !d.head.Whole {
		finish.Usage, d.usage = d.usage, ""
	}
	return d.emit(finish)
}

// emitUnknown emits the members that the proxy does not read. Those of a finish chunk, such as "timings", wait for the
// Finish event. Only its delta's go ahead, since clients expect an empty delta beside a finish reason.
func (d *decoder) emitUnknown() error {
	switch finishes := d.current.reason != ""; {
	case !finishes && !d.extra.Empty():
		return d.emit(d.withExtra(d.next(chat.Unknown)))
	case finishes && len(d.extra.Delta) > 0:
		e := d.next(chat.Unknown)
		e.Extra.Delta, e.Extra.NonNull, d.extra.Delta = d.extra.Delta, d.extra.NonNull, d.extra.Delta[:0]
		return d.emit(e)
	}
	return nil
}

func (d *decoder) emitMessage() (err error) {
	c := &d.current
	if c.reasoningContent != "" || c.reasoning != "" {
		e := d.next(chat.Thought)
		e.Text = chat.Bytes(c.reasoningContent)
		switch {
		case c.reasoningContent == "":
			e.Text, e.Field = chat.Bytes(c.reasoning), chat.InReasoning
		case c.reasoning != "":
			e.Field = chat.InBoth
		}
		err = d.emit(e)
	}
	if c.content != "" && err == nil {
		d.next(chat.Text).Text = chat.Bytes(c.content)
		err = d.emit(&d.event)
	}
	position := 0
	for call := items(c.calls); err == nil && call.nextItem(); position++ {
		if isObject(call.value) {
			d.next(chat.Fragment).Fragment = ReadFragment(strings.Clone(call.value))
			if d.head.Whole {
				d.event.Fragment.Index = position
			}
			err = d.emit(&d.event)
		}
	}
	return err
}

// ReadFragment reads one entry of tool_calls, which must be valid JSON.
func ReadFragment(entry string) *chat.CallFragment {
	fragment := &chat.CallFragment{Index: -1}
	var extra []byte
	// Later pieces of a custom call leave its type out.
	kind := cmp.Or(Text(member(entry, "type")), "custom")
	for m := members(entry); m.nextMember(); {
		if m.key == kind && kind != "function" && isObject(m.value) {
			fragment.Type, fragment.Arguments = kind, Compact(m.value)
			continue
		}
		switch m.key {
		case "index":
			if isNumber(m.value) {
				fragment.Index = int(integer(m.value))
			}
		case "id":
			fragment.ID = Text(m.value)
		case "function":
			for inner := members(m.value); inner.nextMember(); {
				readFunction(fragment, &inner)
			}
		case "name", "arguments":
			readFunction(fragment, &m)
		case "type":
		default:
			extra = appendMember(extra, m.key, m.value)
		}
	}
	fragment.Extra = string(extra)
	return fragment
}

func readFunction(fragment *chat.CallFragment, m *walker) {
	switch {
	case m.key == "name":
		fragment.Name = Text(m.value)
	case m.key != "arguments" || m.value == null:
	case m.value[0] == '"':
		fragment.Arguments = Text(m.value)
	default:
		fragment.Arguments = m.value
	}
}
