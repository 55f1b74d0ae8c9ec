package responses

import (
	"net/http"
	"time"

	"github.com/toolhoist/toolhoist/internal/api/completions"
	"github.com/toolhoist/toolhoist/internal/api/fields"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// decoder reads one request.
type decoder struct {
	root   *translate.Value
	store  *Store
	caller caller
	socket *Socket     // nil over HTTP
	memory chat.Memory // nil if nothing is counted

	request translate.Request
	tools   toolset
	adapted []string // for the report
}

func (d *decoder) decode(header chat.Header) (*chat.Request, *encoder, error) {
	if field := providersField(d.root); field != nil {
		field.Fail("needs a provider's own Responses route, and this request is translated to chat completions")
	}
	d.readOptions()
	d.readTools()
	d.request.System(d.root.Get("instructions").Text())
	previous, stored := d.root.Get("previous_response_id").Text(), d.root.Get("store").Bool(true)
	current := &turn{id: translate.NewID("resp_"), caller: d.caller, input: d.readInput()}
	if err := d.root.Err(); err != nil {
		return nil, nil, err
	}
	if err := d.addHistory(current, previous); err != nil {
		return nil, nil, err
	}
	d.readToolChoice()
	d.request.Pass(d.root, fields.Responses)
	if err := d.root.Err(); err != nil {
		return nil, nil, err
	}
	request, err := d.request.Build(header)
	if err != nil {
		return nil, nil, err
	}
	request.Report.Adapt(d.adapted...)

	e := &encoder{request: request, tools: d.tools.origins, turn: current, forCodex: isCodex(header)}
	if !stored {
		current.socket = d.socket
	}
	if stored || d.socket != nil {
		e.store = d.store
	}
	e.head = d.head(current.id, time.Now(), stored)
	return request, e, nil
}

func (d *decoder) readOptions() {
	r := &d.request
	r.Model = d.root.Get("model").Text()
	r.MaxTokens = d.root.Get("max_output_tokens").Int()
	r.SingleCall = !d.root.Get("parallel_tool_calls").Bool(true)
	r.Set("temperature", d.root.Get("temperature").Number())
	r.Set("top_p", d.root.Get("top_p").Number())

	d.readEffort(d.root.Get("reasoning"))

	format := d.root.Get("text").Get("format")
	switch format.Get("type").Text() {
	case "", "text":
	case "json_object":
		r.Format.JSON = true
	case "json_schema":
		r.Format = translate.Format{
			Schema: format.Get("schema").Need().Object(), Name: format.Get("name").Text(),
			Description: format.Get("description").Text(), Strict: format.Get("strict").Bool(false),
		}
	default:
		format.Get("type").Fail("must be text, json_object or json_schema")
	}
}

func (d *decoder) readEffort(reasoning *translate.Value) {
	switch effort := reasoning.Get("effort").Text(); effort {
	case "":
	case "none":
		d.request.Thinking = chat.ThinkingOff
	default:
		d.request.Thinking = chat.Thinking(effort)
	}
}

// addHistory adds the earlier turns and the current one's input to the conversation.
func (d *decoder) addHistory(current *turn, previous string) error {
	if previous != "" {
		current.parent = d.store.response(d.caller, d.socket, previous)
		if current.parent == nil {
			missing := chat.Errorf(http.StatusBadRequest, "previous_response_not_found",
				"Previous response with id %.80q not found. It was not stored, has expired, or is on another replica.", previous)
			missing.Param = "previous_response_id"
			return missing
		}
	}
	// References are small and what they stand for is not, so the request's own size does not bound this.
	size := current.wholeSize()
	if size > completions.MaxBody {
		return chat.Errorf(http.StatusRequestEntityTooLarge, "request_too_large",
			`"input" and the history that it refers to are larger than the limit of %d bytes`, completions.MaxBody)
	}
	if d.memory != nil {
		if err := d.memory.Expand(int(size)); err != nil {
			return err
		}
	}
	history := current.history()
	for i := range history {
		history[i].addTo(&d.request.Conversation)
		if err := d.applyChange(history[i].change); err != nil {
			return err
		}
	}
	if d.request.Empty() && d.generates() {
		d.root.Get("input").Fail("must hold at least one message")
	}
	return d.root.Err()
}

// generates is false for a request on a socket that only prepares a history to be continued.
func (d *decoder) generates() bool { return d.socket == nil || d.root.Get("generate").Bool(true) }

func (d *decoder) report(change string) {
	if len(d.adapted) == 0 || d.adapted[len(d.adapted)-1] != change {
		d.adapted = append(d.adapted, change)
	}
}
