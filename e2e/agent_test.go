//go:build e2e

package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

const (
	instructions       = "You are a voice assistant."
	question           = "What is the weather in Tokyo?"
	weatherDescription = "Get the current weather in a city."
	tokyoCall          = `get_weather{"location":"Tokyo"}`
)

type history = []openai.ChatCompletionMessageParamUnion

// received is a reply as an agent acts on it.
type received struct {
	Text   string
	Calls  []string // each a name, then its arguments without spaces
	Finish string
}

func saying(text string) received { return received{Text: text, Finish: "stop"} }

func callingAfter(text string) received {
	return received{Text: text, Calls: []string{tokyoCall}, Finish: "tool_calls"}
}

// agent holds one conversation through openai-go.
type agent struct {
	client   openai.Client
	request  openai.ChatCompletionNewParams
	streamed bool
}

// newAgent returns an agent that offers get_weather and is about to ask for the weather in Tokyo.
func newAgent(url string, streamed bool) *agent {
	weather := openai.FunctionDefinitionParam{
		Name:        "get_weather",
		Description: openai.String(weatherDescription),
		Parameters: openai.FunctionParameters{
			"type":       "object",
			"properties": map[string]any{"location": map[string]any{"type": "string"}},
			"required":   []string{"location"},
		},
	}
	client := openai.NewClient(option.WithBaseURL(url+"/v1"), option.WithAPIKey("unused"), option.WithMaxRetries(0))
	return &agent{client: client, streamed: streamed, request: openai.ChatCompletionNewParams{
		Model:    rig.ModelName,
		Messages: history{openai.SystemMessage(instructions), openai.UserMessage(question)},
		Tools:    []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(weather)},
	}}
}

// turn asks for the next reply, and adds it to the conversation with a result for each of its calls.
func (a *agent) turn(ctx context.Context) (received, error) {
	ctx, cancel := context.WithTimeout(ctx, rig.Patience)
	defer cancel()
	completion, err := a.complete(ctx)
	if err != nil {
		return received{}, err
	}
	if len(completion.Choices) != 1 {
		return received{}, fmt.Errorf("the reply has %d choices", len(completion.Choices))
	}
	choice := completion.Choices[0]
	reply := received{Text: strings.TrimSpace(choice.Message.Content), Finish: choice.FinishReason}
	a.add(choice.Message.ToParam())
	for _, call := range choice.Message.ToolCalls {
		reply.Calls = append(reply.Calls, call.Function.Name+gjson.Get(call.Function.Arguments, "@ugly").Raw)
		a.add(openai.ToolMessage(rig.Forecast, call.ID))
	}
	return reply, nil
}

func (a *agent) add(messages ...openai.ChatCompletionMessageParamUnion) {
	a.request.Messages = slices.Concat(a.request.Messages, messages)
}

func (a *agent) complete(ctx context.Context) (*openai.ChatCompletion, error) {
	if !a.streamed {
		return a.client.Chat.Completions.New(ctx, a.request)
	}
	a.request.StreamOptions.IncludeUsage = openai.Bool(true) // as LiveKit and Pipecat do
	stream := a.client.Chat.Completions.NewStreaming(ctx, a.request)
	var whole openai.ChatCompletionAccumulator
	var refused error
	for stream.Next() {
		if !whole.AddChunk(stream.Current()) {
			refused = fmt.Errorf("the accumulator refused %s", stream.Current().RawJSON())
		}
	}
	return &whole.ChatCompletion, errors.Join(refused, stream.Err(), stream.Close())
}

func (a *agent) mustTurn(t *testing.T) received {
	t.Helper()
	reply, err := a.turn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func (a *agent) expect(t *testing.T, want received) {
	t.Helper()
	if diff := cmp.Diff(want, a.mustTurn(t)); diff != "" {
		t.Fatalf("reply (-want +got):\n%s", diff)
	}
}

// expectRefusal checks that the next turn fails with the given status and words.
func (a *agent) expectRefusal(t *testing.T, status int, words string) {
	t.Helper()
	reply, err := a.turn(t.Context())
	var refusal *openai.Error
	if !errors.As(err, &refusal) || refusal.StatusCode != status || !strings.Contains(refusal.Message, words) {
		t.Fatalf("got %+v and error %v, want status %d and %q", reply, err, status, words)
	}
}

// bothWays runs check for a streamed and for an unstreamed conversation.
func bothWays(t *testing.T, check func(t *testing.T, streamed bool)) {
	t.Helper()
	t.Run("streamed", func(t *testing.T) { check(t, true) })
	t.Run("unstreamed", func(t *testing.T) { check(t, false) })
}
