package task

import (
	"fmt"
	"slices"
	"strings"
)

// silentTokens is how many tokens a reply may take to say nothing but its end.
const silentTokens = 3

// Silent reports whether the reply holds nothing to be spoken.
func (r Reply) Silent() bool { return strings.TrimSpace(r.Content) == "" }

// WhyNoCall explains a reply that lacks the call that was due. It gives no detail if the model merely talked.
func (r Reply) WhyNoCall() (cause Cause, detail string) {
	dropped := func(reason string) bool {
		return slices.ContainsFunc(r.Proxy.Dropped, func(d Dropped) bool { return d.Reason == reason })
	}
	switch {
	case r.Leaked:
		return Leaked, "the call came as text"
	case dropped("declaration"):
		return SchemaEchoed, "wrote the tool's declaration instead of a call"
	case r.Finish == "length" || r.Proxy.CutOff || dropped("cut_off"):
		return CutOff, "the reply ended before a whole call"
	case dropped("low_confidence"), dropped("no_logprobs"), dropped("false_logprobs"), dropped("from_example"):
		return Withheld, "the proxy did not trust the call"
	case len(r.Proxy.Dropped) > 0:
		return Malformed, "wrote a call that was dropped as " + r.Proxy.Dropped[0].Reason
	case !r.Silent():
		return NoCall, ""
	case r.Reasoning != "":
		return NoCall, "only reasoning"
	case r.CompletionTokens > silentTokens:
		return Swallowed, fmt.Sprintf("%d tokens were written and none arrived", r.CompletionTokens)
	}
	return NoCall, "an empty reply"
}
