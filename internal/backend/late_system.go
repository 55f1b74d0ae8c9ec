package backend

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// ShowsLateSystem reports whether system messages after the first may be sent as they are.
func (m *Model) ShowsLateSystem(ctx context.Context, r *chat.Request) bool {
	return m.answer(ctx, r, "late system", showsLateSystem)
}

// systemSample is a conversation with a second system message at its beginning, a third in the middle, and the user's last.
func systemSample(model, second, third, last string) []byte {
	return fmt.Appendf(nil, `{"model":%s,"messages":[{"role":"system","content":"Be brief."},{"role":"system","content":%q},`+
		`{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello."},{"role":"system","content":%q},`+
		`{"role":"user","content":%q}]}`, chat.Quote(model), second, third, last)
}

// showsLateSystem is an asker. A refusal counts as showing, since it is not silent: the request that meets one is mended.
func showsLateSystem(ctx context.Context, s Server, kind Kind, model string) (bool, time.Duration) {
	const second, third = sampleName + "_second", sampleName + "_third"
	if prompt, err := s.Render(ctx, kind, systemSample(model, second, third, "Hi")); err == nil {
		return strings.Contains(prompt, second) && strings.Contains(prompt, third), lifetime
	}
	shown, err := s.countsLateSystem(ctx, model)
	switch {
	case isObjection(err):
		return true, lifetime
	case err != nil:
		return false, 0
	}
	return shown, longLife
}

// countsLateSystem goes by the prompt's count of tokens, for a server that does not show its prompt. Equal words must add
// about as much to it in the two system messages as in the user's. A server that does not count thus passes.
func (s Server) countsLateSystem(ctx context.Context, model string) (bool, error) {
	words := "Hi" + strings.Repeat(" one two three four", 8)
	var counts [3]int64
	for i, sample := range [][]byte{
		systemSample(model, "Hi", "Hi", "Hi"), systemSample(model, words, words, "Hi"), systemSample(model, "Hi", "Hi", words),
	} {
		reply, err := s.runBriefly(ctx, sample)
		if err != nil {
			return false, err
		}
		counts[i] = reply.Get("usage.prompt_tokens").Int()
	}
	byTwoSystems, byUser := counts[1]-counts[0], counts[2]-counts[0]
	return 2*byTwoSystems >= 3*byUser, nil
}
