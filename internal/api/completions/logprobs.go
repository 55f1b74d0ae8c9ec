package completions

import (
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

const logprobsKey = "logprobs"

// WantsLogprobs reports whether a request asks for them, in OpenAI's way or in llama-server's.
func WantsLogprobs(r *chat.Request) bool {
	return r.Get(logprobsKey).Bool() || r.Get("n_probs").Int() > 0
}

// AppendTokens adds the tokens in an event's logprobs, if it has any.
func AppendTokens(tokens []chat.Token, extra *chat.Extra) []chat.Token {
	for m := listed(extra.Choice); m.nextMember(); {
		if m.key == logprobsKey {
			tokens = append(tokens, ReadTokens(member(m.value, "content"))...)
		}
	}
	return tokens
}

// ReadTokens reads the list that logprobs hold as their content.
func ReadTokens(list string) (tokens []chat.Token) {
	for _, entry := range gjson.Parse(list).Array() {
		logprob := entry.Get("logprob")
		if logprob.Type != gjson.Number {
			continue
		}
		var text []byte // the bytes are right where a token is part of a character
		for _, b := range entry.Get("bytes").Array() {
			text = append(text, byte(b.Int()))
		}
		if text == nil {
			text = []byte(entry.Get("token").Str)
		}
		tokens = append(tokens, chat.Token{Text: string(text), Logprob: logprob.Num})
	}
	return tokens
}

// WithoutLogprobs returns an event's other unread members.
func WithoutLogprobs(extra *chat.Extra) chat.Extra {
	rest := chat.Extra{Top: extra.Top, Delta: extra.Delta}
	for m := listed(extra.Choice); m.nextMember(); {
		if m.key != logprobsKey {
			rest.Choice = appendMember(rest.Choice, m.key, m.value)
		}
	}
	for _, list := range [][]byte{rest.Top, rest.Choice, rest.Delta} {
		for m := listed(list); m.nextMember(); {
			rest.NonNull = rest.NonNull || m.value != null
		}
	}
	return rest
}

// GatheredLogprobs joins the logprobs of a choice's chunks.
type GatheredLogprobs struct{ content, refusal []byte }

// Add takes those of one event, and reports whether it had any.
func (g *GatheredLogprobs) Add(extra *chat.Extra) (had bool) {
	for m := listed(extra.Choice); m.nextMember(); {
		if m.key == logprobsKey && (isArray(member(m.value, "content")) || isArray(member(m.value, "refusal"))) {
			g.content = appendItems(g.content, member(m.value, "content"))
			g.refusal = appendItems(g.refusal, member(m.value, "refusal"))
			had = true
		}
	}
	return had
}

func appendItems(list []byte, array string) []byte {
	for item := items(array); isArray(array) && item.nextItem(); {
		list = append(append(list, ','), item.value...)
	}
	return list
}

// Extra returns all that was gathered as one member, or nothing.
func (g *GatheredLogprobs) Extra() chat.Extra {
	if len(g.content)+len(g.refusal) == 0 {
		return chat.Extra{}
	}
	array := func(items []byte) string {
		if len(items) == 0 {
			return null
		}
		return "[" + string(items[1:]) + "]"
	}
	both := `{"content":` + array(g.content) + `,"refusal":` + array(g.refusal) + "}"
	return chat.Extra{Choice: appendMember(nil, logprobsKey, both), NonNull: true}
}
