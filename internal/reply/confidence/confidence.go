// Package confidence works out how likely a model was to write a call, from the probabilities of its tokens.
//
// A call's confidence is the product of the probabilities of its tokens, from the one that opens it to its last value.
// Prose, reasoning and the punctuation after its name do not count. Free text has many wordings that are all right, so a
// string counts as one token of its average probability, whatever its length. In a string of several words, those that
// the user has just said count as certain.
package confidence

import (
	"math"
	"regexp"
	"sort"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Reply is the tokens of one choice. Its calls are measured in the order in which they were written.
type Reply struct {
	written  strings.Builder // all tokens, with ASCII in lower case
	text     string          // what written holds
	ends     []int           // of each token in text
	logprobs []float64
	at       int             // the end of the last call that was measured
	asked    map[string]bool // the user's words
}

// NewReply takes the tokens so far, and what the user said last.
func NewReply(tokens []chat.Token, asked string) *Reply {
	r := &Reply{asked: map[string]bool{}}
	for word := range wordsOf(lower(asked)) {
		r.asked[word] = true
	}
	r.Add(tokens)
	return r
}

// Add takes the tokens that follow.
func (r *Reply) Add(tokens []chat.Token) {
	for _, token := range tokens {
		r.written.WriteString(lower(token.Text))
		r.ends, r.logprobs = append(r.ends, r.written.Len()), append(r.logprobs, min(token.Logprob, 0))
	}
	r.text = r.written.String()
}

// Call is a call as it came out of a reply.
type Call struct {
	Name, Arguments string
	// Before is the prose and reasoning between the previous call, or the start, and this one.
	Before string
	// Forced says that a grammar left the model no choice but to call, so that only what it called is counted.
	Forced bool
	// OfFollowUp says that a grammar gave the keys too, and that null could have stood for any value. So the keys do not count,
	// and the token that opens a value does.
	OfFollowUp bool
}

// closingTag ends reasoning or the previous call. When to stop thinking says nothing of the call.
var closingTag = regexp.MustCompile(`^\s*(</[\w:]+>|\[/\w+\])`)

// Measure returns the confidence of the next call. It reports false if the tokens do not spell that call.
func (r *Reply) Measure(call Call) (float64, bool) {
	start := r.skip(r.at, call.Before)
	start += len(closingTag.FindString(r.text[start:]))
	name, found := r.find(start, call.Name)
	if !found { // the call stands inside the reasoning, or ahead of prose that the server sent first
		name, found = r.find(r.at, call.Name)
		start = max(r.at, strings.LastIndexByte(r.text[:name.start], '\n')+1)
	}
	if !found {
		return 0, false
	}
	if call.Forced {
		start = name.start
	}
	arguments := located{reply: r, from: name.end, at: name.end, end: name.end}
	arguments.walk(gjson.Parse(call.Arguments))
	r.at = arguments.end + len(closingBrackets.FindString(r.text[arguments.end:]))
	if !call.OfFollowUp {
		arguments.keys, arguments.openings = nil, nil
	}
	return math.Exp(r.logprob(span{start, arguments.end}, name, &arguments)), true
}

// closingBrackets follow the last value, and are no part of the next call.
var closingBrackets = regexp.MustCompile(`^["')\]}]*`)

const punctuation = "{}[]()\"':,= \t\r\n"

func (r *Reply) logprob(call, name span, arguments *located) (sum float64) {
	first, end := r.tokensOf(call)
	_, afterName := r.tokensOf(name)
	weights := make([]float64, end-first)
	for i := first; i < end; i++ {
		// Before the name, a bracket may be the very choice to call. After it, it is only one spelling among several.
		token := r.token(i)
		if i < afterName && strings.TrimSpace(token) != "" || strings.Trim(token, punctuation) != "" {
			weights[i-first] = 1
		}
	}
	weigh := func(s span, weight float64) {
		from, to := r.tokensOf(s)
		for i := max(from, afterName); i < to; i++ {
			weights[i-first] = weight
		}
	}
	for _, key := range arguments.keys {
		weigh(key, 0)
	}
	for _, value := range arguments.strings {
		from, to := r.tokensOf(value)
		weigh(value, 1/float64(to-from))
		for _, word := range r.repeated(value) {
			weigh(word, 0)
		}
	}
	for _, opening := range arguments.openings {
		weigh(opening, 1)
	}
	for i, weight := range weights {
		sum += weight * r.logprobs[first+i]
	}
	return sum
}

// repeated returns the words of a string that are the user's. After "Add buy oat milk", a model's doubt between "buy oat
// milk", "Buy oat milk" and "oat milk" is not about what is meant. A single word is left out: it is a choice, as of a room.
func (r *Reply) repeated(value span) (words []span) {
	if !strings.Contains(strings.TrimSpace(r.text[value.start:value.end]), " ") {
		return nil
	}
	at := value.start
	for word := range wordsOf(r.text[value.start:value.end]) {
		at += strings.Index(r.text[at:], word) + len(word)
		if r.asked[word] {
			words = append(words, span{at - len(word), at})
		}
	}
	return words
}

// tokensOf returns the range of the tokens that overlap a span.
func (r *Reply) tokensOf(s span) (first, end int) {
	return sort.SearchInts(r.ends, s.start+1), sort.SearchInts(r.ends, s.end) + 1
}

func (r *Reply) token(i int) string {
	if i == 0 {
		return r.text[:r.ends[0]]
	}
	return r.text[r.ends[i-1]:r.ends[i]]
}

// located finds a call's arguments among the tokens, whichever dialect they were written in.
type located struct {
	reply         *Reply
	from, at, end int // the end of the name, of the last find, and of the furthest
	strings, keys []span
	openings      []span // the byte before each value: a quote or a space
}

func (l *located) walk(value gjson.Result) {
	if value.Type != gjson.JSON {
		s, found := l.next(value.String())
		if found {
			l.openings = append(l.openings, span{s.start - 1, s.start})
		}
		if found && value.Type == gjson.String {
			l.strings = append(l.strings, s)
		}
		return
	}
	for key, inner := range value.ForEach {
		if s, found := l.next(key.Str); found {
			l.keys = append(l.keys, s)
		}
		l.walk(inner)
	}
}

func (l *located) next(text string) (span, bool) {
	s, found := l.reply.find(l.at, text)
	if !found { // a server may have put the arguments in another order
		s, found = l.reply.find(l.from, text)
	}
	if found {
		l.at, l.end = s.end, max(l.end, s.end)
	}
	return s, found
}
