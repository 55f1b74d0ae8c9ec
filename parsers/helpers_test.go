package parsers_test

import (
	"encoding/json"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/fixtures"
	"github.com/toolhoist/toolhoist/parsers"
)

// offered returns the options of a request that offers the fixtures' tools.
var offered = sync.OnceValue(func() parsers.Options {
	text, err := fixtures.Cases.ReadFile("cases/tools.json")
	if err != nil {
		panic(err)
	}
	return parsers.Options{Tools: toolsOf(string(text))}
})

// toolsOf reads a list of tools as a request has it.
func toolsOf(text string) *parsers.Toolset {
	var list []struct {
		Function struct {
			Name       string
			Parameters json.RawMessage
		}
	}
	if err := json.Unmarshal([]byte(text), &list); err != nil {
		panic(err)
	}
	var tools []parsers.Tool
	for _, t := range list {
		tools = append(tools, parsers.Tool{Name: t.Function.Name, Parameters: t.Function.Parameters})
	}
	return parsers.NewToolset(tools)
}

// outcome is all that came of a reply.
type outcome struct {
	Prose, Thought string
	Calls          []parsers.Call
	Faults         []parsers.Fault
	Invented       int
	Torn           int // events that divide a character
	Summary        parsers.Summary
}

// recorder gathers events.
type recorder struct {
	outcome
	prose, thought strings.Builder
}

func (r *recorder) emit(e parsers.Event) {
	if !utf8.Valid(e.Text) {
		r.Torn = 1
	}
	switch e.Kind {
	case parsers.Prose:
		r.prose.Write(e.Text)
	case parsers.Thought:
		r.thought.Write(e.Text)
	case parsers.Called:
		r.Calls = append(r.Calls, *e.Call)
	case parsers.Dropped:
		r.Faults = append(r.Faults, *e.Fault)
	case parsers.Invented:
		r.Invented++
	}
}

func (r *recorder) result(s parsers.Summary) outcome {
	r.Prose, r.Thought, r.Summary = r.prose.String(), r.thought.String(), s
	return r.outcome
}

// calls returns each call as its name and arguments.
func (o outcome) calls() []string {
	var all []string
	for _, call := range o.Calls {
		all = append(all, call.Name+call.Arguments)
	}
	return all
}

// scan streams a reply in pieces whose sizes repeat. Each piece is overwritten once it has been written.
func scan(o parsers.Options, reply string, end parsers.End, sizes ...int) outcome {
	var r recorder
	s := parsers.NewScanner(o, r.emit)
	for i := 0; reply != ""; i++ {
		n := len(reply)
		if len(sizes) > 0 {
			n = min(n, sizes[i%len(sizes)])
		}
		piece := []byte(reply[:n])
		s.Write(parsers.Content, piece)
		clear(piece)
		reply = reply[n:]
	}
	return r.result(s.Close(end))
}

func parse(o parsers.Options, reply string, end parsers.End) outcome {
	var r recorder
	return r.result(parsers.Parse(o, "", reply, end, r.emit))
}
