package reply

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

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
	asked.Answered, asked.wasWithheld = map[string]bool{}, withheldIn(x)
	for _, call := range x.Dropped {
		if call.Reason == chat.Repeated {
			asked.Answered[canonical.Call(call.Name, call.Arguments)] = true
		}
	}
	return Read(ctx, raw, r, &policy, asked)
}

// withheldIn says why a call was withheld when it was recorded, if it was. A recording lacks the logprobs and the examples
// with which to judge it again. A line without dropped_calls may still show a doubt in its report, and what was delivered.
func withheldIn(x *record.Exchange) func(*chat.ToolCall) parsers.Reason {
	doubts := map[string]parsers.Reason{}
	for _, call := range x.Dropped {
		if slices.Contains(doubtReasons, call.Reason) {
			doubts[canonical.Call(call.Name, call.Arguments)] = call.Reason
		}
	}
	var ofOthers parsers.Reason
	if len(x.Dropped) == 0 && x.Delivered != nil {
		for _, reason := range gjson.GetBytes(x.Delivered.Report, "dropped.#.reason").Array() {
			if slices.Contains(doubtReasons, parsers.Reason(reason.Str)) {
				ofOthers = parsers.Reason(reason.Str)
			}
		}
		for _, call := range x.Delivered.Calls {
			doubts[canonical.Call(call.Name, call.AsWritten())] = ""
		}
	}
	return func(call *chat.ToolCall) parsers.Reason {
		if doubt, known := doubts[canonical.Call(call.Name, call.Arguments)]; known {
			return doubt
		}
		return ofOthers
	}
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
