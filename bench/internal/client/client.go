// Package client asks a backend or the proxy through openai-go, as an agent would, and records what it receives.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/secret"
)

const maxErrorBytes = 1 << 16

// Request is one streamed chat request.
type Request struct {
	Model       string
	Messages    []task.Message
	Tools       []task.Tool
	Temperature float64
	MaxTokens   int
	Seed        int64
	Logprobs    bool
}

func (r Request) params() openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{
		Model: r.Model, Temperature: openai.Float(r.Temperature), Seed: openai.Int(r.Seed),
		MaxTokens:     openai.Int(int64(r.MaxTokens)), // Ollama ignores the newer max_completion_tokens
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	if r.Logprobs {
		params.Logprobs = openai.Bool(true)
	}
	for _, message := range r.Messages {
		params.Messages = append(params.Messages, messageParam(message))
	}
	if len(r.Tools) > 0 {
		// The library's own type keeps a schema in a map, which would lose the order of the parameters.
		type declaration struct {
			Type     string    `json:"type"`
			Function task.Tool `json:"function"`
		}
		tools := make([]declaration, len(r.Tools))
		for i, tool := range r.Tools {
			tools[i] = declaration{"function", tool}
		}
		params.SetExtraFields(map[string]any{"tools": tools})
	}
	return params
}

// Body is the request as JSON.
func (r Request) Body() []byte {
	body, _ := json.Marshal(r.params()) // a request that cannot be encoded fails when it is sent
	return body
}

func messageParam(m task.Message) openai.ChatCompletionMessageParamUnion {
	switch m.Role {
	case task.System:
		return openai.SystemMessage(m.Content)
	case task.ToolResult:
		return openai.ToolMessage(m.Content, m.CallID)
	case task.Assistant:
		message := openai.AssistantMessage(m.Content)
		for _, call := range m.Calls {
			function := openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Arguments}
			message.OfAssistant.ToolCalls = append(message.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
				OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{ID: call.ID, Function: function},
			})
		}
		return message
	}
	return openai.UserMessage(m.Content)
}

// Client asks one server. It takes nothing from the environment, so OPENAI_API_KEY never reaches a backend.
type Client struct {
	URL       string // the base URL
	Key       string
	Transport http.RoundTripper
	Secrets   secret.Set // hidden where an error repeats them
}

// Ask returns an error only if no answer began or ctx ended. A refusal or a broken stream is a Reply with its Error set.
func (c Client) Ask(ctx context.Context, request Request) (task.Reply, error) {
	start := time.Now()
	return c.ask(ctx, request, func() time.Duration { return time.Since(start) })
}

func (c Client) ask(ctx context.Context, request Request, elapsed func() time.Duration) (task.Reply, error) {
	var reply task.Reply
	answered := false
	watch := func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		response, err := next(r)
		answered = err == nil
		if answered && response.StatusCode != http.StatusOK {
			body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status says enough
			_ = response.Body.Close()
			response.Body = io.NopCloser(bytes.NewReader(body))
			reply.Status = response.StatusCode
			reply.Error = fmt.Sprintf("%d: %.300s", reply.Status, c.Secrets.Hide(strings.TrimSpace(chat.ErrorMessage(body))))
		}
		return response, err
	}
	options := []option.RequestOption{
		option.WithBaseURL(c.URL), option.WithMaxRetries(0), option.WithMiddleware(watch),
		option.WithHTTPClient(&http.Client{Transport: c.Transport}),
	}
	if c.Key != "" {
		options = append(options, option.WithHeader("Authorization", "Bearer "+c.Key))
	}
	service := openai.NewChatCompletionService(options...)
	stream := service.NewStreaming(ctx, request.params())
	defer stream.Close()
	var chunks accumulator
	for stream.Next() {
		if chunks.add(stream.Current(), &reply) && reply.FirstToken == 0 {
			reply.FirstToken = seconds(elapsed())
		}
		if reply.FirstWord == 0 && strings.TrimSpace(chunks.content.String()) != "" {
			reply.FirstWord = seconds(elapsed())
		}
		if reply.FirstCall == 0 && len(chunks.calls.Choices) > 0 {
			reply.FirstCall = seconds(elapsed())
		}
	}
	chunks.fill(&reply)
	reply.Seconds = seconds(elapsed())
	err := stream.Err()
	switch {
	case ctx.Err() != nil:
		return reply, context.Cause(ctx)
	case !answered:
		return reply, err
	case err != nil:
		reply.Error = cmp.Or(reply.Error, fmt.Sprintf("the stream broke: %.300s", c.Secrets.Hide(err.Error())))
	case reply.Finish == "":
		reply.Error = "the stream ended without a finish reason"
	}
	return reply, nil
}

func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

// accumulator joins the chunks of a reply.
type accumulator struct {
	calls              openai.ChatCompletionAccumulator
	content, reasoning strings.Builder
	spent              chat.Tokens // by all of the proxy's attempts, which is what the reply cost
}

// add reports whether the chunk held text, reasoning or a call.
func (a *accumulator) add(chunk openai.ChatCompletionChunk, reply *task.Reply) bool {
	account := gjson.Get(chunk.RawJSON(), "toolhoist")
	a.spent = cmp.Or(chat.TokensOf(account.Get("usage").Raw), a.spent)
	used := cmp.Or(a.spent, chat.Tokens{Prompt: chunk.Usage.PromptTokens, Completion: chunk.Usage.CompletionTokens})
	if used.Prompt+used.Completion > 0 {
		reply.PromptTokens, reply.CompletionTokens = int(used.Prompt), int(used.Completion)
	}
	reply.CachedTokens = cmp.Or(int(chunk.Usage.PromptTokensDetails.CachedTokens), reply.CachedTokens)
	if account.IsObject() {
		_ = json.Unmarshal([]byte(account.Raw), &reply.Proxy) // what cannot be read is left out
	}
	if len(chunk.Choices) == 0 {
		return false
	}
	choice := chunk.Choices[0]
	reply.Finish = cmp.Or(choice.FinishReason, reply.Finish)
	for _, token := range choice.Logprobs.Content {
		reply.Tokens = append(reply.Tokens, chat.Token{Text: token.Token, Logprob: token.Logprob})
	}
	delta := gjson.Parse(choice.Delta.RawJSON())
	thought := cmp.Or(delta.Get("reasoning_content").String(), delta.Get("reasoning").String())
	a.content.WriteString(choice.Delta.Content)
	a.reasoning.WriteString(thought)
	if len(choice.Delta.ToolCalls) > 0 {
		a.calls.AddChunk(chunk)
	}
	return choice.Delta.Content != "" || thought != "" || len(choice.Delta.ToolCalls) > 0
}

func (a *accumulator) fill(reply *task.Reply) {
	reply.Content, reply.Reasoning = a.content.String(), a.reasoning.String()
	if len(a.calls.Choices) == 0 {
		return
	}
	for _, call := range a.calls.Choices[0].Message.ToolCalls {
		reply.Calls = append(reply.Calls, task.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
}
