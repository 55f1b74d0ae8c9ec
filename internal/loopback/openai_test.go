package loopback_test

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/loopback"
	"github.com/toolhoist/toolhoist/proxy"
)

// The accumulator is the strictest of the clients about the shape of a stream.
func TestOpenAIGoAccumulatesEveryCall(t *testing.T) {
	backend, stopBackend, err := fake.Start(fake.Backend{Respond: func(gjson.Result) fake.Reply {
		return fake.Reply{Content: `<think>Both.</think>One moment.<|tool_call>call:wait{minutes:<|"|>1<|"|>}<tool_call|>` +
			`<|tool_call>call:wait{minutes:2}<tool_call|>`}
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer stopBackend()
	base, stop, err := loopback.Start(proxy.Backend{URL: backend, Retries: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer stop()

	client := openai.NewClient(option.WithBaseURL(base), option.WithAPIKey(""))
	stream := client.Chat.Completions.NewStreaming(context.Background(), openai.ChatCompletionNewParams{
		Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Wait twice.")},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
		Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: "wait", Parameters: map[string]any{"properties": map[string]any{"minutes": map[string]any{"type": "integer"}}},
		})},
	})
	defer stream.Close()
	var reply openai.ChatCompletionAccumulator
	var released []string
	for stream.Next() {
		if !reply.AddChunk(stream.Current()) {
			t.Fatalf("the accumulator refused %s", stream.Current().RawJSON())
		}
		if call, ok := reply.JustFinishedToolCall(); ok {
			released = append(released, call.Name+call.Arguments)
		}
	}
	if err := stream.Err(); err != nil {
		t.Fatal(err)
	}
	choice := reply.Choices[0]
	got := []any{
		choice.Message.Content,
		released,
		len(choice.Message.ToolCalls),
		choice.FinishReason,
		reply.Usage.TotalTokens > 0,
	}
	want := []any{"One moment.", []string{`wait{"minutes":1}`, `wait{"minutes":2}`}, 2, "tool_calls", true}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
