package proxy

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// replica is a backend that answers with its name, until it is given a fault. It leaves a reply to "Stall" open.
type replica struct {
	url   string
	fault atomic.Pointer[http.Handler]
}

func (r *replica) fail(with http.Handler) { r.fault.Store(&with) }

var switchedOff = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })

// replicaSet starts some replicas, which say that they have the given number of slots, and lists their URLs.
func replicaSet(t *testing.T, slots int, names ...string) (map[string]*replica, string) {
	t.Helper()
	set := map[string]*replica{}
	var urls []string
	for _, name := range names {
		working := &script{ServeMux: chatOnly(func(w http.ResponseWriter, r *http.Request, body gjson.Result) {
			push(w, text(name+r.Header.Get("Authorization")))
			if body.Get("messages.@reverse.0.content").Str == "Stall" {
				push(w, text(" says, well, "))
				<-r.Context().Done()
			}
			push(w, ending)
		})}
		working.route("/props", fixed(fmt.Sprintf(`{"total_slots":%d}`, slots))).route("/v1/embeddings", fixed(name))
		r := &replica{}
		r.url = serveBackend(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if fault := r.fault.Load(); fault != nil {
				(*fault).ServeHTTP(w, request)
			} else {
				working.ServeHTTP(w, request)
			}
		}))
		set[name], urls = r, append(urls, r.url)
	}
	return set, strings.Join(urls, ",")
}

// laterTurn is the conversation of question, after a further exchange and under a system prompt that has changed.
func laterTurn(body, last string) string {
	return with(body, "messages", fmt.Sprintf(`[{"role":"system","content":"It is noon."},
		{"role":"user","content":[{"type":"text","text":%s}]},{"role":"assistant","content":"Mild."},{"role":"user","content":%q}]`,
		gjson.Get(body, "messages.0.content").Raw, last))
}

func TestAConversationStaysOnOneReplica(t *testing.T) {
	set, urls := replicaSet(t, 0, "A", "B", "C")
	p := serve(t, Config{Backend: Backend{URL: urls}})
	retyped := set["C"].url + ", " + set["A"].url + "/," + set["B"].url
	reordered := serve(t, Config{Models: map[string]Backend{"m": {URL: retyped}}})
	smaller := serve(t, Config{Backend: Backend{URL: set["A"].url + "," + set["B"].url}})
	homes := map[string]int{}
	for i := range 90 {
		opening := with(question, "messages.0.content", fmt.Sprintf(`"Hello %d"`, i))
		home := p.ask(opening).Content
		homes[home]++
		reordered.ask(laterTurn(opening, "And now?")).is(t, says(home))
		if home != "C" {
			smaller.ask(opening).is(t, says(home))
		}
		named := with(opening, "prompt_cache_key", fmt.Sprintf(`"%d"`, i))
		p.ask(with(named, "messages.0.content", `"Trimmed"`)).is(t, p.ask(named).outcome)
	}
	equal(t, "replicas in use", len(homes), 3)
}

func TestRobotsThatOpenAlikeAreSpreadByTheirKeys(t *testing.T) {
	_, urls := replicaSet(t, 0, "A", "B")
	config := Config{Backend: Backend{URL: urls}, Keys: map[string]Key{}}
	for i := range 40 {
		config.Keys[fmt.Sprint("rover-", i)] = Key{Secret: fmt.Sprint("secret-", i)}
	}
	p, homes := serve(t, config), map[string]bool{}
	for _, key := range config.Keys {
		homes[p.ask(question, "Authorization", "Bearer "+key.Secret).Content] = true
	}
	equal(t, "replicas in use", homes, map[string]bool{"A": true, "B": true})
}

func TestAConversationMovesWhenItsReplicaFails(t *testing.T) {
	role := chunk(`{"role":"assistant"}`, "null")
	for reason, fault := range map[string]http.Handler{
		"down":         dying(role),
		"rate_limited": replying(refusal(http.StatusTooManyRequests, "later")),
		"error":        replying(refusal(http.StatusServiceUnavailable, "no slot available")),
		"silent":       stalling(role),
	} {
		t.Run(reason, func(t *testing.T) {
			bothWays(t, question, func(t *testing.T, body string) {
				set, urls := replicaSet(t, 0, "A", "B")
				p := serve(t, Config{Models: map[string]Backend{"m": {URL: urls, FirstTokenTimeout: time.Second}}})
				home := p.ask(body).Content
				set[home].fail(fault)
				got := p.ask(body, "Authorization", "+key")
				got.is(t, says(strings.Replace("AB", home, "", 1)+"+key"))
				equal(t, "report", got.report.Get("failover").Raw, `[{"from":"m","to":"m","reason":"`+reason+`"}]`)
				equal(t, "roles", strings.Count(got.raw, `"role"`), 1)
			})
		})
	}
}

