package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/loopback"
	"github.com/toolhoist/toolhoist/proxy"
	"github.com/toolhoist/toolhoist/reasoning"
)

// Token caps. The small one keeps a rambling model from using up the operator's minute.
const (
	plainCap     = 256
	reasoningCap = 2048
)

// exam is the test of one model.
type exam struct {
	*target
	ctx      context.Context
	model    string
	checks   []*check // the deciding one first
	tokenCap int
	rejected []string // request fields that the server does not take
	prompt   string   // of the deciding test, if the server shows it
	verdict  verdict

	raw, proxied *side
	backend      proxy.Backend // the proxy's settings
	evidence     *reply        // what the verdict rests on
}

// examine tests a model. The report is never nil; beside an error it only names the model.
func (t *target) examine(ctx context.Context, model string) (*report, error) {
	e := &exam{target: t, ctx: ctx, model: model, checks: []*check{cmp.Or(t.own, weatherCheck)}}
	e.tokenCap = cmp.Or(t.MaxTokens, plainCap)
	e.raw = e.newSide(t.direct, false)
	if err := e.decide(); err != nil {
		return e.heading(), err
	}
	switch {
	case t.Quick:
	case t.own != nil:
		e.checks = append(e.checks, promptCheck, agreeCheck, shapeCheck)
	default:
		e.checks = append(e.checks, furtherChecks(e.family())...)
	}
	for _, c := range e.checks[1:] {
		if _, done := e.raw.outcomes[c]; !done && !e.blocked() {
			e.raw.run(c)
		}
	}
	if err := e.tryProxy(); err != nil {
		return e.heading(), err
	}
	return e.report(), nil
}

// decide runs the deciding test and whatever else is needed to tell the layers apart.
func (e *exam) decide() error {
	raw, deciding := e.raw, e.checks[0]
	raw.running = deciding
	e.progress.show(raw.describe(deciding))
	first := raw.ask(deciding.request, false)
	if err := e.cannotRun(first); err != nil {
		return err
	}
	e.prompt, _ = raw.client.server().Render(e.ctx, e.identity.Kind, first.request) // not every server shows it

	cutShort := first.cut() && (first.content == "" || first.text.halfCall || len(first.calls) > 0) // not mere rambling
	if e.MaxTokens == 0 && (cutShort || first.reasons() || reasoning.OpenAtEnd(e.prompt)) {
		e.tokenCap = reasoningCap
		if first.cut() {
			raw.replies = nil
			first = raw.ask(deciding.request, false)
			if err := e.cannotRun(first); err != nil {
				return err
			}
		}
	}
	raw.deciding = raw.withStream(deciding, first)
	if streamed := raw.pairs[deciding][1]; streamed.Status == skipped && raw.deciding.Status == passed {
		return e.obstacle(streamed.reply.exchange)
	}
	e.evidence = raw.deciding.reply
	inPrompt := raw.run(promptCheck)
	switch result := &raw.deciding; {
	case result.fault != noCall:
	case inPrompt.fault == toolsDropped:
		result.fault = toolsDropped
	case e.identity.Kind == backend.Ollama && e.prompt != "" && !e.evidence.cut():
		if hidden := raw.unparsed(); len(hidden.text.calls) > 0 || hidden.text.halfCall {
			result.fault, result.Detail, e.evidence = swallowed, "the server swallowed the call", hidden
		}
	}
	raw.outcomes[deciding] = raw.deciding
	e.verdict = verdictOf(raw.deciding.fault)
	return nil
}

// cannotRun explains a first reply that says nothing about tool calling.
func (e *exam) cannotRun(first *reply) error {
	if backend.Refusal(first.body) != backend.Native && first.status/100 != 2 || parserFailure.MatchString(first.failure) {
		return nil
	}
	if err := cmp.Or(e.obstacle(first.exchange), e.misdirected(first, e.model)); err != nil {
		return err
	}
	if first.err != nil {
		return e.unreachable(first.err)
	}
	if first.failure == "" {
		return nil
	}
	// The tools are to blame only if the same request works without them.
	if control := e.raw.ask(capped(withoutTools(first.request), 1), false); control.failure != "" || control.err != nil {
		return fmt.Errorf("the request fails with or without tools (%s)", e.answer(first.exchange))
	}
	return nil
}

// blocked reports whether the model never gets the tools, so that further questions would only show that again.
func (e *exam) blocked() bool {
	result := e.raw.deciding
	return result.Mode == "" && (result.fault == refused || result.fault == toolsDropped)
}

// needsProxy reports whether a check failed on the server, or could not be put to it.
func (e *exam) needsProxy(c *check) bool {
	result, ran := e.raw.outcomes[c]
	return !ran || result.Status == failed || c == promptCheck && e.blocked()
}

// tryProxy repeats what failed through the real proxy, with its default settings if those are enough.
func (e *exam) tryProxy() error {
	if e.raw.silent || !slices.ContainsFunc(e.checks, e.needsProxy) {
		return nil
	}
	e.backend = proxy.Backend{URL: e.direct.url.String(), Key: e.direct.key, TLS: e.direct.tls, Retries: 1}
	// Without a prompt to look at, the proxy would learn this only after one reply had been spoken.
	e.backend.ThinkOpen = e.prompt == "" &&
		slices.ContainsFunc(e.raw.replies, func(r *reply) bool { return r.text.preopened })
	if err := e.throughProxy(); err != nil {
		return err
	}
	unseen := e.raw.deciding.fault == refused || e.raw.outcomes[promptCheck].fault == toolsDropped
	if unseen && (e.proxied.deciding.fault == refused || e.proxied.outcomes[promptCheck].fault == toolsDropped) {
		e.backend.Tools = "prompt"
		return e.throughProxy()
	}
	return nil
}

func (e *exam) throughProxy() error {
	base, stop, err := loopback.Start(e.backend)
	if err != nil {
		return fmt.Errorf("cannot start the proxy: %w", err)
	}
	defer stop()
	via, err := e.direct.via(base)
	if err != nil {
		return err
	}
	s := e.newSide(via, true)
	e.proxied = s
	s.run(e.checks[0])
	if e.needsProxy(promptCheck) && s.run(promptCheck).fault == toolsDropped || s.deciding.Status != passed {
		return nil // no further check can make up for this
	}
	for _, c := range e.checks[1:] {
		// The shape of the streams is judged again on the questions that showed its flaws.
		pair, asked := e.raw.pairs[c]
		if c != promptCheck && (e.needsProxy(c) || asked && len(pair[1].reply.flaws) > 0) {
			s.run(c)
		}
	}
	return nil
}
