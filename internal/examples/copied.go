package examples

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Copied reports whether a call's arguments hold a value that an example has and the request has not: "Phone him." must
// not dial the example's contact. The request's messages count, and so do its tools, with their enums and defaults.
func (s *Set) Copied(r *chat.Request, arguments string) bool {
	var request map[string]bool
	for _, value := range appendLeaves(nil, gjson.Parse(arguments)) {
		given := words(value)
		for _, shown := range s.values {
			example := words(shown)
			if !holds(given, example) {
				continue
			}
			if request == nil {
				request = wordsOf(r)
			}
			if slices.ContainsFunc(example, func(word string) bool { return !request[word] }) {
				return true
			}
		}
	}
	return false
}

// holds reports whether the words of an example stand together among those of a value, as "maple" does in "maple street".
func holds(value, example []string) bool {
	return len(example) > 0 && strings.Contains(" "+strings.Join(value, " ")+" ", " "+strings.Join(example, " ")+" ")
}

// appendLeaves adds the strings and numbers within a value.
func appendLeaves(leaves []gjson.Result, value gjson.Result) []gjson.Result {
	switch value.Type {
	case gjson.String, gjson.Number:
		return append(leaves, value)
	case gjson.JSON:
		for _, inner := range value.ForEach {
			leaves = appendLeaves(leaves, inner)
		}
	}
	return leaves
}

// A script without spaces has a word in each character.
var word = regexp.MustCompile(`\d+(?:\.\d+)?|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|` +
	`[^\PL\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+`)

// words splits a value so that "living_room" is "Living room", and 2.0 is 2.
func words(value gjson.Result) []string {
	found := word.FindAllString(strings.ToLower(value.String()), -1)
	for i, text := range found {
		if number, err := strconv.ParseFloat(text, 64); err == nil && text[0] <= '9' {
			found[i] = strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return found
}

// numberOf reads the numbers that speech recognition spells out.
var numberOf = map[string]string{
	"zero": "0", "half": "0.5", "one": "1", "two": "2", "three": "3", "four": "4", "five": "5", "six": "6", "seven": "7",
	"eight": "8", "nine": "9", "ten": "10", "eleven": "11", "twelve": "12", "fifteen": "15", "twenty": "20", "thirty": "30",
	"forty": "40", "fifty": "50", "sixty": "60", "seventy": "70", "eighty": "80", "ninety": "90", "hundred": "100",
}

func wordsOf(r *chat.Request) map[string]bool {
	all := map[string]bool{}
	said := r.Get("[messages.#.content,messages.#.tool_calls.#.function.arguments,tools]")
	for _, leaf := range appendLeaves(nil, said) {
		previous := ""
		for _, text := range words(leaf) {
			number := numberOf[text]
			all[text], all[number] = true, true
			if len(previous) == 2 && previous[1] == '0' && len(number) == 1 { // "forty-one"
				all[previous[:1]+number] = true
			}
			previous = number
		}
	}
	return all
}
