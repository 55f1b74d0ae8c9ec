package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/loopback"
	"github.com/toolhoist/toolhoist/parsers"
	"github.com/toolhoist/toolhoist/proxy"
)

// Token caps. The small one keeps the run short when a model does not stop.
const (
	plainCap     = 256
	reasoningCap = 2048
)

// modelTest is the test of one model.
type modelTest struct {
	target   *target
	ctx      context.Context
	model    string
	checks   []*check // the deciding one first
	tokenCap int
	rejected []string        // request fields that the server does not take
	prompt   string          // of the deciding test, if the server shows it
	noRoute  bool            // the server lacks the protocol's route
	syntax   *parsers.Syntax // what the template shows of how the model writes
	verdict  verdict

	distortions []backend.Distortion // of its logprobs

	raw, proxied  *runner
	proxySettings proxy.Backend
	evidence      *reply // what the verdict rests on
}

// testModel tests a model. The report is never nil; beside an error it only names the model.
func (t *target) testModel(ctx context.Context, model string) (*report, error) {
	m := &modelTest{target: t, ctx: ctx, model: model, checks: []*check{cmp.Or(t.own, weatherCheck)}}
	m.tokenCap = cmp.Or(t.options.MaxTokens, plainCap)
	m.raw = m.newRunner(t.client, false)
	if err := m.decide(); err != nil {
		return m.heading(), err
	}
	switch {
	case t.options.Quick:
	case t.own != nil:
		m.checks = append(m.checks, promptCheck, agreeCheck, shapeCheck)
	default:
		m.checks = append(m.checks, furtherChecks(m.family())...)
	}
	for _, c := range m.checks[1:] {
		_, done := m.raw.outcomes[c]
		if !done && !m.blocked() {
			m.raw.run(c)
		}
	}
	m.addServerChecks()
	if err := m.tryProxy(); err != nil {
		return m.heading(), err
	}
	return m.report(), nil
}

// addServerChecks runs the checks that only some servers, or some replies, call for.
func (m *modelTest) addServerChecks() {
	add := func(c *check) {
		m.checks = append(m.checks, c)
		m.raw.run(c)
	}
	// The questions that fail for leaked reasoning may not have been asked, or the model may have reasoned on others.
	reported := slices.ContainsFunc(m.checks, func(c *check) bool { return m.raw.outcomes[c].fault == leakedReasoning })
	if m.verdict == verdictOK && !reported && m.raw.reasoningApart().Status == failed {
		add(leakCheck)
	}
	if m.target.identity.Kind == backend.Ollama && !m.target.options.Quick {
		add(contextCheck)
	}
	if !m.target.options.Quick && !m.raw.silent && m.findDistortions() {
		add(logprobsCheck)
	}
}

// ownRequest returns the request given with -d, or nil.
func (m *modelTest) ownRequest() []byte { return m.target.options.Request }

// decide runs the deciding test and whatever else is needed to tell the layers apart.
func (m *modelTest) decide() error {
	raw, deciding := m.raw, m.checks[0]
	raw.running = deciding
	m.target.progress.show(raw.describe(deciding))
	first := raw.ask(deciding.request, false)
	if err := m.cannotRun(first); err != nil {
		return err
	}
	m.prompt, _ = raw.client.Server().Render(m.ctx, m.target.identity.Kind, first.Request) // not every server shows it
	if m.prompt != "" {
		m.syntax, _ = raw.client.Server().Syntax(m.ctx, m.target.identity.Kind, m.model)
		first.text = readMarkup(first, m.syntax)
	}

	// Prose that reaches the cap would reach a larger one too. Half a call, or nothing at all, may only need more room.
	onlyProse := first.content != "" && !first.text.halfCall && len(first.calls) == 0
	mayReason := first.reasons() || m.syntax.OpenAtEnd(m.prompt)
	needsRoom := mayReason || first.cut() && !onlyProse
	if m.target.options.MaxTokens == 0 && needsRoom {
		m.tokenCap = reasoningCap
		if first.cut() {
			raw.replies = nil
			first = raw.ask(deciding.request, false)
			if err := m.cannotRun(first); err != nil {
				return err
			}
		}
	}
	raw.deciding = raw.withStream(deciding, first)
	streamed := raw.pairs[deciding].streamed
	if streamed.Status == skipped && raw.deciding.Status == passed {
		return m.target.obstacle(streamed.reply.RoundTrip)
	}
	m.evidence = raw.deciding.reply
	inPrompt := raw.run(promptCheck)
	result := &raw.deciding
	switch {
	case result.fault == noCall && inPrompt.fault == toolsDropped:
		result.fault = toolsDropped
	case result.fault != noCall && result.fault != swallowed:
	case m.target.identity.Kind.Quirks().Swallows && m.prompt != "" && !m.evidence.cut():
		hidden := raw.unparsed()
		if len(hidden.text.calls) > 0 || hidden.text.halfCall {
			result.fault, result.Detail, m.evidence = swallowed, "the server swallowed the call", hidden
		}
	}
	raw.outcomes[deciding] = raw.deciding
	m.verdict = verdictOf(raw.deciding.fault)
	return nil
}

