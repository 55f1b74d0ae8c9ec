package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/scenario"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/toollist"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// surface is one of the suite that is being made. ids holds those that its scenarios have taken.
type surface struct {
	scenario.Draft
	node, scenarios *yaml.Node
	backlog         *backlog
	ids             map[string]bool
}

func (s *suite) openSurface(node mapping) (*surface, error) {
	draft, err := scenario.OpenDraft(node.Node, s.scoring)
	if err != nil {
		return nil, withoutLine(err)
	}
	opened := &surface{Draft: draft, node: node.Node, scenarios: node.list("scenarios"), ids: map[string]bool{}}
	for _, written := range opened.scenarios.Content {
		if _, id := yamlfile.Lookup(written, "id"); id != nil {
			opened.ids[id.Value] = true
		}
	}
	s.surfaces = append(s.surfaces, opened)
	return opened, nil
}

// surfaceFor returns the surface with this persona and these tools, which it adds if there is none.
func (s *suite) surfaceFor(persona string, tools []toollist.Tool) (*surface, error) {
	persona = strings.TrimSpace(persona)
	names := map[string]bool{}
	for _, other := range s.surfaces {
		if other.Persona() == persona && slices.EqualFunc(other.Tools(), tools, sameTool) {
			return other, nil
		}
		names[other.Name()] = true
	}
	declared := sequence()
	for _, t := range tools {
		parameters, err := parse(parametersOf(t))
		if err != nil {
			return nil, fmt.Errorf("the parameters of %s: %w", t.Name, err)
		}
		node := newMapping().setText("name", t.Name).setText("description", t.Description).set("parameters", parameters)
		if t.ReadOnly {
			node.set("query", plain("true"))
		}
		declared.Content = append(declared.Content, node.Node)
	}
	node := newMapping().setText("name", unused("agent", names)).setText("persona", persona).set("tools", declared)
	added, err := s.openSurface(node)
	all := s.root.list("surfaces")
	all.Content = append(all.Content, node.Node)
	return added, err
}

// parametersOf fills in what the APIs let a declaration leave out.
func parametersOf(t toollist.Tool) string {
	schema := string(t.Parameters)
	switch {
	case len(gjson.Parse(schema).Map()) == 0:
		return `{"type":"object","properties":{}}`
	case !gjson.Get(schema, "type").Exists():
		schema, _ = sjson.Set(schema, "type", "object") // a plain key of an object can be set
	}
	return schema
}

func sameTool(known task.Tool, t toollist.Tool) bool {
	return known.Name == t.Name && known.Description == strings.TrimSpace(t.Description) &&
		canonical.JSON(string(known.Parameters)) == canonical.JSON(parametersOf(t))
}

// addTools makes one surface of all the sources, as an agent with several MCP servers has all their tools.
func (s *suite) addTools(ctx context.Context, in Input, files []file) error {
	in.Paths, in.Texts = nil, map[string][]byte{}
	for _, f := range files {
		in.Paths, in.Texts[f.path] = append(in.Paths, f.path), f.text
	}
	list, notes, err := in.Load(ctx)
	switch {
	case err != nil:
		return err
	case len(list.Tools) == 0 && in.Persona != "":
		return errors.New("--persona goes with a tool list: recordings and suites have their own")
	case len(list.Tools) == 0:
		return nil
	}
	s.notes = append(s.notes, notes...)
	s.listed, err = s.surfaceFor(cmp.Or(in.Persona, personaOf(list.Request)), list.Tools)
	if err != nil {
		return fmt.Errorf("%s: %w", cmp.Or(strings.Join(in.Paths, ", "), "the MCP server's tools"), err)
	}
	return nil
}

// idFor makes a free id from the first words of what is said.
func (s *surface) idFor(said string) string { return unused(firstWords(said), s.ids) }

func firstWords(said string) string {
	const mostWords = 6
	said = strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(said))
	words := strings.FieldsFunc(said, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	if len(words) == 0 {
		words = []string{"turn"}
	}
	return fmt.Sprintf("%.48s", strings.Join(words[:min(len(words), mostWords)], "_"))
}

func unused(name string, taken map[string]bool) string {
	numbered := name
	for n := 2; taken[numbered]; n++ {
		numbered = fmt.Sprintf("%s_%d", name, n)
	}
	return numbered
}

// add adds a scenario if it has no mistake.
func (s *surface) add(id string, written mapping) error {
	if s.ids[id] {
		return fmt.Errorf("the id %q is already used", id)
	}
	if err := s.Check(written.Node); err != nil {
		return withoutLine(err)
	}
	s.ids[id], s.scenarios.Content = true, append(s.scenarios.Content, written.Node)
	return nil
}

// checkCall returns the mistake in one expected call.
func (s *surface) checkCall(call mapping) error {
	alone := expect(newMapping().setText("id", "any").setText("user", "any"), []*yaml.Node{call.Node})
	return withoutLine(s.Check(alone.Node))
}

// expect writes the calls into a scenario, each a mapping with a tool and its arguments.
func expect(written mapping, calls []*yaml.Node) mapping {
	switch len(calls) {
	case 0:
		return written.set("tool", plain("none"))
	case 1:
		written.Content = append(written.Content, calls[0].Content...)
		return written
	}
	return written.set("calls", sequence(calls...))
}

// addOutline gives a surface the one scenario that suits any tools, and a comment to fill in for each tool.
func (s *surface) addOutline() {
	hello := expect(newMapping().setText("id", "hello").setText("user", "Hello."), nil)
	for _, t := range s.Tools() {
		var arguments []string
		for _, name := range gjson.GetBytes(t.Parameters, "required").Array() {
			arguments = append(arguments, name.Str+": ...")
		}
		line := fmt.Sprintf("- {id: %s, user: ..., tool: %[1]s, arguments: {%s}}", t.Name, strings.Join(arguments, ", "))
		hello.HeadComment += comment(line) + "\n"
	}
	s.scenarios.Content = append(s.scenarios.Content, hello.Node)
}

// comment keeps a text on one line, where it cannot become part of the suite.
func comment(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
	return fmt.Sprintf("# %.200s", strings.Join(words, " "))
}
