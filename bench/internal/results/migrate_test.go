package results

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFollowUpThatWasStoredLastIsPlayedFirst(t *testing.T) {
	const call = `{"name":"stop"}`
	for _, c := range []struct {
		account      string
		stored, want []string
	}{
		{`{"follow_ups":1}`, []string{"Stopping.", call}, []string{call, "Stopping."}},
		{`{"follow_ups":1}`, []string{"refused", "Stopping.", call}, []string{"refused", call, "Stopping."}},
		{`{"follow_ups":1}`, []string{`[{"name":"none"}]`, call}, []string{`[{"name":"none"}]`, call}},
		{`{"retries":1}`, []string{"Stopping.", call}, []string{"Stopping.", call}},
	} {
		var upstream []string
		for _, content := range c.stored {
			upstream = append(upstream, fmt.Sprintf(`{"content":%q}`, content))
		}
		r, err := Parse(fmt.Appendf(nil, `{"version":1,"suite":{"source":""},"models":[{"trials":[{"proxied":{"turns":[`+
			`{"reply":{"toolhoist":%s},"upstream":[%s]}]}}]}]}`, c.account, strings.Join(upstream, ",")))
		if err != nil {
			t.Fatal(err)
		}
		for i, reply := range r.Models[0].Trials[0].Proxied.Turns[0].Upstream {
			if reply.Content != c.want[i] {
				t.Errorf("reply %d of %q is %q", i, c.stored, reply.Content)
			}
		}
	}
}
