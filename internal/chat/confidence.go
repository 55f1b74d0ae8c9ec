package chat

import (
	"math"

	"github.com/toolhoist/toolhoist/parsers"
)

// Token is one of a reply's tokens, with the natural logarithm of its probability.
type Token struct {
	Text    string
	Logprob float64
}

// The reasons for which a call is withheld although nothing is wrong with its form.
const (
	Unsure        parsers.Reason = "low_confidence" // its confidence is under the minimum
	NoLogprobs    parsers.Reason = "no_logprobs"    // there is a minimum, and the backend gave nothing to measure it by
	FalseLogprobs parsers.Reason = "false_logprobs" // or what it gave is known not to be the model's own probabilities
	FromExample   parsers.Reason = "from_example"   // a value stands in an example, and nowhere in the request
)

// Confidence is what was measured of one call.
type Confidence struct {
	Choice      int     `json:"choice,omitempty"`
	Name        string  `json:"name"`
	Probability float64 `json:"probability"`
	Delivered   bool    `json:"delivered"`
	FollowUp    bool    `json:"follow_up,omitempty"`
}

// Measured notes a call's confidence. It is rounded down, so that a withheld call never shows the minimum.
func (r *Report) Measured(c Confidence) {
	if len(r.Confidence) < maxDropped {
		c.Probability = math.Floor(c.Probability*1e4) / 1e4
		r.Confidence = append(r.Confidence, c)
	}
}
