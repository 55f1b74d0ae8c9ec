package examples

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// Signatures lists a request's tools, one to a line.
func Signatures(ctx context.Context, r *chat.Request) string {
	return signatures(readTools(ctx, r.Get("tools").Raw))
}

// OfFollowUp knows the values of the example in a follow-up's prompt, for Copied.
var OfFollowUp = &Set{values: gjson.Parse(prompt.FollowUpValues).Array()}
