package diagnose

import (
	"slices"

	"github.com/toolhoist/toolhoist/proxy"
)

// remedy is a setting of the proxy that is off by default, and with which a model that made no call was seen to make one.
type remedy struct {
	Advice string `json:"advice"`
	Serve  string `json:"serve_command"`
}

// remedyConfidence has only to serve for one question. tune finds the threshold for an agent.
const remedyConfidence = 0.7

// remedies are tried in this order, since a follow-up costs a second request and can draw out a call that nobody meant.
var remedies = []struct {
	advice string
	apply  func(*proxy.Backend)
}{
	{"With example turns in its prompt, the model made the call", func(b *proxy.Backend) { b.Examples = "auto" }},
	{"Asked first which call the words need, the model made the call with confidence", func(b *proxy.Backend) {
		b.FollowUp, b.MinConfidence = "all", remedyConfidence
	}},
}

// findRemedy returns the first that gets the deciding call and leaves a greeting without one, or nil.
func (m *modelTest) findRemedy() *remedy {
	if m.proxied == nil || m.proxied.silent || m.proxied.deciding.fault != noCall {
		return nil
	}
	if last := m.proxied.deciding.reply; last.cut() && last.reasons() {
		return nil // it ran out of tokens, and would again
	}
	for _, candidate := range remedies {
		settings := m.proxySettings
		candidate.apply(&settings)
		if m.works(settings) {
			return &remedy{
				Advice: candidate.advice + ", and made none on a greeting. That is two questions: run toolhoist tune on your " +
					"agent's turns before you rely on it.",
				Serve: m.target.serveCommand(settings),
			}
		}
	}
	return nil
}

func (m *modelTest) works(settings proxy.Backend) bool {
	rn, stop, err := m.startProxy(settings)
	if err != nil {
		return false
	}
	defer stop()
	further := furtherChecks(m.family())
	greeting := further[slices.IndexFunc(further, func(c *check) bool { return c.name == "greeting" })]
	return rn.run(m.checks[0]).Status == passed && rn.run(greeting).Status == passed
}
