// Package examples teaches a model to call by showing it: the tools' signatures, and turns in which each is called.
// All of it depends on the tools alone, so that the backend's prefix cache hits from turn to turn.
package examples

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/internal/schema"
)

// Auto is the setting that makes every example from the tools.
const Auto = "auto"

// The limits on examples, each of which the model has to read.
const (
	maxCalls   = 20
	maxNoCalls = 9
)

// Source makes the examples for a list of tools.
type Source struct {
	written []written // by the user, for any tools
	cache   [16]atomic.Pointer[Set]
}

// Open takes Auto or the path of a suite.
func Open(setting string) (*Source, error) {
	if strings.EqualFold(strings.TrimSpace(setting), Auto) {
		return &Source{}, nil
	}
	turns, err := readSuite(setting)
	return &Source{written: turns}, err
}

// Set is what a model is shown of one list of tools.
type Set struct {
	Instruction string
	Turns       []prompt.Example
	Grammar     string // in GBNF: any prose, and only valid calls

	tools  string // as the request had them
	values []gjson.Result
}

// Shown returns the example turns, of which a nil Set has none.
func (s *Set) Shown() []prompt.Example {
	if s == nil {
		return nil
	}
	return s.Turns
}

const maxCached = 1 << 20 // bytes of one list of tools

var seed = maphash.MakeSeed()

// For returns the set for a request's tools. If ctx ends first, the set is unfinished.
func (s *Source) For(ctx context.Context, r *chat.Request) *Set {
	list := r.Get("tools").Raw
	slot := &s.cache[maphash.String(seed, list)%uint64(len(s.cache))]
	if known := slot.Load(); known != nil && known.tools == list {
		return known
	}
	set := s.build(ctx, strings.Clone(list)) // or the cache would hold on to the whole conversation
	if len(list) <= maxCached && ctx.Err() == nil {
		slot.Store(set)
	}
	return set
}

type tool struct {
	name, description string
	parameters        node
}

func readTools(ctx context.Context, list string) (tools []tool) {
	for _, entry := range gjson.Parse(list).Array() {
		if function := entry.Get("function"); function.IsObject() {
			entry = function
		}
		if name := entry.Get("name").Str; name != "" {
			tools = append(tools, tool{name, oneLine(entry.Get("description").Str), newNode(ctx, entry.Get("parameters"))})
		}
	}
	return tools
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (s *Source) build(ctx context.Context, list string) *Set {
	tools := readTools(ctx, list)
	set := &Set{tools: list, Instruction: instruction(tools), Grammar: grammar(tools)}
	calls := s.calls(tools)
	for _, call := range calls {
		set.values = appendLeaves(set.values, gjson.Parse(call.Arguments))
	}
	set.Turns = interleave(withResults(calls), s.noCalls(calls))
	return set
}

func instruction(tools []tool) string {
	return "You can call these tools:\n" + signatures(tools) +
		"\nWhen a tool fits, reply with " + prompt.ExampleOpener + "and the tool. Otherwise answer in plain words."
}

func signatures(tools []tool) string {
	var lines []string
	for _, t := range tools {
		lines = append(lines, strings.TrimSuffix(t.name+"("+t.parameters.fields()+") - "+t.description, " - "))
	}
	return strings.Join(lines, "\n")
}

// calls gives every tool its first example before any gets a second.
func (s *Source) calls(tools []tool) (calls []prompt.Example) {
	byTool := make([][]prompt.Example, len(tools))
	values := &inventor{}
	for i, t := range tools {
		for _, w := range s.written {
			if example, ok := w.of(t); ok {
				byTool[i] = append(byTool[i], example)
			}
		}
		if len(byTool[i]) == 0 && i < maxCalls {
			byTool[i] = invented(t, values)
		}
	}
	for round := range maxCalls {
		for _, examples := range byTool {
			if round < len(examples) && len(calls) < maxCalls {
				calls = append(calls, examples[round])
			}
		}
	}
	return calls
}

// invented makes a user's turn of the description, as in "Walk forward by a distance in metres: 17.". It makes none if
// the values that it can think of do not fit, as with a pattern.
func invented(t tool, values *inventor) []prompt.Example {
	arguments := values.object(t.parameters)
	if !t.accepts(arguments) {
		return nil
	}
	sentence, _, _ := strings.Cut(cmp.Or(t.description, strings.ReplaceAll(t.name, "_", " ")), ". ")
	user := strings.TrimSuffix(sentence, ".")
	if said := inWords(gjson.Parse(arguments)); said != "" {
		user += ": " + said
	}
	return []prompt.Example{{User: user + ".", Tool: t.name, Arguments: arguments}}
}

func (t tool) accepts(arguments string) bool {
	return !t.parameters.IsObject() || schema.Check([]byte(t.parameters.Raw), arguments) == nil
}

// inWords writes {"room": "maple"} as "maple", and {"x": 17, "y": 23} as "x 17, y 23".
func inWords(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.String()
	}
	named := len(value.Map()) > 1
	var parts []string
	for key, inner := range value.ForEach {
		if named {
			parts = append(parts, key.Str+" "+inWords(inner))
		} else {
			parts = append(parts, inWords(inner))
		}
	}
	return strings.Join(parts, ", ")
}

