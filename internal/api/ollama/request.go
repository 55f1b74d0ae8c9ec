package ollama

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/fields"
	"github.com/toolhoist/toolhoist/internal/api/translate"
	"github.com/toolhoist/toolhoist/internal/chat"
)

func parseRequest(in api.Incoming) (*chat.Request, error) {
	root, err := translate.Parse(in.Body)
	if err != nil {
		return nil, err
	}
	r := translate.Request{Model: root.Get("model").Need().Text(), Stream: root.Get("stream").Bool(true)}
	for message := range root.Get("messages").Need().Items() {
		readMessage(&r.Conversation, message)
	}
	for tool := range root.Get("tools").Items() {
		function := tool.Get("function").Need()
		r.Tools = append(r.Tools, translate.Tool{
			Name: function.Get("name").Need().Text(), Description: function.Get("description").Text(),
			Parameters: function.Get("parameters").Object(),
		})
	}
	r.Format, r.Thinking = readFormat(root.Get("format")), readThink(root.Get("think"))
	readOptions(&r, root.Get("options"))
	if root.Get("logprobs").Bool(false) {
		r.Set("logprobs", "true")
		r.Set("top_logprobs", root.Get("top_logprobs").Number())
	}
	r.Pass(root, fields.Ollama)
	if err := root.Err(); err != nil {
		return nil, err
	}
	built, err := r.Build(in.Header)
	if err != nil {
		return nil, err
	}
	built.Native = &chat.Native{Body: root.Raw(), Messages: built.Messages}
	return built, nil
}

func readMessage(c *translate.Conversation, message *translate.Value) {
	text := message.Get("content").Text()
	parts := []translate.Part{{Text: text}}
	for image := range message.Get("images").Items() {
		parts = append(parts, translate.Part{Image: dataURL(image)})
	}
	switch strings.ToLower(message.Get("role").Need().Text()) {
	case "system", "developer":
		c.System(text)
	case "assistant":
		c.Reasoning(message.Get("thinking").Text())
		c.Assistant(text)
		for call := range message.Get("tool_calls").Items() {
			function := call.Get("function").Need()
			c.Call(call.Get("id").Text(), function.Get("name").Need().Text(), function.Get("arguments").Object())
		}
	case "tool":
		c.Result(message.Get("tool_call_id").Text(), message.Get("tool_name").Text(), parts...)
	default: // Ollama takes any role, since some templates have their own, such as "control"
		c.User(parts...)
	}
}

var lineBreaks = strings.NewReplacer("\r", "", "\n", "")

// dataURL names the media type of bare base64, by its first bytes.
func dataURL(image *translate.Value) string {
	const enough = 32 // characters, which is past the longest signature of an image
	data := lineBreaks.Replace(image.Need().Text())
	head, err := base64.StdEncoding.DecodeString(data[:min(len(data), enough)])
	if err != nil {
		image.Fail("must be base64, with no data: prefix")
	}
	mediaType, _, _ := strings.Cut(http.DetectContentType(head), ";")
	return "data:" + mediaType + ";base64," + data
}

func readFormat(format *translate.Value) translate.Format {
	switch {
	case format.IsObject():
		return translate.Format{Schema: format.Object()}
	case format.IsText() && format.Text() == "json":
		return translate.Format{JSON: true}
	case format.Exists() && format.Raw() != `""`:
		format.Fail(`must be "json" or a JSON schema`)
	}
	return translate.Format{}
}

func readThink(think *translate.Value) chat.Thinking {
	switch {
	case !think.Exists():
		return ""
	case think.IsText():
		return chat.Thinking(think.Text())
	case think.Bool(true):
		return chat.ThinkingOn
	}
	return chat.ThinkingOff
}

// readOptions takes the options that other servers have too. The others reach only Ollama, through chat.Native.
func readOptions(r *translate.Request, options *translate.Value) {
	r.MaxTokens = options.Get("num_predict").Int()
	for _, name := range []string{"temperature", "top_p", "seed", "frequency_penalty", "presence_penalty"} {
		r.Set(name, options.Get(name).Number())
	}
	r.Set("stop", options.Get("stop").Texts())
	r.PassSampling(options)
}
