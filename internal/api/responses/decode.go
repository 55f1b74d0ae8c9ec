package responses

import (
	"time"

	"github.com/toolhoist/toolhoist/internal/api/fields"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// decoder reads one request.
type decoder struct {
	root   *translate.Value
	caller *caller
	memory chat.Memory // nil if nothing is counted
	grown  int         // bytes that have come from the store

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
	if err := d.root.Err(); err != nil {
		return nil, nil, err
	}
	current, err := d.addHistory(translate.NewID(responsePrefix), previous)
	if err != nil {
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
	if err := current.plan(stored); err != nil {
		return nil, nil, err
	}
	request.Report.Adapt(d.adapted...)

	e := &encoder{request: request, tools: d.tools.origins, draft: current, forCodex: isCodex(header)}
	e.head = d.head(current.id, time.Now())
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

// generates is false for a request on a socket that only prepares a history to be continued.
func (d *decoder) generates() bool {
	return d.caller.socket == nil || d.root.Get("generate").Bool(true)
}

func (d *decoder) report(change string) {
	if len(d.adapted) == 0 || d.adapted[len(d.adapted)-1] != change {
		d.adapted = append(d.adapted, change)
	}
}
