package diagnose

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/pretty"

	"github.com/toolhoist/toolhoist/internal/backend/direct"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/proxy"
)

// commandWidth leaves room in 80 columns for an indent and a backslash.
const commandWidth = 74

var notInVariable = regexp.MustCompile(`^[0-9]|[^A-Za-z0-9_]`)

func variable(name string) string { return "$" + notInVariable.ReplaceAllString(name, "_") }

func (t *target) keyVariable() string {
	return variable(cmp.Or(t.options.KeyVariable, "TOOLHOIST_KEY"))
}

// curl returns a shell command that repeats a request, with each secret left as a variable.
func (t *target) curl(trip *direct.RoundTrip) string {
	words := []string{"curl -sN", term.Quote(trip.URL)}
	if strings.ContainsAny(trip.URL, "[]{}") { // an IPv6 address is not a pattern
		words[0] += "g"
	}
	words = append(words, t.tlsFlags("-k")...)
	header := t.client.givenHeader
	if header.Get("Content-Type") == "" {
		words = append(words, "-H 'Content-Type: application/json'")
	}
	protocol := protocolAt(trip.URL)
	if protocol.version != "" && header.Get("Anthropic-Version") == "" {
		words = append(words, "-H 'Anthropic-Version: "+protocol.version+"'")
	}
	if t.client.Key != "" {
		words = append(words, `-H "Authorization: Bearer `+t.keyVariable()+`"`)
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			word := term.Quote(name + ": " + t.client.secrets.Hide(value))
			if secretHeader.MatchString(name) {
				word = term.Quote(name+": ") + `"` + variable(strings.ToUpper(name)) + `"`
			}
			words = append(words, "-H "+word)
		}
	}
	body := foldJSON(t.client.secrets.Hide(string(pretty.Ugly(protocol.body(trip.Request)))))
	return term.Safe(command(words) + " \\\n  -d " + term.Quote(body))
}

// serveCommand returns the command that runs the proxy as it was tested.
func (t *target) serveCommand(tested proxy.Backend) string {
	if t.options.Demo {
		return "toolhoist serve --demo"
	}
	words := []string{"toolhoist serve", "--backend " + term.Quote(tested.URL)}
	if tested.Key != "" {
		words[0] = `TOOLHOIST_BACKEND_KEY="` + t.keyVariable() + `" ` + words[0]
	}
	words = append(words, t.tlsFlags("--insecure")...)
	for _, setting := range settings.OfBench(&tested) {
		if !setting.IsDefault() {
			words = append(words, setting.AsFlag(term.Quote))
		}
	}
	return term.Safe(command(words))
}

func (t *target) tlsFlags(insecure string) (words []string) {
	if t.options.Insecure {
		words = append(words, insecure)
	}
	if t.options.CACert != "" {
		words = append(words, "--cacert "+term.Quote(t.options.CACert))
	}
	return words
}

// command joins words into lines that a shell reads as one.
func command(words []string) string {
	return fill(words, " ", " \\\n  ", commandWidth)
}

// foldJSON breaks compact JSON into lines, only where white space means nothing.
func foldJSON(text string) string {
	return fill(jsonPiece.FindAllString(text, -1), "", "\n  ", commandWidth-2)
}

// jsonPiece matches up to and including the next comma or opening brace outside a string.
var jsonPiece = regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|[^",{])*[,{]?`)

// fill joins pieces with a space, or with a break where the line would grow past width.
func fill(pieces []string, space, lineBreak string, width int) string {
	var text strings.Builder
	column := 0
	for i, piece := range pieces {
		size := columns(piece)
		switch {
		case i == 0:
			column = size
		case column+len(space)+size > width:
			text.WriteString(lineBreak)
			column = size
		default:
			text.WriteString(space)
			column += len(space) + size
		}
		text.WriteString(piece)
	}
	return text.String()
}
