package proxy

import (
	"net/http"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

var vote = with(question, "model", `"voice"`)

func member(content string) http.Handler { return replying(fake.Reply{Content: content}) }

// stuck is a backend that never answers, and tells when it is asked and when it is cancelled.
type stuck struct {
	http.Handler
	asked, cancelled chan bool
}

func newStuck() *stuck {
	s := &stuck{asked: make(chan bool, 1), cancelled: make(chan bool, 1)}
	s.Handler = chatOnly(func(_ http.ResponseWriter, r *http.Request, _ gjson.Result) {
		s.asked <- true
		<-r.Context().Done()
		s.cancelled <- true
	})
	return s
}

// quorumOf serves members a, b and c, and the fallback big if there is a fourth handler.
func quorumOf(t *testing.T, q Quorum, handlers ...http.Handler) *running {
	t.Helper()
	models := map[string]Backend{}
	for i, handler := range handlers {
		models[[]string{"a", "b", "c", "big"}[i]] = Backend{URL: serveBackend(t, handler)}
	}
	if q.Members = []string{"a", "b", "c"}; len(handlers) > 3 {
		q.Fallback = "big"
	}
	return serve(t, Config{Models: models, Quorums: map[string]Quorum{"voice": q}})
}

func TestQuorumDecides(t *testing.T) {
	hermes := member(`<tool_call>{"name":"set_timer","arguments":{"minutes":"5","label":"tea"}}</tool_call>`)
	gemma := member(`<|tool_call>call:set_timer{label:<|"|>tea<|"|>,minutes:5}<tool_call|>`)
	longer := member(`<function=set_timer><parameter=minutes>50</parameter></function>`)
	prose, big := member("Hello."), member("Big here.")
	for name, c := range map[string]struct {
		quorum   Quorum
		backends []http.Handler
		decision string
		content  string
	}{
		"two dialects agree":     {Quorum{}, []http.Handler{hermes, prose, gemma, big}, `["quorum","agreed"]`, ""},
		"a dead member":          {Quorum{}, []http.Handler{dying(), hermes, gemma, big}, `["quorum","agreed"]`, ""},
		"other arguments":        {Quorum{}, []http.Handler{hermes, longer, prose, big}, `["fallback","no_agreement"]`, "Big here."},
		"the name alone":         {Quorum{Match: "name"}, []http.Handler{hermes, longer, prose, big}, `["quorum","agreed"]`, ""},
		"all must agree":         {Quorum{Need: 3}, []http.Handler{hermes, gemma, longer, big}, `["fallback","no_agreement"]`, "Big here."},
		"no call":                {Quorum{}, []http.Handler{prose, prose, stalling(), big}, `["fallback","no_call"]`, "Big here."},
		"dead members do not":    {Quorum{}, []http.Handler{dying(), dying(), stalling(), big}, `["fallback","no_agreement"]`, "Big here."},
		"out of time":            {Quorum{Timeout: 50 * time.Millisecond}, []http.Handler{hermes, stalling(), stalling(), big}, `["fallback","no_agreement"]`, "Big here."},
		"no fallback":            {Quorum{}, []http.Handler{hermes, longer, prose}, `["nobody","no_agreement"]`, "Hello."},
		"no fallback, no answer": {Quorum{}, []http.Handler{hermes, longer, dying()}, `["nobody","no_agreement"]`, "Sorry, I could not do that."},
	} {
		t.Run(name, func(t *testing.T) {
			p := quorumOf(t, c.quorum, c.backends...)
			bothWays(t, vote, func(t *testing.T, body string) {
				got := p.ask(body)
				equal(t, "decision", got.report.Get("quorum.[decided_by,reason]").Raw, c.decision)
				equal(t, "model", got.events[0].Get("model").Str, "voice")
				if c.decision != `["quorum","agreed"]` {
					got.is(t, says(c.content))
				} else if len(got.Calls) != 1 || got.Finish != "tool_calls" || got.report.Get("quorum.models.#").Int() != 2 {
					t.Errorf("want one call from two members, got %s", got.raw)
				}
			})
			contains(t, p.do(http.MethodGet, "/metrics", "").raw, `toolhoist_quorum_decisions_total{model="voice",decided_by=`+
				gjson.Get(c.decision, "0").Raw)
		})
	}
}

func TestQuorumCancelsTheRestOnceDecided(t *testing.T) {
	slow, hedged, proceed := newStuck(), newStuck(), make(chan bool)
	waiting := responding(func(gjson.Result) fake.Reply { <-proceed; return fake.Reply{Content: leakedCall} })
	conn := quorumOf(t, Quorum{Hedge: true}, member(leakedCall), waiting, slow, hedged).dial(vote)
	await(t, "the slow member to be asked", slow.asked)
	await(t, "the fallback to be asked", hedged.asked)
	close(proceed)
	readUntil(t, conn, `"decided_by":"quorum"`)
	await(t, "the slow member to be cancelled", slow.cancelled)
	await(t, "the fallback to be cancelled", hedged.cancelled)
}

func TestHedgedFallbackIsAskedOnce(t *testing.T) {
	big := replying(fake.Reply{Content: leakedCall})
	got := quorumOf(t, Quorum{Hedge: true}, member("No."), member("No."), member("No."), big).ask(with(vote, "stream", "true"))
	got.is(t, calls("", weatherCall))
	equal(t, "report", got.report.Get("[recovered.0.name,quorum.models]").Raw, `["get_weather",["big"]]`)
	equal(t, "requests", len(big.seen()), 1)
}

func TestTurnAfterAToolResultSkipsTheVote(t *testing.T) {
	small := replying(fake.Reply{Content: leakedCall})
	p := quorumOf(t, Quorum{}, small, small, small, member("Mild."))
	got := p.ask(with(vote, "messages.-1", `{"role":"tool","content":"18"}`))
	got.is(t, says("Mild."))
	equal(t, "reason", got.report.Get("quorum.reason").Str, "tool_result")
	equal(t, "requests to members", len(small.seen()), 0)
}

func TestHangUpCancelsTheWholeQuorum(t *testing.T) {
	all := []*stuck{newStuck(), newStuck(), newStuck(), newStuck()}
	conn := quorumOf(t, Quorum{Hedge: true}, all[0], all[1], all[2], all[3]).dial(vote)
	for _, backend := range all {
		await(t, "a backend to be asked", backend.asked)
	}
	conn.Close()
	for _, backend := range all {
		await(t, "a backend to be cancelled", backend.cancelled)
	}
}

func TestFailedFallbackIsTheClientsError(t *testing.T) {
	prose := member("Hello.")
	got := quorumOf(t, Quorum{}, prose, prose, prose, replying(refusal(http.StatusTooManyRequests, "slow down"))).ask(vote)
	equal(t, "status", got.status, http.StatusTooManyRequests)
	got.is(t, outcome{Error: "slow down"})
}
