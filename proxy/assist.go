package proxy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/stage"
)

// assists are the stages that help a model to call better. Each is nil unless it is switched on.
type assists struct{ gate, followUp, confidence, examples stage.Stage }

func newAssists(name string, b *Backend, profiles *backend.Profiles, log zerolog.Logger) (assists, error) {
	switch {
	case !(b.MinConfidence >= 0 && b.MinConfidence <= 1):
		return assists{}, &ConfigError{name, "min_confidence", "it is a probability, from 0 to 1"}
	case b.FollowUp != "" && b.MinConfidence == 0:
		return assists{}, &ConfigError{name, "follow_up", "it needs --min-confidence, or min_confidence in a config file: " +
			"otherwise every reply in words would be followed by a call"}
	}
	var forced []string
	for tool := range strings.SplitSeq(b.FollowUp, ",") {
		forced = append(forced, strings.TrimSpace(tool))
	}
	if b.FollowUp != "" && slices.Contains(forced, "") {
		return assists{}, &ConfigError{name, "follow_up", "it is all, or the names of tools with commas between"}
	}
	if len(forced) == 1 && strings.EqualFold(forced[0], "all") {
		forced = nil
	}
	var source *examples.Source
	if b.Examples != "" {
		var err error
		source, err = examples.Open(b.Examples)
		if err != nil {
			return assists{}, &ConfigError{name, "examples", err.Error()}
		}
	}
	limit := cmp.Or(b.RetryTimeout, 30*time.Second)
	var followUp *stage.FollowUp
	if b.FollowUp != "" {
		followUp = &stage.FollowUp{Tools: forced, Limit: limit}
	}
	gate := &stage.Gate{MinConfidence: b.MinConfidence, Examples: source, AskAgain: b.Retries > 0, Limit: limit, Log: log}
	return assists{
		gate:       stage.When(b.MinConfidence > 0 || source != nil, gate),
		followUp:   stage.When(followUp != nil, followUp),
		confidence: stage.When(b.MinConfidence > 0, &stage.Confidence{Profiles: profiles, FollowUp: followUp}),
		examples:   stage.When(source != nil, &stage.Examples{Source: source, Profiles: profiles}),
	}, nil
}