var smallTalk = []prompt.Example{
	{User: "Hi there!", Reply: "Hello! How can I help?"},
	{User: "What is the opposite of cold?", Reply: "Hot."},
	{User: "Thank you, that was kind.", Reply: "You're welcome."},
	{User: "I hope you are well today.", Reply: "I am, thank you."},
}

// noCalls keep the model from learning that every turn is a call.
func (s *Source) noCalls(calls []prompt.Example) []prompt.Example {
	turns := slices.Concat(smallTalk, s.lookAlikes(calls))
	for _, w := range s.written {
		if w.tool == "" && len(turns) < maxNoCalls {
			turns = append(turns, prompt.Example{User: w.user, Reply: "All right."})
		}
	}
	return turns
}

// lookAlikes name an act and need no call. They are made of invented examples, which are commands like the descriptions that
// they come from, and where possible of those with values.
func (s *Source) lookAlikes(calls []prompt.Example) []prompt.Example {
	impossible := prompt.Example{User: "Bake me a cake.", Reply: "Sorry, I can't do that."}
	commands := slices.DeleteFunc(slices.Clone(calls), func(call prompt.Example) bool {
		return slices.ContainsFunc(s.written, func(w written) bool { return w.user == call.User })
	})
	withValues := slices.DeleteFunc(slices.Clone(commands), func(call prompt.Example) bool { return call.Arguments == "{}" })
	if len(withValues) > 0 {
		commands = withValues
	}
	if len(commands) == 0 {
		return []prompt.Example{impossible}
	}
	last := len(commands) - 1
	return []prompt.Example{
		{User: "Don't " + lowerFirst(commands[last].User), Reply: "Okay, I won't."},
		impossible,
		{User: "Yesterday my friend had to " + lowerFirst(commands[min(1, last)].User), Reply: "I see."},
	}
}

func lowerFirst(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToLower(text[:size]) + text[size:]
}

// withResults shows what to say after a look-up, an act and a failure, on three calls that lie apart.
func withResults(calls []prompt.Example) []prompt.Example {
	show := func(at int, result, reply string) {
		if at >= 0 && at < len(calls) && calls[at].Result == "" {
			calls[at].Result, calls[at].Reply = result, reply
		}
	}
	show(0, `{"value":73}`, "It is 73.")
	show(len(calls)/2, `{"ok":true}`, "Done.")
	show(len(calls)-2, `{"error":"it is jammed"}`, "Sorry, it is jammed.")
	return calls
}

// interleave spreads the turns without a call evenly among the others, and ends on a call.
func interleave(calls, noCalls []prompt.Example) (turns []prompt.Example) {
	for i, turn := range noCalls {
		turns = append(append(turns, turn), calls[i*len(calls)/len(noCalls):(i+1)*len(calls)/len(noCalls)]...)
	}
	return turns
}
