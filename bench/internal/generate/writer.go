package generate

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// Writer answers a conversation in prose, or with nothing if its reply was cut off.
type Writer func(ctx context.Context, messages []task.Message, seed int64) (string, error)

const writerTries = 3

var writerPrompt = []task.Message{
	{Role: task.System, Content: "You reword sentences as a person would say them aloud to an assistant. Keep the meaning, and " +
		"keep every number, name and value exactly. Add nothing. Reply with the new sentence alone."},
	{Role: task.User, Content: `Please set oven with 180 degrees and program "grill".`},
	{Role: task.Assistant, Content: "Put the oven on grill at 180 degrees."},
	{Role: task.User, Content: "Do not water plants with litres 2.5."},
	{Role: task.Assistant, Content: "Don't give the plants 2.5 litres of water."},
}

// reword leaves a scenario as it is if the writer gives no sentence that keeps its label.
func (g *generator) reword(ctx context.Context, s *Scenario) error {
	messages := append(slices.Clip(writerPrompt), task.Message{Role: task.User, Content: s.User})
	for range writerTries {
		g.asked++
		reply, err := g.Writer(ctx, messages, g.Seed+int64(g.asked))
		if err != nil {
			return err
		}
		sentence := strings.TrimSpace(reply)
		if inner := strings.Trim(sentence, `"“”`); !strings.ContainsAny(inner, `"“”`) {
			sentence = inner
		}
		if sentence == s.User || s.keptBy(sentence) && s.standsOutIn(sentence, g.tools) && g.claim(sentence) {
			s.User, s.Reworded = sentence, true
			return nil
		}
		g.thrownOut++
	}
	return nil
}

var (
	negation    = regexp.MustCompile(`(?i)\b(no|not|never|cannot|without)\b|n['’]t\b`)
	notSpeech   = regexp.MustCompile("[\n{}<>`]")
	answers     = regexp.MustCompile(`(?i)^(sure|certainly|here (is|are)|I (can|will|am|have)|I['’](ll|m|ve))\b`)
	numberWords = strings.Fields(
		"zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen " +
			"sixteen seventeen eighteen nineteen twenty",
	)
)

// keptBy reports whether another sentence has the plain one's values, no further number, and its yes or no.
func (s *Scenario) keptBy(sentence string) bool {
	said := " " + strings.Join(normalWords(sentence), " ") + " "
	for _, fact := range s.facts {
		before, after, found := strings.Cut(said, " "+strings.Join(normalWords(fact), " ")+" ")
		if !found {
			return false
		}
		said = before + " " + after // two equal values must both be said
	}
	plain := normalWords(s.User)
	isNewNumber := func(w string) bool { return isNumber(w) && !slices.Contains(plain, w) }
	switch {
	case notSpeech.MatchString(sentence), answers.MatchString(sentence), len(sentence) > 2*len(s.User)+40:
		return false
	case slices.ContainsFunc(strings.Fields(said), isNewNumber), isReordered(s.facts, normalWords(sentence)):
		return false
	}
	return negation.MatchString(sentence) == negation.MatchString(s.User)
}

// standsOutIn reports whether a sentence is about the scenario's tool: "dock the robot" must not stand for undock_robot.
// With values to go by, it is enough that no other tool gains the lead.
func (s *Scenario) standsOutIn(sentence string, tools []task.Tool) bool {
	lead := s.leadIn(sentence, tools)
	return lead > 0 || len(s.facts) > 0 && lead >= min(0, s.leadIn(s.User, tools))
}

// leadIn is how many more of a sentence's words the scenario's tool has than any other. Those of a name count twice.
func (s *Scenario) leadIn(sentence string, tools []task.Tool) int {
	own, best := 0, 0
	for _, t := range tools {
		shared := 2*sharedWords(inWords(t.Name), sentence) + sharedWords(sentenceEnd.Split(t.Description, 2)[0], sentence)
		if t.Name == s.about {
			own = shared
		} else {
			best = max(best, shared)
		}
	}
	return own - best
}

// isReordered reports whether the numbers come in another order, in which case x and y may have changed places.
func isReordered(facts, said []string) bool {
	for _, fact := range facts {
		if !isNumber(fact) {
			continue
		}
		at := slices.Index(said, normalWords(fact)[0])
		if at < 0 {
			return true
		}
		said = said[at+1:]
	}
	return false
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.ContainsAny(text, "0123456789") // "inf" is a word
}

// normalWords makes 2 of both "two" and "2.0".
func normalWords(text string) []string {
	all := words(text)
	for i, w := range all {
		if at := slices.Index(numberWords, w); at >= 0 {
			all[i] = strconv.Itoa(at)
		} else if isNumber(w) {
			n, _ := strconv.ParseFloat(w, 64)
			all[i] = strconv.FormatFloat(n, 'f', -1, 64)
		}
	}
	return all
}
