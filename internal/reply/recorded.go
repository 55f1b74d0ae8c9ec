package reply

import (
	"context"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/parsers"
)

// ReadRecorded reads the raw reply of a recorded exchange, under the flags that it was recorded with beside the given policy.
func ReadRecorded(ctx context.Context, raw chat.Stream, r *chat.Request, policy Policy, x *record.Exchange) *Reader {
	policy.Strict = policy.Strict || slices.Contains(x.Flags, "--strict")
	policy.ThinkOpen = policy.ThinkOpen || slices.Contains(x.Flags, "--think-open")
	policy.Safe = slices.Concat(policy.Safe, namesAfter("--safe", x.Flags))
	policy.Guarded = slices.Concat(policy.Guarded, namesAfter("--guarded", x.Flags))
	asked := Conditions{AskedDialect: x.AskedDialect, ThinkingOff: r.ThinkingFields.Off()}
	asked.Answered, asked.withheld = map[string]bool{}, map[string]parsers.Reason{}
	for _, call := range x.Dropped { // a recording lacks the logprobs, examples and attempts that these were judged by
		switch key := canonical.Call(call.Name, call.Arguments); call.Reason {
		case chat.Unsure, chat.NoLogprobs, chat.FromExample:
			asked.withheld[key] = call.Reason
		case chat.Repeated:
			asked.Answered[key] = true
		}
	}
	return Read(ctx, raw, r, &policy, asked)
}

func namesAfter(flag string, flags []string) []string {
	at := slices.Index(flags, flag)
	if at < 0 || at == len(flags)-1 {
		return nil
	}
	return strings.Split(flags[at+1], ",")
}

// Flags returns what ReadRecorded needs to read a reply under this policy again. ThinkOpen is recorded as it was found.
func (p *Policy) Flags() (flags []string) {
	if p.Strict {
		flags = append(flags, "--strict")
	}
	if len(p.Safe) > 0 {
		flags = append(flags, "--safe", strings.Join(p.Safe, ","))
	}
	if len(p.Guarded) > 0 {
		flags = append(flags, "--guarded", strings.Join(p.Guarded, ","))
	}
	return flags
}
