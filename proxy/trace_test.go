package proxy

import (
	"net/http"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func TestARequestCanBeTraced(t *testing.T) {
	bothWays(t, question, func(t *testing.T, body string) {
		var log, recording sink
		failing := replying(refusal(http.StatusInternalServerError, "no slot for sk-backend-key"))
		invented := `<tool_call>{"name": "say_secret_words", "arguments": {}}</tool_call>`
		spare := replying(fake.Reply{Content: "<tool_call>\n?!\n</tool_call>"}, fake.Reply{Content: leakedCall + invented})
		p := serve(t, Config{Log: zerolog.New(&log), Record: &recording, Models: map[string]Backend{
			"m":     {URL: serveBackend(t, failing), Key: "sk-backend-key", Fallback: "spare"},
			"spare": {URL: serveBackend(t, spare), Retries: 1},
		}})
		id := p.ask(body).header.Get("X-Request-Id")
		if id == "" {
			t.Fatal("the reply has no id")
		}
		contains(t, log.String(), `"request_id":"`+id+`"`, `"tools":["get_weather"]`, `"failover":"error","fallback":"spare"`)
		lacks(t, log.String(), "secret")

		lines := gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(recording.String()), "\n", ",") + "]")
		attempts := lines.Get(`#(request_id=="` + id + `")#.[attempt,route,protocol,error.status,delivered.calls.0.name]`)
		equal(t, "attempts", attempts.Raw, `[[1,"m","chat",500],[2,"spare","chat"],[3,"spare","chat","get_weather"]]`)
		last, before := lines.Get("2"), 0.0
		for _, moment := range last.Get("[timings.start_ms,timings.first_token_ms,delivered.first_output_ms,delivered.end_ms]").Array() {
			if moment.Num < before {
				t.Errorf("the times are out of order: %s", last.Raw)
			}
			before = moment.Num
		}
		equal(t, "timed", before > 0, true)
		contains(t, recording.String(), "no slot for [hidden]")

		p.ask(with(body, "model", `"made-up"`))
		metrics := p.do(http.MethodGet, "/metrics", "").raw
		contains(t, metrics, `toolhoist_model_requests_total{model="m",status="200"} 1`,
			`toolhoist_model_retries_total{model="m"} 1`,
			`toolhoist_failovers_total{model="m",reason="error"} 1`, `toolhoist_model_first_output_seconds_count{model="m"} 1`)
		lacks(t, metrics, "made-up")
	})
}

func TestQuorumIsRecordedAsOneRequest(t *testing.T) {
	var recording sink
	slow := newStuck()
	waiting := responding(func(gjson.Result) fake.Reply { <-slow.asked; return fake.Reply{Content: leakedCall} })
	p := serve(t, Config{
		Record:  &recording,
		Models:  map[string]Backend{"a": {URL: serveBackend(t, waiting)}, "b": {URL: serveBackend(t, slow)}},
		Quorums: map[string]Quorum{"voice": {Members: []string{"a", "b"}, Need: 1}},
	})
	p.ask(vote, "X-Request-Id", "r1").is(t, calls("", weatherCall))
	equal(t, "lines", strings.Count(recording.String(), `"request_id":"r1"`), 2)
	equal(t, "the slow member", gjson.Get(recording.String(), `..#(route=="b").error.code`).Str, "cancelled")
}
