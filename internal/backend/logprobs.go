package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// ErrNoAlternatives means that a server sends no top_logprobs, so that its logprobs cannot be examined.
var ErrNoAlternatives = errors.New("the server sends no top_logprobs")

// Logprobs says when a server's logprobs cannot be trusted. The zero value trusts them always.
type Logprobs struct {
	Logits   bool // they are not probabilities at all
	Masked   bool // under a grammar, they count only the tokens that it allows
	Tempered bool // they depend on the temperature, and are true at 1
	// Of a server that is Tempered: they are true at a temperature of 0 too, or if the request has none.
	trueIfGreedy, trueByDefault bool
}

// Distortion returns what falsifies the logprobs of a request as it is sent, or "".
func (l Logprobs) Distortion(r *chat.Request) Distortion {
	switch {
	case l.Logits:
		return Logits
	case l.Tempered && !l.trueAt(r.Get("temperature")):
		return Tempered
	case l.Masked && HasGrammar(r):
		return Masked
	}
	return ""
}

func (l Logprobs) trueAt(temperature gjson.Result) bool {
	if temperature.Type != gjson.Number {
		return l.trueByDefault
	}
	return temperature.Num == 1 || temperature.Num == 0 && l.trueIfGreedy
}

// HasGrammar reports whether a request makes a server such as vLLM bind the reply's tokens.
func HasGrammar(r *chat.Request) bool {
	choice := r.Get("tool_choice")
	isForced := choice.Str == "required" || choice.Get("function.name").Exists() ||
		choice.Get("[allowed_tools.mode,mode].0").Str == "required"
	isStrict := choice.Str != "none" && r.Get("tools.#(function.strict==true)").Exists()
	hasFormat := strings.HasPrefix(r.Get("response_format.type").Str, "json")
	return isForced || isStrict || hasFormat || r.Get("[structured_outputs,guided_json,grammar].0").Type != gjson.Null
}

// logprobsProbe is the latest finding on a model's logprobs. Its model's lock guards it.
type logprobsProbe struct {
	found   Logprobs
	done    *wait     // for the first probe; while a later one runs, the earlier finding stands
	expires time.Time // zero if the server may have been restarted
}

