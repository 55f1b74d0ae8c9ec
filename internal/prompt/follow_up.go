package prompt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// NoCall holds the names with which a follow-up says why no call is due. They stand where a tool's name would, so a call's
// confidence is its probability against these too.
type NoCall struct{ None, Unable, Ask string }

// noCallFor returns names that none of the request's tools has.
func noCallFor(r *chat.Request) NoCall {
	return NoCall{None: unusedName(r, "none"), Unable: unusedName(r, "unable"), Ask: unusedName(r, "ask")}
}

func unusedName(r *chat.Request, name string) string {
	for _, taken := r.Tool(name); taken; _, taken = r.Tool(name) {
		name += "_"
	}
	return name
}

// Names lists them.
func (n NoCall) Names() []string { return []string{n.None, n.Unable, n.Ask} }

// followUpRules take the names of a NoCall. They come first, so that agents with different tools share them in the cache.
const followUpRules = `You decide which tool an assistant calls for the user's last message, in any language. ` +
	`Reply with a JSON list of calls.
Call a tool only if the user wants that very thing done or looked up now. Otherwise the name is:
%[1]q for small talk, remarks, the past or the future, and what the user says not to do
%[2]q if no tool does what is asked
%[3]q if the user has not given a value that the tool needs. Never guess one.

Examples, with the tools play(song), set_volume(level) and get_volume():
Put on Yesterday. [{"name": "play", "arguments": {"song": "Yesterday"}}]
Play a song. [{"name": %[3]q}]
Don't play Help. [{"name": %[1]q}]
How loud is it? [{"name": "get_volume", "arguments": {}}]
My aunt played Help last week. [{"name": %[1]q}]
Record Help. [{"name": %[2]q}]
Mute it and play Help. [{"name": "set_volume", "arguments": {"level": 0}}, {"name": "play", "arguments": {"song": "Help"}}]
Change the volume. [{"name": %[3]q}]
If it is over 8, mute it. [{"name": "get_volume", "arguments": {}}]
`

// FollowUpValues are the values of the example in a follow-up's prompt, as JSON.
const FollowUpValues = `["Yesterday","Help"]`

// FollowUp asks which of these tools the user's last words call for, if any. It has a prompt of its own, since a small model
// that is playing its persona would rather talk. signatures lists all the request's tools, so that one which may not be
// called draws the probability away from its neighbours.
func FollowUp(r *chat.Request, signatures string, tools []parsers.Tool) (*chat.Request, NoCall) {
	noCall, h := noCallFor(r), readHistory(r)
	instruction := fmt.Sprintf(followUpRules, noCall.None, noCall.Unable, noCall.Ask)
	if told := slices.DeleteFunc(h.clone(), func(m message) bool { return !m.isSystem() }); len(told) > 0 {
		persona, _ := join("system", told).parts()
		instruction += "\nThe assistant was told:\n" + strings.TrimSpace(persona) + "\n"
	}
	opening := history{newMessage("system", instruction+"\nIts tools:\n"+signatures)}
	asked := append(opening, decisions(r, h, noCall)...).into(r, toolFields...)
	asked = underSchema(asked, callListSchema(tools, noCall)).Set("temperature", "0")

	known := slices.Clone(tools)
	for _, name := range noCall.Names() {
		known = append(known, parsers.Tool{Name: name})
	}
	asked.Tools, asked.Toolset, asked.Thinking = tools, parsers.NewToolset(known), chat.ThinkingOff
	return asked, noCall
}

// AskForValue tells the model what a follow-up has found, or it would say that the thing is done.
func AskForValue(r *chat.Request) *chat.Request {
	return Remind(r, "(Something is missing from this request. Reply with a short question.)")
}

// localReference finds the start of a reference into the schema that it stands in.
var localReference = regexp.MustCompile(`("\$ref"\s*:\s*"#)`)

// callListSchema admits a list of calls of the tools, each with that tool's arguments, and of the names for no call.
func callListSchema(tools []parsers.Tool, noCall NoCall) string {
	var options, definitions []string
	for i, tool := range tools {
		arguments := forGrammars(gjson.ParseBytes(tool.Parameters))
		if arguments == "" {
			arguments = `{"type":"object","properties":{},"additionalProperties":false}`
		}
		// References count from the root, which is now the whole schema's.
		if localReference.MatchString(arguments) {
			home := fmt.Sprintf("tool%d", i)
			definitions = append(definitions, `"`+home+`":`+localReference.ReplaceAllString(arguments, "${1}/$$defs/"+home))
			arguments = `{"$ref":"#/$defs/` + home + `"}`
		}
		options = append(options, callSchema(arguments, tool.Name))
	}
	options = append(options, `{"type":"object","properties":{"name":`+oneOf(noCall.Names())+
		`},"required":["name"],"additionalProperties":false}`)
	schema := `{"type":"array","minItems":1,"items":{"anyOf":[` + strings.Join(options, ",") + `]}`
	if len(definitions) > 0 {
		schema += `,"$defs":{` + strings.Join(definitions, ",") + `}`
	}
	return schema + "}"
}