// cannotRun explains a first reply that says nothing about tool calling.
func (m *modelTest) cannotRun(first *reply) error {
	m.noRoute = m.lacksRoute(first.RoundTrip)
	if m.noRoute || first.refusesTools() || first.parserFailed() {
		return nil
	}
	if err := cmp.Or(m.target.obstacle(first.RoundTrip), m.target.misdirected(first, m.model)); err != nil {
		return err
	}
	if first.Err != nil {
		return m.target.unreachable(first.Err)
	}
	if first.failure == "" {
		return nil
	}
	// The tools are to blame only if the same request works without them.
	control := m.raw.ask(capped(withoutTools(first.Request), 1), false)
	if control.failure != "" || control.Err != nil {
		return fmt.Errorf("the request fails with or without tools (%s)", m.target.answer(first.RoundTrip))
	}
	return nil
}

// blocked reports whether the model never gets the tools, so that further questions would only show that again.
func (m *modelTest) blocked() bool {
	result := m.raw.deciding
	return result.Mode == "" && (result.fault == refused || result.fault == toolsDropped)
}

// needsProxy reports whether a check failed on the server, or could not be put to it.
func (m *modelTest) needsProxy(c *check) bool {
	result, ran := m.raw.outcomes[c]
	promptLacksTools := c == promptCheck && m.blocked()
	return !ran || result.Status == failed || promptLacksTools
}

// tryProxy repeats what failed through the real proxy, with its default settings if those are enough.
func (m *modelTest) tryProxy() error {
	if m.raw.silent || !slices.ContainsFunc(m.checks, m.needsProxy) {
		return nil
	}
	server := m.target.client
	m.proxySettings = proxy.Backend{URL: server.URL.String(), Key: server.Key, TLS: server.tls, Retries: 1}
	m.proxySettings.Translate = m.translation()
	// Without a prompt to look at, the proxy would learn this only after one reply's reasoning had gone out as content.
	m.proxySettings.ThinkOpen = m.prompt == "" &&
		slices.ContainsFunc(m.raw.replies, func(r *reply) bool { return r.text.preopened })
	if err := m.throughProxy(); err != nil {
		return err
	}
	if m.raw.toolsUnseen() && m.proxied.toolsUnseen() {
		m.proxySettings.Tools = "prompt"
		return m.throughProxy()
	}
	return nil
}

// startProxy returns a runner of checks through a new proxy. That has no fallback text, which a check would take for the
// model's own words.
func (m *modelTest) startProxy(settings proxy.Backend) (rn *runner, stop func(), err error) {
	settings.NoFallbackText = true
	base, stop, err := loopback.Start(settings)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot start the proxy: %w", err)
	}
	via, err := m.target.client.via(base)
	if err != nil {
		stop()
		return nil, nil, err
	}
	return m.newRunner(via, true), stop, nil
}

func (m *modelTest) throughProxy() error {
	rn, stop, err := m.startProxy(m.proxySettings)
	if err != nil {
		return err
	}
	defer stop()
	m.proxied = rn
	rn.run(m.checks[0])
	if m.needsProxy(promptCheck) {
		rn.run(promptCheck)
	}
	if rn.toolsUnseen() || rn.deciding.Status != passed {
		return nil // no further check can make up for this
	}
	for _, c := range m.checks[1:] {
		// The shape of the streams is judged again on the questions that showed its flaws.
		pair, asked := m.raw.pairs[c]
		flawedStream := asked && len(pair.streamed.reply.flaws) > 0
		if c != promptCheck && (m.needsProxy(c) || flawedStream) {
			rn.run(c)
		}
	}
	return nil
}