// Logprobs returns what is known of the model's. It waits a little for a first probe that is under way.
func (m *Model) Logprobs(ctx context.Context) Logprobs {
	m.mu.Lock()
	probe, kind := m.logprobs, m.kind
	m.mu.Unlock()
	if probe == nil {
		return kind.Quirks().Logprobs
	}
	probe.done.await(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.logprobs.found
}

// CheckLogprobs has them probed, unless that has been done lately or this kind of server needs no probe. It is for a
// model that has just been seen to send alternatives, so that a server without them is sent nothing.
func (m *Model) CheckLogprobs(r *chat.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	kind, earlier := m.kind, m.logprobs
	if kind.Quirks().RawLogprobs || earlier != nil && m.backend.now().Before(earlier.expires) {
		return
	}
	probe := &logprobsProbe{found: kind.Quirks().Logprobs, expires: m.backend.now().Add(loadTimeout)}
	done := newWait(probeTimeout)
	if earlier == nil {
		probe.done = done
	} else {
		probe.found = earlier.found
	}
	server, model := m.backend.server(r.Header).For(r), strings.Clone(r.Model)
	started := m.backend.background(loadTimeout, func(ctx context.Context) {
		defer done.finish()
		found, err := server.ProbeLogprobs(ctx, kind, model)
		life := longLife
		switch {
		case err != nil && !isObjection(err) && !errors.Is(err, ErrNoAlternatives):
			found, life = probe.found, shortLife
		case found.Logits, found.Tempered: // a restart cures these
			life = lifetime
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.logprobs = &logprobsProbe{found: found, expires: m.backend.now().Add(life)}
	})
	if started {
		m.logprobs = probe
	}
}

// inherited returns the finding for a model's next entry, which renews it if it is in doubt or was still being made.
func (p *logprobsProbe) inherited(doubted bool) *logprobsProbe {
	if p == nil || !doubted && p.done == nil {
		return p
	}
	return &logprobsProbe{found: p.found}
}

// ProbeLogprobs compares the likeliest first tokens of one sample at several temperatures, and under a grammar. That takes
// three to five requests of one token. What they cannot show, also beside an error, is as the kind of server usually has it.
func (s Server) ProbeLogprobs(ctx context.Context, kind Kind, model string) (Logprobs, error) {
	found := kind.Quirks().Logprobs
	plain, err := s.firstToken(ctx, Sample(model, `,"temperature":1`))
	if err != nil {
		return found, err
	}
	found.Logits = !plain.areProbabilities()
	// Half the temperature doubles the gaps between logprobs, if it touches them.
	cool, err := s.firstToken(ctx, Sample(model, `,"temperature":0.5`))
	if err != nil {
		return found, err
	}
	found.Tempered = !cool.isLike(plain)
	if found.Tempered {
		greedy, err := s.firstToken(ctx, Sample(model, `,"temperature":0`))
		found.trueIfGreedy = err == nil && greedy.isLike(plain)
		usual, err := s.firstToken(ctx, Sample(model, ""))
		found.trueByDefault = err == nil && usual.isLike(plain)
	}
	if masked, known := s.masksLogprobs(ctx, kind, model); known {
		found.Masked = masked
	}
	return found, ctx.Err()
}

// masksLogprobs looks among the alternatives for a token that the grammar forbids. known is false if the grammar did not
// bind the first token, as for a model that has to reason first.
func (s Server) masksLogprobs(ctx context.Context, kind Kind, model string) (masked, known bool) {
	const format = `,"temperature":1,"response_format":{"type":"json_schema","json_schema":{"name":"any","schema":` +
		`{"type":"object","properties":{"zq":{"type":"integer"}},"required":["zq"],"additionalProperties":false}}}`
	isAllowed := func(token string) bool {
		opening, begun := `{"zq":`, strings.Join(strings.Fields(token), "")
		return token != "" && strings.HasPrefix(opening, begun)
	}
	sample := &chat.Request{Body: Sample(model, format)}
	first, err := s.firstToken(ctx, sample.WithSwitch(kind.Quirks().ThinkingOff).Body)
	if isObjection(err) {
		first, err = s.firstToken(ctx, sample.Body)
	}
	isForbidden := func(t chat.Token) bool { return !isAllowed(t.Text) }
	return !slices.ContainsFunc(first.likeliest, isForbidden), err == nil && isAllowed(first.written)
}

// distribution is what a server reports of one token.
type distribution struct {
	written   string
	likeliest []chat.Token // first to last, without those that are impossible
}

// impossible is what vLLM writes for minus infinity. Others write null, or the lowest float.
const impossible = -9999

func (s Server) firstToken(ctx context.Context, sample []byte) (distribution, error) {
	reply, err := s.runBriefly(ctx, append([]byte(`{"logprobs":true,"top_logprobs":5,"top_p":1,`), sample[1:]...))
	if err != nil {
		return distribution{}, err
	}
	first := reply.Get("choices.0.logprobs.content.0")
	d := distribution{written: first.Get("token").Str}
	for _, other := range first.Get("top_logprobs").Array() {
		if logprob := other.Get("logprob"); logprob.Type == gjson.Number && logprob.Num > impossible {
			d.likeliest = append(d.likeliest, chat.Token{Text: other.Get("token").Str, Logprob: logprob.Num})
		}
	}
	if len(d.likeliest) == 0 {
		return d, ErrNoAlternatives
	}
	slices.SortFunc(d.likeliest, func(a, b chat.Token) int { return cmp.Compare(b.Logprob, a.Logprob) })
	return d, nil
}

func (d distribution) areProbabilities() bool {
	var sum float64
	for _, token := range d.likeliest {
		sum += math.Exp(token.Logprob)
	}
	return sum < 1.1 // a server may round them
}

// isLike compares the gap from the likeliest token to a later one, with room for the noise of batches and of 16-bit floats.
// The fifth is left out, because a server may put the token that it wrote in that place.
func (d distribution) isLike(other distribution) bool {
	last := min(len(d.likeliest), len(other.likeliest), 4) - 1
	if last == 0 { // one of them has no doubt at all
		return len(d.likeliest) == len(other.likeliest)
	}
	gap := func(d distribution) float64 { return d.likeliest[0].Logprob - d.likeliest[last].Logprob }
	return math.Abs(gap(d)-gap(other)) <= 0.2+0.1*gap(other)
}

// DraftsTokens reports whether the model's reply to a sample has drafted tokens. The sample repeats itself, for the kinds
// of speculation that draft from the prompt.
func (s Server) DraftsTokens(ctx context.Context, model string) bool {
	text := "Copy this text: " + strings.Repeat("one two three four five six seven eight nine ten ", 10)
	reply, _ := s.ask(ctx, s.URL.ChatPath(), fmt.Appendf(nil, `{"model":%s,"messages":[{"role":"user","content":%q}],`+
		`"temperature":0,"max_tokens":48,"logprobs":true,"top_logprobs":1}`, chat.Quote(model), text))
	var drafts Drafts
	drafts.Add(reply.Get("choices.0.logprobs.content"))
	return drafts.Seen(Unknown)
}
