package completions

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// appendHead writes the opening of a chunk or a reply, up to where more members can follow.
func appendHead(b []byte, head *chat.Head, object string) []byte {
	id, created := head.ID, head.Created
	if id == "" {
		id = "chatcmpl-" + chat.NewID() + chat.NewID()
	}
	if created == 0 {
		created = time.Now().Unix()
	}
	b = gjson.AppendJSONString(append(b, `{"id":`...), id)
	b = append(append(append(b, `,"object":"`...), object...), `","created":`...)
	b = gjson.AppendJSONString(append(strconv.AppendInt(b, created, 10), `,"model":`...), head.Model)
	if head.Fingerprint != "" {
		b = gjson.AppendJSONString(append(b, `,"system_fingerprint":`...), head.Fingerprint)
	}
	return b
}

// appendThought writes reasoning as one or two members.
func appendThought(b []byte, field chat.ReasoningField, text []byte) []byte {
	if field != chat.InReasoning {
		b = gjson.AppendJSONString(append(b, `"reasoning_content":`...), chat.View(text))
	}
	if field == chat.InBoth {
		b = append(b, ',')
	}
	if field != chat.InReasoningContent {
		b = gjson.AppendJSONString(append(b, `"reasoning":`...), chat.View(text))
	}
	return b
}

// appendCall writes the members of a call.
func appendCall(b []byte, call *chat.ToolCall) []byte {
	b = gjson.AppendJSONString(append(b, `"id":`...), call.ID)
	if call.Type != "" {
		b = gjson.AppendJSONString(append(b, `,"type":`...), call.Type)
		return append(appendMember(b, call.Type, call.Arguments), call.Extra...)
	}
	b = gjson.AppendJSONString(append(b, `,"type":"function","function":{"name":`...), call.Name)
	b = gjson.AppendJSONString(append(b, `,"arguments":`...), call.Arguments)
	return append(append(b, '}'), call.Extra...)
}

// AppendReport writes the toolhoist member, with a comma in front, unless there is nothing to report.
func AppendReport(b []byte, report *chat.Report) []byte {
	if report.Empty() {
		return b
	}
	encoded, _ := json.Marshal(report) // holds only strings, numbers and booleans
	return append(append(b, `,"toolhoist":`...), encoded...)
}

func appendUsage(b []byte, usage string) []byte {
	if usage == "" {
		return b
	}
	return append(append(b, `,"usage":`...), usage...)
}
