package messages

import (
	"cmp"
	"slices"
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
	r := translate.Request{Model: root.Get("model").Need().Text(), Stream: root.Get("stream").Bool(false)}
	refuseProvidersWork(root)
	tools := toolReader{Toolbox: &r.Toolbox}
	tools.readList(root)
	readSystem(&r.Conversation, root.Get("system"))
	messages, output := root.Get("messages").Need(), root.Get("output_config")
	list, effort := slices.Collect(messages.Items()), output.Get("effort").Text()
	if len(list) == 0 {
		messages.Fail("must hold at least one message")
	}
	lastUser := -1
	for i, message := range list {
		if message.Get("role").Text() == "user" {
			lastUser = i
		}
	}
	for i, message := range list {
		if isCleared := i < lastUser && message.Get("clear_at").Text() == "next_user_message"; !isCleared {
			readMessage(&r.Conversation, message)
		}
		tools.readChanges(message.Get("content"))
		effort = cmp.Or(message.Get("output_config").Get("effort").Text(), effort)
	}
	readToolChoice(&r, root.Get("tool_choice"))
	readSampling(&r, root)
	r.Thinking = readThinking(root.Get("thinking"), effort)
	r.ThinkingBudget = root.Get("thinking").Get("budget_tokens").Int()
	for _, format := range []*translate.Value{root.Get("output_format"), output.Get("format")} { // the first is the beta's name
		if format.Exists() {
			r.Format.Schema = format.Get("schema").Need().Object()
		}
	}
	r.Pass(root, fields.Messages)
	if err := root.Err(); err != nil {
		return nil, err
	}
	built, err := r.Build(in.Header)
	if err != nil {
		return nil, err
	}
	if tools.dropped {
		built.Report.Adapt("hosted_tools_dropped")
	}
	built.LimitIsCeiling = built.TokenLimit
	return built, nil
}

// refuseProvidersWork fails a request whose answer would be wrong without what only Anthropic keeps or does.
func refuseProvidersWork(root *translate.Value) {
	if thread := root.Get("thread"); thread.Get("previous_message_id").Exists() {
		thread.Fail(`continues a conversation that only Anthropic would have kept; send all of it in "messages"`)
	}
	if compaction := root.Get("compaction"); compaction.Exists() {
		compaction.Fail("needs Anthropic's own route; ask the model for a summary instead")
	}
}

// attribution begins a line of Claude Code's that differs by conversation, and so would spoil the prefix cache.
const attribution = "x-anthropic-billing-header"

func readSystem(c *translate.Conversation, content *translate.Value) {
	if content.IsText() {
		text := content.Text()
		if strings.HasPrefix(text, attribution) {
			_, text, _ = strings.Cut(text, "\n")
		}
		c.System(text)
		return
	}
	for block := range blocks(content) {
		if text := block.Get("text").Text(); !strings.HasPrefix(text, attribution) {
			c.System(text)
		}
	}
}

func readMessage(c *translate.Conversation, message *translate.Value) {
	role, content := message.Get("role").Need(), message.Get("content")
	if !content.Exists() {
		content.Need()
	}
	switch role.Text() {
	case "user":
		readUser(c, content)
	case "assistant":
		readAssistant(c, content)
	case "system":
		readSystem(c, content)
	default:
		role.Fail(`must be "user", "assistant" or "system"`)
	}
}

// readUser puts the results first, wherever they stand, since they must follow their calls at once.
func readUser(c *translate.Conversation, content *translate.Value) {
	if content.IsText() {
		c.User(translate.Part{Text: content.Text()})
		return
	}
	var parts []translate.Part
	hasResult := false
	for block := range blocks(content) {
		if block.Get("type").Text() == "tool_result" {
			c.Result(block.Get("tool_use_id").Need().Text(), "", readResult(block)...)
			hasResult = true
			continue
		}
		more, untranslatable := readBlock(block)
		if untranslatable != nil {
			untranslatable.Fail("cannot be sent to this backend, which takes only text and images by value or URL")
		}
		parts = append(parts, more...)
	}
	if len(parts) > 0 || !hasResult {
		c.User(parts...)
	}
}

// readAssistant leaves out redacted thinking, and the calls and results of hosted tools.
func readAssistant(c *translate.Conversation, content *translate.Value) {
	if content.IsText() {
		c.Assistant(content.Text())
		return
	}
	c.Assistant("") // a turn of nothing else is still a turn
	for block := range blocks(content) {
		switch block.Get("type").Need().Text() {
		case "text":
			c.Assistant(block.Get("text").Text())
		case "thinking":
			c.Reasoning(block.Get("thinking").Text())
		case "compaction": // from a turn with Anthropic: all that is left of the conversation before it
			c.Assistant(block.Get("content").Text())
		case "tool_use":
			c.Call(block.Get("id").Text(), block.Get("name").Need().Text(), block.Get("input").Object())
		}
	}
}

func readToolChoice(r *translate.Request, choice *translate.Value) {
	if !choice.Exists() {
		return
	}
	r.SingleCall = choice.Get("disable_parallel_tool_use").Bool(false)
	kind := choice.Get("type")
	switch kind.Text() {
	case "auto":
	case "any":
		r.ToolChoice.Required = true
	case "none":
		r.ToolChoice.None = true
	case "tool":
		r.ToolChoice.Name = choice.Get("name").Need().Text()
	default:
		kind.Fail(`must be "auto", "any", "tool" or "none"`)
	}
}

func readSampling(r *translate.Request, root *translate.Value) {
	if limit := root.Get("max_tokens"); limit.Exists() {
		r.MaxTokens = max(limit.Int(), 1) // 0 only warms the cache, and would mean no limit further on
		if limit.Int() < 0 {
			limit.Fail("must not be negative")
		}
	}
	r.Set("temperature", root.Get("temperature").Number())
	r.Set("top_p", root.Get("top_p").Number())
	r.Set("stop", root.Get("stop_sequences").Texts())
}

func readThinking(thinking *translate.Value, effort string) chat.Thinking {
	switch {
	case thinking.Get("type").Text() == "disabled":
		return chat.ThinkingOff
	case effort != "":
		return chat.Thinking(effort)
	case thinking.Exists():
		return chat.ThinkingOn
	}
	return ""
}
