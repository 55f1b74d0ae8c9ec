package examples

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// jsonRules are GBNF for any JSON value. Each rule has the name of its type in a schema.
const jsonRules = `string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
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

const opener = "<tool_call>"

// grammar lets a model write what it likes until it opens a call, which must then be one of the tools'. llama-server
// has lazy grammars for this, but its chat route does not take them from a request.
func grammar(tools []tool) string {
	prose := []string{"[^<]"}
	for i := 1; i < len(opener); i++ {
		prose = append(prose, fmt.Sprintf("%q [^%c]", opener[:i], opener[i]))
	}
	g := &rules{}
	var calls []string
	for _, t := range tools {
		arguments := `"{}"`
		if t.parameters.IsObject() {
			arguments = g.object(t.parameters)
		}
		calls = append(calls, literal(chat.Quote(t.name))+` comma "\"arguments\"" colon `+arguments)
	}
	return "root ::= (" + strings.Join(prose, " | ") + " | call)*\n" +
		`call ::= "` + opener + `" "\n"? "{\"name\"" colon (` + strings.Join(calls, " | ") + `) "}" "\n"? "</tool_call>"` + "\n" +
		g.String() + jsonRules
}

// literal quotes JSON, which holds no control characters but the space between its values.
func literal(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", "", "\r", "").Replace(text) + `"`
}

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

// object takes the required properties in order, and then the others in any.
func (g *rules) object(n node) string {
	isOpen := n.Get("additionalProperties").Bool() || n.Get("additionalProperties").IsObject()
	if isOpen || !n.Get("properties").IsObject() {
		return "object"
	}
	var required, optional []string
	for _, p := range n.properties() {
		member := literal(chat.Quote(p.name)) + " colon " + g.value(p.node)
		if p.required {
			required = append(required, member)
		} else {
			optional = append(optional, member)
		}
	}
	members := strings.Join(required, " comma ")
	if len(optional) > 0 {
		other := g.add(strings.Join(optional, " | "))
		if len(required) > 0 {
			members += " (comma " + other + ")*"
		} else {
			members = "(" + other + " (comma " + other + ")*)?"
		}
	}
	return `"{" ` + members + ` "}"`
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
		return `"[" (` + item + " (comma " + item + `)*)? "]"`
	case "string", "integer", "number", "boolean", "null":
		return kind
	}
	return "any"
}
