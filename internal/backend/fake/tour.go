package fake

import (
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Stop is one exchange of the demo's tour.
type Stop struct {
	Path, Body string

	question     string
	reply, retry Reply
}

const (
	tourSchema = `{"type":"object","properties":{"room":{"type":"string"},"brightness":{"type":"integer"}},"required":["room"]}`
	chatTools  = `"tools":[{"type":"function","function":{"name":"set_light","parameters":` + tourSchema + `}}]`
)

func stop(path, question, fields string, reply, retry Reply) Stop {
	conversation := `"messages":[{"role":"user","content":"` + question + `"}]`
	if path == "/v1/responses" {
		conversation = `"input":"` + question + `"`
	}
	return Stop{path, `{"model":"` + DemoModel + `","stream":true,` + conversation + "," + fields + "}", question, reply, retry}
}

// Tour returns requests in each protocol that the Demo backend answers with the usual faults, for the inspector to show.
func Tour() []Stop {
	const chat = "/v1/chat/completions"
	const tooLong = `{"error":{"message":"the request exceeds the context size"}}`
	return []Stop{
		stop(chat, "Read me the whole manual.", chatTools,
			Reply{Status: http.StatusBadRequest, Content: tooLong}, Reply{}),
		stop("/api/chat", "Lights on in the hall.", chatTools,
			Reply{Content: `<|tool_call>call:set_light{room:<|"|>hall<|"|>,brightness:100}<tool_call|>`}, Reply{}),
		stop("/v1/messages", "Good morning!", `"max_tokens":200,"tools":[{"name":"set_light","input_schema":`+tourSchema+`}]`,
			Reply{Content: "<think>A greeting, so no tool is needed.</think>Good morning! What can I do for you?"}, Reply{}),
		stop("/v1/responses", "Turn the porch light off.",
			`"tools":[{"type":"function","name":"set_light","parameters":`+tourSchema+`}]`,
			Reply{Content: "Turning it off.\n<tool_call>\n?? porch, off\n</tool_call>"},
			Reply{Content: `{"name": "set_light", "arguments": {"room": "porch", "brightness": 0}}`}),
		stop(chat, "Dim the kitchen for dinner, please.", chatTools,
			Reply{Content: "<think>\nThey want softer light in the kitchen. About a third should do.\n</think>\n\n" +
				"Of course, dimming it now.\n<tool_call>\n" +
				"{'name': 'set_light', 'arguments': {'room': 'kitchen', 'brightness': '30',}}\n</tool_call>"}, Reply{}),
	}
}

// tourReply answers a request of the tour.
func tourReply(request gjson.Result) (Reply, bool) {
	for _, s := range Tour() {
		if !strings.HasPrefix(request.Get(`messages.#(role=="user").content`).Str, s.question) {
			continue
		}
		reply := s.reply
		if request.Get("response_format").Exists() {
			reply = s.retry
		}
		reply.Pause = time.Millisecond // so that the timeline has something to show
		return reply, true
	}
	return Reply{}, false
}
