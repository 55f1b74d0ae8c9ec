// Package generate writes scenarios for a list of tools. It draws a call first and words it afterwards, so the label is right
// by construction.
package generate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/schema"
)

// The groups of scenarios. Only the first needs a call.
const (
	Calls        = "calls"
	Negation     = "negation"
	LookAlike    = "look_alike"
	MissingValue = "missing_value"
	Impossible   = "impossible"
)

var groups = []string{Calls, Negation, LookAlike, MissingValue, Impossible}

// Options says what to write. The same options give the same scenarios, if the writer's replies are the same.
type Options struct {
	Count int
	Seed  int64
	// Writer, if not nil, rewords the calls and the negations. Of the other groups no check could tell that the label holds.
	Writer     Writer
	WriterName string
	// Progress, if not nil, is told of each sentence that the writer is done with.
	Progress func(done, total int)
}

// Scenario is one thing that a user says.
type Scenario struct {
	Group, User     string
	Tool, Arguments string // the expected call, in the group Calls
	Reworded        bool

	about string // the tool, also where no call is expected
	facts []string
}

// Result is what was written.
type Result struct {
	Scenarios []Scenario
	// Origin is a sentence on how they were made, for the suite's file.
	Origin string
	Notes  []string
}

// tries is how often a draw is repeated that does not fit its schema, or gives a sentence that is taken.
const tries = 100

type generator struct {
	Options
	random *rand.Rand
	tools  []task.Tool
	taken  map[string]bool // sentences, by their words
	shown  []string        // the examples' calls, as keys of canonical.Call

	asked, thrownOut int
}

// Scenarios covers every tool, and makes a quarter of the turns need no call.
func Scenarios(ctx context.Context, tools []task.Tool, o Options) (Result, error) {
	if o.Count < len(tools) {
		return Result{}, fmt.Errorf(
			"--generate %d cannot cover %d tools: ask for %d or more",
			o.Count,
			len(tools),
			(4*len(tools)+2)/3,
		)
	}
	g := &generator{Options: o, random: rand.New(rand.NewPCG(uint64(o.Seed), 0)), tools: tools, taken: map[string]bool{}}
	if err := g.avoidExamples(ctx); err != nil {
		return Result{}, err
	}
	noCalls := min((o.Count+2)/4, o.Count-len(tools))
	all := slices.Concat(g.calls(o.Count-noCalls), g.noCalls(noCalls))
	if len(all) < o.Count {
		return Result{}, fmt.Errorf("these tools gave only %d different sentences that fit their schemas: "+
			"ask --generate for fewer, or give the parameters examples", len(all))
	}
	slices.SortStableFunc(all, func(a, b Scenario) int {
		return cmp.Or(slices.Index(groups, a.Group)-slices.Index(groups, b.Group), cmp.Compare(a.Tool, b.Tool))
	})
	result := Result{Scenarios: all, Origin: "They are plain sentences made from the tools' descriptions, with no writer."}
	for _, t := range tools {
		if !slices.ContainsFunc(all, func(s Scenario) bool { return s.Tool == t.Name }) {
			result.Notes = append(
				result.Notes,
				fmt.Sprintf("No arguments were found that fit %s: write its scenarios yourself.", t.Name),
			)
		}
	}
	if o.Writer == nil {
		return result, nil
	}
	reworded, err := g.rewordAll(ctx, all)
	result.Origin = fmt.Sprintf("%s worded %d of them; the other %d are plain sentences made from the tools' descriptions.",
		o.WriterName, reworded, len(all)-reworded)
	if g.thrownOut > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("Thrown out: %d of the writer's %d sentences, which lost a value, "+
			"changed the meaning or came twice.", g.thrownOut, g.asked))
	}
	return result, err
}

// avoidExamples keeps a model from being graded on what --examples auto shows it.
func (g *generator) avoidExamples(ctx context.Context) error {
	declared := make([]map[string]any, len(g.tools))
	for i, t := range g.tools {
		declared[i] = map[string]any{"name": t.Name, "description": t.Description, "parameters": t.Parameters}
	}
	body, err := json.Marshal(map[string]any{"tools": declared})
	if err != nil {
		return err
	}
	source, err := examples.Open(examples.Auto)
	if err != nil {
		return err
	}
	for _, example := range source.For(ctx, &chat.Request{Body: body}).Turns {
		g.claim(example.User)
		if example.Tool != "" && example.Arguments != "{}" {
			g.shown = append(g.shown, canonical.Call(example.Tool, example.Arguments))
		}
	}
	return nil
}

