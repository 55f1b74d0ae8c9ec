//go:build e2e

package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

func TestAConversationsSecondTurnIsServedFromItsReplicasCache(t *testing.T) {
	t.Parallel()
	model := smallTalk.Write(t)
	a, b := rig.Llama(t, model), rig.Llama(t, model)
	// Each conversation begins through one proxy and goes on through the other, which lists the servers the other way round.
	first, second := rig.Proxy(t, a.URL, "--backend", b.URL), rig.Proxy(t, b.URL+","+a.URL)
	ask := func(url, messages string) gjson.Result {
		return respondOverHTTP(t, url+"/v1/chat/completions", http.Header{}, `"model":"scripted","messages":[`+messages+"]")
	}
	const later = `,{"role":"assistant","content":"Hello there."},{"role":"user","content":"And now?"}`
	opening := func(robot int) string {
		return fmt.Sprintf(`{"role":"user","content":"%s"}`, strings.Repeat(fmt.Sprintf("Robot %d reports. ", robot), 20))
	}
	cached := func(reply gjson.Result) int64 { return reply.Get("usage.prompt_tokens_details.cached_tokens").Int() }

	const conversations = 24
	for robot := range conversations {
		one := ask(first.URL, opening(robot))
		two := ask(second.URL, opening(robot)+later)
		prompt := one.Get("usage.prompt_tokens").Int()
		t.Logf("of %d tokens, %d were cached in the first turn and %d in the second", prompt, cached(one), cached(two))
		if cached(one) > prompt/2 || cached(two) < prompt {
			t.Errorf("conversation %d was not new in its first turn, or not cached in its second", robot)
		}
	}
	for _, server := range []*rig.Server{a, b} { // so the hits are not those of one server that got everything
		knowsOne := false
		for robot := 0; robot < conversations && !knowsOne; robot++ {
			reply := ask(server.URL, opening(robot))
			knowsOne = cached(reply) > reply.Get("usage.prompt_tokens").Int()/2
		}
		if !knowsOne {
			t.Errorf("%s served no conversation", server.URL)
		}
	}

	a.Terminate(t)
	a.Wait(t)
	for robot := range conversations {
		ask(first.URL, opening(robot)+later)
	}
}
