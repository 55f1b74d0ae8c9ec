package diagnose

import (
	"strings"

	"github.com/toolhoist/toolhoist/internal/backend"
)

var logprobsCheck = &check{name: "logprobs", title: "true probabilities", measure: (*runner).trueLogprobs}

// findDistortions reports false for a server whose logprobs cannot be examined.
func (m *modelTest) findDistortions() bool {
	server := m.target.client.Server()
	found, err := server.ProbeLogprobs(m.ctx, m.target.identity.Kind, m.model)
	if err != nil {
		return false
	}
	for _, d := range []struct {
		backend.Distortion
		found bool
	}{
		{backend.Drafted, server.DraftsTokens(m.ctx, m.model)},
		{backend.Logits, found.Logits}, {backend.Tempered, found.Tempered}, {backend.Masked, found.Masked},
	} {
		if d.found {
			m.distortions = append(m.distortions, d.Distortion)
		}
	}
	return true
}

// trueLogprobs only warns, since no call depends on them unless the proxy runs with --min-confidence.
func (rn *runner) trueLogprobs() outcome {
	var causes []string
	for _, d := range rn.test.distortions {
		causes = append(causes, string(d))
	}
	if len(causes) == 0 {
		return pass("")
	}
	return warn("falsified by " + strings.Join(causes, " and "))
}

// confidenceCaution names the cause and the cure of each distortion.
func (m *modelTest) confidenceCaution() string {
	if len(m.distortions) == 0 {
		return ""
	}
	caution := "The proxy withholds a call whose logprobs it cannot trust."
	for _, d := range m.distortions {
		caution += " " + d.Explain(m.target.identity.Kind)
	}
	return caution
}
