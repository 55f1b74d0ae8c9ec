package prompt

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// OwnWords are what the proxy has put into a prompt. A small model repeats what it reads, and none of this is for the user.
// The lists are in lower case, and sorted.
type OwnWords struct {
	Sentences []string
	// Markup is whole lines, such as "<tools>". An answer may quote one, so they count only after a sentence has been recited.
	Markup []string
	// Labels open a tool's result, so a model that writes one is making a result up.
	Labels []string
}

// FewestWords keeps a sentence that anybody might say, such as "Stop.", from counting as the proxy's.
const FewestWords = 4

// LeadingMarks may stand before a sentence that is recited, as a quote or a bullet does.
const LeadingMarks = " \"'`*_->#“„«"

var sentence = regexp.MustCompile(`\S.*?(?:[.!?]\)?(?:\s|$)|$)`)

// Added finds the words that were added to a client's request, by whichever edit. Examples of small talk are left out, since
// they are there to be copied.
func Added(client, sent *chat.Request, examples []Example) (own OwnWords) {
	if sent.Messages == client.Messages {
		return own
	}
	given := map[string]bool{}
	for _, m := range readHistory(client) {
		for _, line := range m.lines() {
			given[line] = true
		}
	}
	for _, example := range examples {
		given[example.User] = given[example.User] || example.Tool == ""
	}
	// A tool's description is a fair answer to "What can you do?"
	for _, description := range client.Get("tools.#.function.description").Array() {
		for _, found := range sentences(description.Str) {
			given[found] = true
		}
	}
	for _, m := range readHistory(sent) {
		for _, line := range m.lines() {
			switch {
			case given[line], m.role() == "assistant":
			case strings.HasPrefix(line, "{"), strings.HasPrefix(line, "<"):
				own.Markup = append(own.Markup, strings.ToLower(line))
			default:
				own.Sentences = append(own.Sentences, sentences(line)...)
			}
		}
	}
	own.Sentences = slices.DeleteFunc(own.Sentences, func(found string) bool { return given[found] })
	if !sent.Get("tools").Exists() || strings.Contains(sent.Messages, resultOpener) {
		own.Labels = resultLabels(client.Tools)
	}
	slices.Sort(own.Sentences)
	slices.Sort(own.Markup)
	return own
}

// sentences returns those of a text that are long enough, in lower case.
func sentences(text string) (long []string) {
	for _, found := range sentence.FindAllString(strings.ToLower(text), -1) {
		if len(strings.Fields(found)) >= FewestWords {
			long = append(long, strings.TrimLeft(strings.TrimSpace(found), LeadingMarks))
		}
	}
	return long
}

func (m message) lines() []string {
	text, _ := m.parts()
	return strings.Split(text, "\n")
}

func resultLabels(tools []parsers.Tool) (labels []string) {
	for _, tool := range tools {
		labels = append(labels, strings.ToLower(resultLabel(tool.Name)))
	}
	slices.Sort(labels)
	return labels
}
