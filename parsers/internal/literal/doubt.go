package literal

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// guesses are the repairs that decide where a value ends.
const guesses = InnerQuotes | MissingDelimiter

// Ambiguous reports whether values that were read with these repairs could as well have been divided in another way.
// The schema is the witness: mending must leave each key where it is declared, and none inside a string.
func Ambiguous(v Value, s Schema, repairs Repairs) bool {
	if repairs&Comments != 0 && repairs&MissingCloser != 0 {
		return true // the comment may have taken more than the closer with it
	}
	return v.ambiguous(s, repairs, nil)
}

// ambiguous is given the keys that the objects around v declare and lack.
func (v Value) ambiguous(s Schema, repairs Repairs, lacking []string) bool {
	switch v.Kind {
	case Array:
		for i, item := range v.Elements() {
			if item.ambiguous(s.Item(i), repairs, lacking) {
				return true
			}
		}
		return false
	case Object:
		return v.ambiguousObject(s, repairs, lacking)
	}
	return v.Guessed && slices.ContainsFunc(lacking, func(key string) bool { return holdsKey(v.Text, key) })
}

func (v Value) ambiguousObject(s Schema, repairs Repairs, outerLacking []string) bool {
	members := make(map[string]string, len(v.Items))
	for _, member := range v.Items {
		text, repeated := members[member.Key]
		if repeated && text != member.Text {
			return true
		}
		members[member.Key] = member.Text
	}
	lacking := slices.Clip(outerLacking)
	for _, key := range s.Keys() {
		if _, ok := members[key]; !ok && !slices.Contains(lacking, key) {
			lacking = append(lacking, key)
		}
	}
	var closed Schema // of the last member that holds an object
	afterObject, afterGuess := false, false
	for i, member := range v.Items {
		foreign := len(s.Keys()) > 0 && !s.Declares(member.Key)
		switch {
		case foreign && afterGuess && repairs&guesses != 0: // {"text": "say "hi", to: "Kim"}
			return true
		case repairs&MissingCloser != 0 && i > 0 && slices.Contains(outerLacking, member.Key):
			return true // {"when": {"hour": 9, "title": "Tea"}
		case repairs&SurplusCloser != 0 && afterObject && (foreign || closed.Declares(member.Key)):
			return true // {"when": {"day": 1}, "hour": 9}}
		case member.ambiguous(s.Member(member.Key), repairs, lacking):
			return true
		}
		afterGuess = member.Guessed
		if member.Kind == Object {
			closed, afterObject = s.Member(member.Key), true
		}
	}
	return false
}

var afterKey = cursor.NewSet(`:="'<>`)

// holdsKey reports whether a text has a key in it as syntax would: unit:c, "unit", <parameter=unit>.
func holdsKey(text, key string) bool {
	const shortestToMisspell = 4
	if len(key) >= shortestToMisspell && holdsMisspelt(text, ",", key, ":") {
		return true
	}
	for key != "" {
		before, after, found := strings.Cut(text, key)
		if !found {
			break
		}
		inTag := strings.HasSuffix(before, "=") || strings.HasSuffix(before, `"`) || strings.HasSuffix(before, ">")
		inSentence := strings.HasPrefix(after, ": ") && strings.HasSuffix(before, " ") && !strings.HasSuffix(before, ", ")
		inWord := len(key) < 3 && before != "" && cursor.Letters[before[len(before)-1]]
		isOption := strings.HasSuffix(before, "-")
		signFollows := after != "" && afterKey[after[0]] && !inSentence && !inWord && !isOption
		if signFollows || inTag && (after == "" || !cursor.Letters[after[0]]) || strings.HasSuffix(before, ",") {
			return true
		}
		text = after
	}
	return false
}

// Last returns the scalar with which v ends, or an [Absent] value.
func (v Value) Last() Value {
	for !v.IsScalar() {
		if len(v.Items) == 0 {
			return Value{}
		}
		v = v.Items[len(v.Items)-1]
	}
	return v
}

// HoldsPartOf reports whether a text holds a marker with a byte too few or too many.
func HoldsPartOf(text, marker string) bool { return holdsMisspelt(text, "", marker, "") }

// holdsMisspelt reports whether a text holds a word with a byte too few or too many, between two exact strings.
func holdsMisspelt(text, before, word, after string) bool {
	for i := range len(word) + 1 {
		head, tail := before+word[:i], word[i:]+after
		if i < len(word) && strings.Contains(text, head+tail[1:]) {
			return true
		}
		for rest := text; head != "" && tail != ""; {
			_, rest, _ = strings.Cut(rest, head)
			if rest == "" {
				break
			}
			if strings.HasPrefix(rest[1:], tail) {
				return true
			}
		}
	}
	return false
}

var operators = []string{" + ", " - ", " * ", " / ", " // ", " % ", " ** ", " if ", " or ", " and ", " for ", " == "}

// attribute matches a member of a variable.
var attribute = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)+$`)

// isExpression reports whether bare text is something to compute and no value: 60 * 2, user.city, or in Python base + name.
func isExpression(text string, s Schema, python bool) bool {
	if isNumber(tidyNumber(text)) || constants[text] != "" || constants[strings.ToLower(text)] != "" {
		return false
	}
	spaced := slices.ContainsFunc(operators, func(operator string) bool { return strings.Contains(text, operator) })
	arithmetic := strings.Trim(text, "0123456789. +-*/%") == "" && (spaced || strings.ContainsAny(text, "*+"))
	noString := s.Typed() && s.types()&stringType == 0
	isCode := python && spaced || attribute.MatchString(text)
	return noString || isCode || arithmetic && !s.OnlyString()
}
