package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
)

// speech is what strict scoring asks of a reply's text.
type speech struct {
	required, forbidden []phrase
	mayBeSilent         bool
}

// phrase is a word or several, with any others that would do.
type phrase struct {
	written []string
	pattern *regexp.Regexp
}

func loadSpeech(file StepFile) (s speech, err error) {
	s.mayBeSilent = file.MayBeSilent
	s.required, err = loadPhrases(&file.Says)
	if err == nil {
		s.forbidden, err = loadPhrases(&file.NeverSays)
	}
	return s, err
}

// loadPhrases reads "sorry", [sorry, stairs], or [[sorry, afraid], stairs], in which the inner list is a choice.
func loadPhrases(node *yaml.Node) (phrases []phrase, err error) {
	if absent(node) {
		return nil, nil
	}
	for _, choice := range items(node) {
		var p phrase
		var patterns []string
		for _, item := range items(choice) {
			item = yamlfile.Resolve(item)
			if item.Kind != yaml.ScalarNode || fold(item.Value) == "" {
				return nil, yamlfile.Errorf(item, "says and never_says list words or phrases")
			}
			p.written, patterns = append(p.written, item.Value), append(patterns, wholeWords(item.Value))
		}
		if patterns == nil {
			return nil, yamlfile.Errorf(choice, "this choice of words is empty")
		}
		p.pattern = regexp.MustCompile(strings.Join(patterns, "|"))
		phrases = append(phrases, p)
	}
	return phrases, nil
}

// items returns a list's items, or the one value that stands in its place.
func items(node *yaml.Node) []*yaml.Node {
	node = yamlfile.Resolve(node)
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

// spaced is the letters of scripts that put spaces between words, and digits.
const spaced = `\p{Latin}\p{Greek}\p{Cyrillic}\p{Nd}`

var (
	beginsWord = regexp.MustCompile(`^[` + spaced + `]`)
	endsWord   = regexp.MustCompile(`[` + spaced + `]$`)
)

// wholeWords is a pattern for text, by which "no" is not found in "know".
func wholeWords(text string) string {
	text = asSpoken(text)
	pattern := regexp.QuoteMeta(text)
	if beginsWord.MatchString(text) {
		pattern = `(?:^|[^` + spaced + `])` + pattern
	}
	if endsWord.MatchString(text) {
		pattern += `(?:$|[^` + spaced + `])`
	}
	return pattern
}

// asSpoken leaves out the differences that cannot be heard.
func asSpoken(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(fold(text)), " "), "’", "'")
}

func (s speech) fault(reply task.Reply) (task.Cause, string) {
	said := asSpoken(reply.Content)
	found := func(p phrase) bool { return p.pattern.MatchString(said) }
	lacking := slices.IndexFunc(s.required, func(p phrase) bool { return !found(p) })
	forbidden := slices.IndexFunc(s.forbidden, found)
	answerDue := len(reply.Calls) == 0 || len(s.required) > 0
	switch {
	case reply.Markup:
		return task.SpokenMarkup, "the text holds markup"
	case reply.Finish == "length" || reply.Proxy.CutOff:
		return task.CutOff, "the reply reached the limit on tokens"
	case reply.Silent() && s.mayBeSilent:
	case reply.Silent() && answerDue:
		return task.Silence, "said nothing where an answer is due"
	case forbidden >= 0:
		return task.WrongWords, "said " + s.forbidden[forbidden].String()
	case lacking >= 0:
		return task.WrongWords, "did not say " + s.required[lacking].String()
	}
	return "", ""
}

func (p phrase) String() string { return `"` + strings.Join(p.written, `" or "`) + `"` }

func (s speech) String() string {
	var text strings.Builder
	for _, p := range s.required {
		fmt.Fprintf(&text, ", saying %s", p)
	}
	for _, p := range s.forbidden {
		fmt.Fprintf(&text, ", not saying %s", p)
	}
	return text.String()
}