func TestADeadReplicaIsSkippedUntilItIsBack(t *testing.T) {
	setCooldown(t, 10*time.Millisecond)
	set, urls := replicaSet(t, 0, "A", "B")
	var log sink
	p := serve(t, Config{Backend: Backend{URL: urls}, Log: zerolog.New(&log)})
	home := p.ask(question).Content
	contains(t, log.String(), `"backend":"`+strings.Split(set[home].url, "/")[2]+`"`)
	set[home].fail(switchedOff)
	p.eventually("a poll to find it dead", func() bool {
		return slices.ContainsFunc(p.live.current.backends[""].all, func(to *target) bool { return to.health.Dead() })
	})
	equal(t, "reason", p.ask(question).report.Get("failover.#.reason").Raw, `["skipped"]`)
	set[home].fault.Store(nil)
	p.eventually("the conversation to return", func() bool { return p.ask(question).Content == home })
}

func TestAConversationMovesWhileItsReplicaIsFull(t *testing.T) {
	for name, slots := range map[string]struct{ told, set int }{"as the server says": {1, 0}, "as the setting says": {8, 1}} {
		t.Run(name, func(t *testing.T) {
			_, urls := replicaSet(t, slots.told, "A", "B")
			config := Config{Backend: Backend{URL: urls, Slots: slots.set}}
			p := serve(t, config)
			home := p.ask(question).Content
			stall := func() opened {
				open := p.open(http.MethodPost, "/v1/chat/completions", laterTurn(streamed, "Stall"))
				readUntil(t, open, `"content"`)
				return open
			}
			first := stall()
			if err := p.Reload(config); err != nil {
				t.Fatal(err)
			}
			p.eventually("a move", func() bool { return p.ask(question).report.Get("failover.0.reason").Str == "full" })
			second := stall()
			p.eventually("it to wait where its prompt is, with both full", func() bool { return p.ask(question).Content == home })
			_, _ = first.Close(), second.Close()
			p.eventually("the hang-ups", func() bool { return p.requests.used.Load() == 0 })
			for range 20 {
				contains(t, readUntil(t, p.open(http.MethodPost, "/v1/chat/completions", streamed), "[DONE]"), `"`+home+`"`)
			}
		})
	}
}

func TestWhatAnotherReplicaCannotMend(t *testing.T) {
	both := func(backend http.Handler, settings Backend) result {
		settings.URL = serveBackend(t, backend) + "," + serveBackend(t, backend)
		return serve(
			t,
			Config{Models: map[string]Backend{"m": settings, "big": {URL: serveBackend(t, member("Big"))}}},
		).ask(streamed)
	}
	reasons := func(r result) string { return r.report.Get("failover.#.[to,reason]").Raw }

	refusing := replying(refusal(http.StatusBadRequest, "too long"))
	equal(t, "a bad request", both(refusing, Backend{Fallback: "big"}).status, http.StatusBadRequest)
	equal(t, "its attempts", len(refusing.generations()), 1)
	both(dying(text("Hel")), Backend{}).is(t, outcome{Content: "Hel", Error: "backend_unreachable"})

	busy := replying(refusal(http.StatusTooManyRequests, "later"))
	equal(t, "the last one's error", both(busy, Backend{}).status, http.StatusTooManyRequests)
	equal(t, "then the fallback", reasons(both(busy, Backend{Fallback: "big"})), `[["m","rate_limited"],["big","rate_limited"]]`)

	unsure := replying(fake.Reply{Content: leakedCall}) // without logprobs
	equal(t, "a withheld call", reasons(both(unsure, Backend{MinConfidence: 0.5, Fallback: "big"})), `[["big","unsure"]]`)
	equal(t, "without a fallback", reasons(both(unsure, Backend{MinConfidence: 0.5})), "")
}

func TestOtherRoutesUseTheReplicas(t *testing.T) {
	set, urls := replicaSet(t, 0, "A", "B")
	p := serve(t, Config{Models: map[string]Backend{"m": {URL: urls}}})
	embed := func() string { return p.do(http.MethodPost, "/v1/embeddings", `{"model":"m"}`).raw }
	equal(t, "in turn", embed()+embed(), "BA")
	set["A"].fail(switchedOff)
	equal(t, "with one down", embed()+embed(), "BB")
}

func TestAReplicaIsListedOnce(t *testing.T) {
	_, err := New(Config{Backend: Backend{URL: "localhost:8080,http://localhost:8080/v1/"}})
	contains(t, fmt.Sprint(err), "lists a server twice")
}
