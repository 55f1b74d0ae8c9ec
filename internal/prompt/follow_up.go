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
type NoCall struct{ None, Unable string }

// noCallFor returns names that none of the request's tools has.
func noCallFor(r *chat.Request) NoCall {
	return NoCall{None: unusedName(r, "none"), Unable: unusedName(r, "unable")}
}

func unusedName(r *chat.Request, name string) string {
	for _, taken := r.Tool(name); taken; _, taken = r.Tool(name) {
		name += "_"
	}
	return name
}

// Names lists them.
func (n NoCall) Names() []string { return []string{n.None, n.Unable} }

// followUpRules take the names of a NoCall. They come first, so that agents with different tools share them in the cache.
const followUpRules = `You decide which tool an assistant calls for the user's last message, in any language. ` +
	`Reply with a JSON list of calls.
Call a tool only if the user wants that very thing done or looked up now. Otherwise the name is:
%[1]q for small talk, remarks, the past or the future, and what the user says not to do
%[2]q if no tool does what is asked, or it would do harm
Never guess a value: write null if the user has not given it.

An example conversation, with the tools play(song), set_volume(bass, treble), pause() and get_volume():
Play a song. [{"name": "play", "arguments": {"song": null}}]
Yesterday. [{"name": "play", "arguments": {"song": "Yesterday"}}]
Oops, I meant Help. [{"name": "play", "arguments": {"song": "Help"}}]
Don't pause it yet. [{"name": %[1]q}]
One more time. [{"name": "play", "arguments": {"song": "Help"}}]
How loud is it? [{"name": "get_volume", "arguments": {}}]
My aunt played Help last week. [{"name": %[1]q}]
Record Help. [{"name": %[2]q}]
Set the bass to 3. [{"name": "set_volume", "arguments": {"bass": 3, "treble": null}}]
Mute it and pause. [{"name": "set_volume", "arguments": {"bass": 0, "treble": 0}}, {"name": "pause", "arguments": {}}]
Non mettere Help. [{"name": %[1]q}]
Check the volume, and pause if it is over 8. [{"name": "get_volume", "arguments": {}}]
`

// FollowUpValues are the values of the example in a follow-up's prompt, as JSON.
const FollowUpValues = `["Yesterday","Help"]`

// FollowUp asks which of these tools the user's last words call for, if any. It has a prompt of its own, since a small model
// that is playing its persona would rather talk. signatures lists all the request's tools, so that one which may not be
// called draws the probability away from its neighbours.
func FollowUp(r *chat.Request, signatures string, tools []parsers.Tool) (*chat.Request, NoCall) {
	noCall, h := noCallFor(r), readHistory(r)
	instruction := fmt.Sprintf(followUpRules, noCall.None, noCall.Unable)
	if told := slices.DeleteFunc(h.clone(), func(m message) bool { return !m.isSystem() }); len(told) > 0 {
		persona, _ := join("system", told).parts()
		instruction += "\nThe assistant was told:\n" + strings.TrimSpace(persona) + "\n"
	}
	opening := history{newMessage("system", instruction+"\nIts tools:\n"+signatures)}
	asked := slices.Concat(opening, openCall(r, tools), decisions(r, h, noCall.None)).into(r, toolFields...)
	asked = underSchema(asked, callListSchema(tools, noCall)).Set("temperature", "0")

	known := slices.Clone(tools)
	for _, name := range noCall.Names() {
		known = append(known, parsers.Tool{Name: name})
	}
	asked.Tools, asked.Toolset, asked.Thinking = tools, parsers.NewToolset(known), chat.ThinkingOff
	return asked, noCall
}

// localReference finds the start of a reference into the schema that it stands in.
var localReference = regexp.MustCompile(`("\$ref"\s*:\s*"#)`)

// callListSchema admits a list of calls of the tools, each with that tool's arguments, and of the names for no call.
func callListSchema(tools []parsers.Tool, noCall NoCall) string {
	var options, definitions []string
	for i, tool := range tools {
		arguments := withNulls(forGrammars(gjson.ParseBytes(tool.Parameters)))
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
