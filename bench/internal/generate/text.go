package generate

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// vocabulary has texts for the parameters whose names ask for a certain kind. The last row takes any name.
var vocabulary = []struct {
	name  *regexp.Regexp
	texts []string
}{
	{
		regexp.MustCompile(`room|place|area|zone|destination`),
		[]string{"kitchen", "workshop", "lobby", "garage", "pantry", "attic"},
	},
	{regexp.MustCompile(`city|town|location`), []string{"Oslo", "Lima", "Nairobi", "Osaka", "Porto", "Hanoi"}},
	{regexp.MustCompile(`colou?r`), []string{"red", "green", "blue", "yellow", "white"}},
	{regexp.MustCompile(`person|contact|recipient|user|guest`), []string{"Amara", "Jonas", "Priya", "Mateo", "Yuki"}},
	{regexp.MustCompile(`object|item`), []string{"cup", "bottle", "wrench", "towel", "box"}},
	{regexp.MustCompile(`path|file`), []string{"notes.txt", "plans/week.md", "site.yaml", "logs/today.log"}},
	{regexp.MustCompile(`text|message|query|note|title`), []string{"lunch is ready", "spare batteries", "the delivery is here"}},
	{regexp.MustCompile(``), []string{"alpha", "bravo", "delta", "echo", "north", "south", "main", "spare"}},
}

func (d *drawing) text(name string, s gjson.Result) string {
	if samples := s.Get("examples").Array(); len(samples) > 0 {
		return pick(d.random, samples).String()
	}
	date := fmt.Sprintf("2030-%02d-%02d", 1+d.random.IntN(12), 1+d.random.IntN(28))
	clock := fmt.Sprintf("%02d:%02d:00", 8+d.random.IntN(12), 15*d.random.IntN(4))
	word := pick(d.random, vocabulary[len(vocabulary)-1].texts)
	formatted, known := map[string]string{
		"date": date, "time": clock + "Z", "date-time": date + "T" + clock + "Z", "email": word + "@example.org",
		"uri": "https://example.org/" + word, "uuid": fmt.Sprintf("%08x-0000-4000-8000-000000000000", d.random.Uint32()),
	}[s.Get("format").Str]
	if known {
		return formatted
	}
	for _, row := range vocabulary {
		if row.name.MatchString(strings.ToLower(name)) {
			word = pick(d.random, row.texts)
			break
		}
	}
	for short := min(int(s.Get("minLength").Int()), maxNodes); len(word) < short; {
		word += " " + word
	}
	if longest := s.Get("maxLength"); longest.Exists() {
		word = strings.TrimSpace(word[:max(0, min(len(word), int(longest.Int())))])
	}
	pattern := s.Get("pattern").Str
	if fits, err := regexp.MatchString(pattern, word); fits || err != nil {
		return word
	}
	parsed, _ := syntax.Parse(pattern, syntax.Perl) // it has just compiled
	return d.matching(parsed.Simplify())
}

// matching returns a short text that a pattern matches.
func (d *drawing) matching(pattern *syntax.Regexp) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		return string(d.character(pattern.Rune))
	case syntax.OpAlternate:
		return d.matching(pick(d.random, pattern.Sub))
	}
	var text strings.Builder
	for _, part := range pattern.Sub { // a repetition or an option gives its part once
		text.WriteString(d.matching(part))
	}
	return text.String()
}

// character takes a letter or a digit from a class, which is pairs of first and last, if it has any.
func (d *drawing) character(class []rune) rune {
	var plain []rune
	for i := 0; i < len(class); i += 2 {
		for r := class[i]; r <= min(class[i+1], unicode.MaxASCII); r++ {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				plain = append(plain, r)
			}
		}
	}
	if len(plain) == 0 {
		return append(class, '?')[0]
	}
	return pick(d.random, plain)
}
