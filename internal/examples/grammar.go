package examples

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// jsonRules are GBNF for any JSON value. Each rule has the name of its type in a schema. The escape \/ is left out, since
// the parser keeps its backslash in a Python call.
const jsonRules = `string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
integer ::= "-"? ("0" | [1-9] [0-9]*)
number ::= integer ("." [0-9]+)? ([eE] [-+]? [0-9]+)?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" (any (comma any)*)? "]"
object ::= "{" (string colon any (comma string colon any)*)? "}"
any ::= string | number | boolean | null | array | object
comma ::= "," " "?
colon ::= ":" " "?
`

// grammar lets a model write what it likes until a line opens a call, which must then be one of the tools'. llama-server
// has lazy grammars for this, but its chat route does not take them from a request.
func grammar(tools []tool) string {
	const opener = prompt.ExampleOpener
	var beginnings, shortLines []string // of a line of prose: where it departs from the opener, or ends before it can
	for i := range len(opener) {
		beginnings = append(beginnings, fmt.Sprintf(`%q [^%c\n]`, opener[:i], opener[i]))
		shortLines = append(shortLines, strconv.Quote(opener[:i]))
	}
	g := &rules{}
	var calls []string
	initials := "a-z_"
	for _, t := range tools {
		calls = append(calls, literal(t.name+"(")+" "+g.arguments(t.parameters)+` ")"`)
		initials += fmt.Sprintf(`\U%08x`, []rune(t.name)[0])
	}
	// What cannot begin a name is prose, so that "CALL 911" and "CALL ME" are not forced into a call.
	beginnings = append(beginnings, fmt.Sprintf(`%q [^%s\n]`, opener, initials))
	return `root ::= line ("\n" line)*` + "\n" +
		"line ::= call | (" + strings.Join(beginnings, " | ") + `) [^\n]* | ` + strings.Join(shortLines, " | ") + "\n" +
		"call ::= " + literal(opener) + " (" + strings.Join(calls, " | ") + ")\n" + g.String() + jsonRules
}

// literal quotes JSON, which holds no control characters but the space between its values.
func literal(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", "", "\r", "").Replace(text) + `"`
}

// anyNumberOf binds a list of a rule, parted by commas, which may be empty.
func anyNumberOf(rule string) string { return "(" + rule + " (comma " + rule + ")*)?" }

type rules struct {
	strings.Builder
	count int
}

// add names an expression, so that it can be used twice without doubling the grammar at each level.
func (g *rules) add(expression string) string {
	g.count++
	name := "r" + strconv.Itoa(g.count)
	fmt.Fprintf(g, "%s ::= %s\n", name, expression)
	return name
}

// arguments binds what stands between a call's parentheses.
func (g *rules) arguments(n node) string {
	switch {
	case !n.IsObject():
		return `""`
	case slices.ContainsFunc(n.properties(), func(p property) bool { return !prompt.IsBareKey(p.name) }):
		return g.object(n)
	case n.isOpen():
		keyword := g.add(prompt.BareKey + ` "=" any`)
		return "(object | " + anyNumberOf(keyword) + ")"
	}
	return g.members(n, func(key string) string { return literal(key + "=") })
}

func (g *rules) object(n node) string {
	if n.isOpen() {
		return "object"
	}
	return `"{" ` + g.members(n, func(key string) string { return literal(chat.Quote(key)) + " colon" }) + ` "}"`
}

// members takes the required properties in order, and then the others in any. head binds what stands before a value.
func (g *rules) members(n node, head func(key string) string) string {
	var required, optional []string
	for _, p := range n.properties() {
		member := head(p.name) + " " + g.value(p.node)
		if p.required {
			required = append(required, member)
		} else {
			optional = append(optional, member)
		}
	}
	members := strings.Join(required, " comma ")
	if len(optional) == 0 {
		return members
	}
	other := g.add(strings.Join(optional, " | "))
	if len(required) == 0 {
		return anyNumberOf(other)
	}
	return members + " (comma " + other + ")*"
}

func (g *rules) value(n node) string {
	var options []string
	for _, choice := range n.choices() {
		options = append(options, literal(choice.Raw))
	}
	for _, variant := range n.variants() {
		options = append(options, g.value(variant))
	}
	if len(options) == 0 {
		for _, kind := range n.kinds() {
			options = append(options, g.ofKind(n, kind))
		}
	}
	if len(options) == 0 {
		return "any"
	}
	return "(" + strings.Join(options, " | ") + ")"
}

func (g *rules) ofKind(n node, kind string) string {
	switch kind {
	case "object":
		return g.object(n)
	case "array":
		item := g.add(g.value(n.child(n.Get("items"))))
		return `"[" ` + anyNumberOf(item) + ` "]"`
	case "string", "integer", "number", "boolean", "null":
		return kind
	}
	return "any"
}
