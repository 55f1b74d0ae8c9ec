package reply

import (
	"slices"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Policy is the operator's word on which of a model's calls count. The zero value is the default.
type Policy struct {
	// Strict delivers only marked or structured calls, outside reasoning, that fit an offered tool's schema.
	Strict bool
	// ThinkOpen says that the chat template opens a reasoning block.
	ThinkOpen bool
	// Safe tools do no harm if run unasked, so a doubt goes to the call. Guarded ones are treated as under Strict.
	Safe, Guarded []string
	// MinConfidence withholds a call whose probability is lower. Zero measures none.
	MinConfidence float64
}

func (p *Policy) isSafe(tool string) bool    { return slices.Contains(p.Safe, tool) }
func (p *Policy) isGuarded(tool string) bool { return slices.Contains(p.Guarded, tool) }

// Measures reports whether the reply to a request needs logprobs.
func (p *Policy) Measures(r *chat.Request) bool { return p.MinConfidence > 0 && r.WantsCalls() }
