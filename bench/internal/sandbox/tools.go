package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/schema"
)

// maxResult is the most that one call returns, so that no result fills a small model's context.
const maxResult = 8 << 10

// The errors that say something about the call itself, rather than about the project.
var (
	ErrUnknownTool = errors.New("unknown tool")
	ErrArguments   = errors.New("invalid arguments")
	ErrPatch       = errors.New("the change did not apply")
)

// Tool is one of the things that a model can do.
type Tool struct {
	Name, Description string
	Parameters        json.RawMessage
	run               func(*Project, arguments) (string, error)
}

// arguments holds those of every tool. The schema says which belong to which.
type arguments struct {
	Path    string `json:"path"`
	Pattern string `json:"pattern"`
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
	Diff    string `json:"diff"`
	Command string `json:"command"`
}

// Tools are offered to the model in this order.
var Tools = []Tool{
	{
		"read_file", "Read a text file.",
		parameters(1, "path", "A relative path, such as docs/a.txt"),
		func(p *Project, a arguments) (string, error) { return p.Read(a.Path) },
	},
	{
		"list_dir", "List the files and folders in a folder.",
		parameters(0, "path", "A relative path, such as docs, or . for the whole project"),
		func(p *Project, a arguments) (string, error) { return p.list(a.Path) },
	},
	{
		"search", "Find the lines that match a pattern in all files.",
		parameters(1, "pattern", "Text or a regular expression", "path", "Only search this file or folder"),
		func(p *Project, a arguments) (string, error) { return p.search(a.Pattern, a.Path) },
	},
	{
		"edit_file", "Replace one piece of text in a file. With an empty old_text, append to the file or create it.",
		parameters(3, "path", "A relative path, such as docs/a.txt",
			"old_text", "The exact text to replace; it must occur once", "new_text", "The text to put in its place"),
		func(p *Project, a arguments) (string, error) { return p.edit(a.Path, a.OldText, a.NewText) },
	},
	{
		"apply_patch", "Apply a unified diff to the project.",
		parameters(1, "diff", "The diff, with its ---, +++ and @@ lines"),
		func(p *Project, a arguments) (string, error) { return p.patch(a.Diff) },
	},
	{
		"run_command", "Run a command. " + commandList,
		parameters(1, "command", "The command line"),
		func(p *Project, a arguments) (string, error) { return p.Run(a.Command) },
	},
}

// parameters returns the schema of string parameters, given as name and description, of which the first are required.
// It is written out by hand because a map would lose their order, which models follow.
func parameters(required int, pairs ...string) json.RawMessage {
	var properties, names []string
	for pair := range slices.Chunk(pairs, 2) {
		names = append(names, fmt.Sprintf("%q", pair[0]))
		properties = append(properties, fmt.Sprintf(`%q:{"type":"string","description":%q}`, pair[0], pair[1]))
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`,
		strings.Join(properties, ","), strings.Join(names[:required], ","))
}

// ToolNames returns the name of every tool.
func ToolNames() []string {
	var names []string
	for _, tool := range Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Call runs a tool. The result is what the model is told, and includes the error if there is one.
func (p *Project) Call(name, argumentsJSON string) (result string, err error) {
	result, err = p.call(name, argumentsJSON)
	if err == nil && len(result) > maxResult {
		err = fmt.Errorf("output limit: only the first %d of %d bytes are shown", maxResult, len(result))
	}
	if err == nil {
		return result, nil
	}
	result = clip(result)
	if result != "" && !strings.HasSuffix(result, "\n") {
		result += "\n"
	}
	return result + "error: " + clip(err.Error()), err
}

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxResult)], "") }

func (p *Project) call(name, argumentsJSON string) (string, error) {
	at := slices.Index(ToolNames(), name)
	if at < 0 {
		return "", fmt.Errorf("%w %q; the tools are %s", ErrUnknownTool, name, strings.Join(ToolNames(), ", "))
	}
	if strings.TrimSpace(argumentsJSON) == "" {
		argumentsJSON = "{}"
	}
	var args arguments
	err := schema.Check(Tools[at].Parameters, argumentsJSON)
	if err == nil {
		err = json.Unmarshal([]byte(argumentsJSON), &args)
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrArguments, err)
	}
	return Tools[at].run(p, args)
}

func (p *Project) list(dir string) (string, error) {
	root, paths, err := p.find(dir)
	var entries []string
	for _, name := range paths {
		entries = append(entries, strings.SplitAfter(strings.TrimPrefix(name, root+"/"), "/")[0])
	}
	return strings.Join(slices.Compact(entries), "\n"), err
}

// search ignores letter case. A line matches if it holds the pattern as text or as a regular expression, so that
// "total(" and "a+b" find what they seem to ask for.
func (p *Project) search(pattern, dir string) (string, error) {
	if pattern == "" || len(pattern) > maxPath {
		return "", fmt.Errorf("%w: the pattern must have 1 to %d characters", ErrArguments, maxPath)
	}
	_, paths, err := p.find(dir)
	if err != nil {
		return "", err
	}
	expression, _ := regexp.Compile("(?i)" + pattern)
	var found []string
	for _, name := range paths {
		for i, line := range strings.Split(p.files[name], "\n") {
			if strings.Contains(strings.ToLower(line), strings.ToLower(pattern)) ||
				expression != nil && expression.MatchString(line) {
				found = append(found, fmt.Sprintf("%s:%d: %s", name, i+1, line))
			}
		}
	}
	if len(found) == 0 {
		return "no matches", nil
	}
	return strings.Join(found, "\n"), nil
}

func (p *Project) edit(name, oldText, newText string) (string, error) {
	text, err := p.Read(name)
	count := strings.Count(text, oldText)
	switch {
	case oldText == "":
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += newText
	case err != nil:
		return "", err
	case count != 1:
		return "", fmt.Errorf("%w: old_text occurs %d times in %s, and must occur once", ErrPatch, count, name)
	default:
		text = strings.Replace(text, oldText, newText, 1)
	}
	if err := p.write(name, text); err != nil {
		return "", err
	}
	return "edited " + name, nil
}
