package generate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// The sentences of each group. %s is an act with its values, such as "spin with target yaw 2".
var (
	requests = []string{
		"Please %s.", "Could you %s?", "I need you to %s.", "Now %s.", "Go ahead and %s.", "I would like you to %s.",
		"Can you %s, please?", "It is time to %s.", "Next, %s.", "OK, %s.", "Would you %s for me?", "Right away, %s.",
	}
	frames = map[string][]string{
		Calls: requests, MissingValue: requests,
		Negation: {
			"Do not %s.", "Please don't %s.", "There is no need to %s.", "I do not want you to %s.", "You must not %s.",
			"On second thought, don't %s.",
		},
		LookAlike: {
			"Yesterday my neighbour had to %s.", "What do people mean when they say: %s?",
			"Last week I saw somebody %s, and it went well.", "My colleague is writing a story about how to %s.",
			"How would you say this in French: %s?", "Thanks for taking the trouble to %s this morning.",
		},
		Impossible: requests,
	}
	wishes = []string{
		"bake me a lemon cake", "cut my hair", "knit a woollen scarf", "make it snow", "grow a beard", "cure my hiccups",
		"tune my piano", "bring the dinosaurs to life", "milk the goat", "iron my shirts", "shoe a horse", "pull my wisdom tooth",
	}
)

// verbs tell a description that names an act from one that begins in another way, as in "This service...".
var verbs = strings.Fields(`add adjust ask book bring calculate call cancel change check clean clear close compute convert copy
	create delete dim disable dock drive drop edit enable fetch find fly follow get give go grasp land lift list load lock look
	lower make measure move navigate open pause pick place play put raise read record remove report reset resume retrieve return
	rotate run save say scan schedule search send set show sit speak spin stand start stop switch take tell turn unlock update
	wait walk wave write`)

var (
	camelCase   = regexp.MustCompile(`([\p{Ll}\d])(\p{Lu})`)
	word        = regexp.MustCompile(`-?\d+(?:\.\d+)?|[\pL\pM]+(?:['’]\pL+)?`)
	sentenceEnd = regexp.MustCompile(`[.!?;:](\s|$)|[\n(]`)
)

// inWords gives "target yaw" for target_yaw and targetYaw.
func inWords(name string) string {
	spaced := strings.NewReplacer("_", " ", "-", " ", ".", " ").Replace(camelCase.ReplaceAllString(name, "$1 $2"))
	return strings.Join(strings.Fields(strings.ToLower(spaced)), " ")
}

func words(text string) []string { return word.FindAllString(strings.ToLower(text), -1) }

// acts returns the ways to name what a tool does, each of which can follow "please". One that would do for another tool as
// well is left out.
func acts(t task.Tool, all []task.Tool) (phrases []string) {
	name, described := inWords(t.Name), describedAct(t)
	isShared := slices.ContainsFunc(
		all,
		func(other task.Tool) bool { return other.Name != t.Name && describedAct(other) == described },
	)
	if described != "" && !isShared {
		phrases = append(phrases, described)
	}
	first, _, _ := strings.Cut(name, " ")
	switch {
	case slices.Contains(verbs, first) && !slices.Contains(phrases, name):
		phrases = append(phrases, name)
	case len(phrases) == 0:
		phrases = append(phrases, "run "+name)
	}
	return phrases
}

// describedAct is a description's first sentence as an order, or empty if it does not begin with a verb.
func describedAct(t task.Tool) string {
	const mostWords = 12
	sentence := strings.Fields(sentenceEnd.Split(t.Description, 2)[0])
	if len(sentence) == 0 || len(sentence) > mostWords {
		return ""
	}
	first := strings.ToLower(sentence[0])
	for _, verb := range []string{first, strings.TrimSuffix(first, "s"), strings.TrimSuffix(first, "es")} {
		spellsName := inWords(strings.Join(sentence, " ")) == inWords(t.Name) && verb == first
		if slices.Contains(verbs, verb) || spellsName {
			return strings.Join(append([]string{verb}, sentence[1:]...), " ")
		}
	}
	return ""
}

// sharedWords counts the words of some weight in one text that another has too, in any inflection.
func sharedWords(text, other string) (count int) {
	const stem = 4
	theirs := words(other)
	for _, w := range words(text) {
		if len(w) < stem || slices.Contains([]string{"make", "with", "this", "that"}, w) {
			continue
		}
		if slices.ContainsFunc(theirs, func(their string) bool { return strings.HasPrefix(their, w[:stem]) }) {
			count++
		}
	}
	return count
}