// claim takes a sentence, unless one with the same words is taken.
func (g *generator) claim(sentence string) bool {
	key := strings.Join(normalWords(sentence), " ")
	isFree := !g.taken[key]
	g.taken[key] = true
	return isFree
}

// inTurn takes one scenario from each source in turn, and drops a source that has run dry.
func inTurn[T any](count int, sources []T, next func(T) (Scenario, bool)) (all []Scenario) {
	for queue := slices.Clone(sources); len(all) < count && len(queue) > 0; queue = queue[1:] {
		if s, ok := next(queue[0]); ok {
			all, queue = append(all, s), append(queue, queue[0])
		}
	}
	return all
}

func (g *generator) calls(count int) []Scenario {
	return inTurn(count, g.tools, func(t task.Tool) (Scenario, bool) {
		return g.compose(Calls, func() task.Tool { return t })
	})
}

func (g *generator) noCalls(count int) []Scenario {
	at := g.random.IntN(len(g.tools))
	nextTool := func() task.Tool {
		at++
		return g.tools[at%len(g.tools)]
	}
	return inTurn(count, groups[1:], func(group string) (Scenario, bool) { return g.compose(group, nextTool) })
}

func (g *generator) compose(group string, tool func() task.Tool) (Scenario, bool) {
	for try := range tries {
		// A tool with few values may have no call that the examples lack.
		s, ok := g.draft(group, tool(), try < tries/2)
		if ok && g.claim(s.User) {
			return s, true
		}
	}
	return Scenario{}, false
}

func (g *generator) draft(group string, t task.Tool, avoidShown bool) (Scenario, bool) {
	s := Scenario{Group: group, about: t.Name}
	d := &drawing{random: g.random, root: gjson.ParseBytes(t.Parameters)}
	phrase, ok := pick(g.random, acts(t, g.tools)), false
	switch group {
	case Impossible:
		phrase = pick(g.random, wishes)
		ok = !slices.ContainsFunc(g.tools, func(t task.Tool) bool { return sharedWords(phrase, t.Name+" "+t.Description) > 0 })
	case MissingValue:
		required, _ := d.properties(d.root)
		ok = d.members(required, "").isOpen
	default:
		drawn := d.arguments()
		isShown := avoidShown && slices.Contains(g.shown, canonical.Call(t.Name, drawn.json))
		ok = d.nodes <= maxNodes && !isShown && !repeatsDefault(d.root, drawn.json) &&
			schema.Check(t.Parameters, drawn.json) == nil
		if s.facts = drawn.facts; drawn.said != "" {
			phrase += " with " + drawn.said
		}
		if group == Calls {
			s.Tool, s.Arguments = t.Name, drawn.json
		}
	}
	s.User = fmt.Sprintf(pick(g.random, frames[group]), phrase)
	return s, ok
}

// repeatsDefault reports whether an optional argument has its default, so that a call would be as right without it.
func repeatsDefault(parameters gjson.Result, arguments string) bool {
	required, properties := parameters.Get("required").Array(), parameters.Get("properties").Map()
	for name, given := range gjson.Parse(arguments).ForEach {
		isRequired := slices.ContainsFunc(required, func(other gjson.Result) bool { return other.Str == name.Str })
		if standard := properties[name.Str].Get(
			"default",
		); !isRequired && standard.Exists() &&
			standard.String() == given.String() {
			return true
		}
	}
	return false
}

func (g *generator) rewordAll(ctx context.Context, all []Scenario) (reworded int, err error) {
	total := slices.IndexFunc(append(slices.Clip(all), Scenario{}), func(s Scenario) bool {
		return s.Group != Calls && s.Group != Negation
	})
	for i := range total {
		if err := g.reword(ctx, &all[i]); err != nil {
			return 0, fmt.Errorf("the writer: %w", err)
		}
		if all[i].Reworded {
			reworded++
		}
		if g.Progress != nil {
			g.Progress(i+1, total)
		}
	}
	return reworded, nil
}
