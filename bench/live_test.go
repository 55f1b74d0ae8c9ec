package bench

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/proxy"
)

type figures struct {
	Raw, Parsed, Proxied     float64
	RawMarkup, ProxiedMarkup int
	Tools                    string
	Cause                    task.Cause // of the first task, raw
	Blame                    results.Blame
	Requests                 int
}

func TestKindsOfBackend(t *testing.T) {
	native := func(request gjson.Result) fake.Reply {
		if level(request) == "" {
			return leaks(request)
		}
		call := `{"index":0,"id":"a","type":"function",` +
			`"function":{"name":"dim","arguments":"{\"level\":` + level(request) + `}"}}`
		return fake.Reply{Calls: []json.RawMessage{json.RawMessage(call)}, Finish: "tool_calls"}
	}
	refuses := func(request gjson.Result) fake.Reply {
		if request.Get("tools").Exists() {
			return fake.Reply{Status: 400, Content: `{"error":{"message":"m does not support tools"}}`}
		}
		return leaks(request)
	}
	drops := func(request gjson.Result) fake.Reply {
		if strings.Contains(request.Get("messages.0.content").String(), "dim") {
			return leaks(request)
		}
		return fake.Reply{Content: "Done."}
	}
	needsRetry := func(request gjson.Result) fake.Reply {
		switch {
		case level(request) == "" && !request.Get("response_format").Exists():
			return leaks(request)
		case request.Get("response_format").Exists():
			return fake.Reply{Content: `{"name":"dim","arguments":{"level":1}}`}
		}
		return fake.Reply{Content: "<tool_call>@@@</tool_call>"}
	}
	thinks := func(request gjson.Result) fake.Reply {
		return fake.Reply{Content: "Let me see.</think>" + leaks(request).Content}
	}
	swallows := func(request gjson.Result) fake.Reply {
		switch {
		case request.Get("_debug_render_only").Bool():
			return fake.Reply{Status: 200, Content: `{"_debug_info":{"rendered_template":"Hi"}}`}
		case level(request) == "":
			return leaks(request)
		}
		return fake.Reply{Content: strings.Repeat(" ", 40)}
	}
	ollama := map[string]string{
		"/api/version": `{"version":"1"}`, "/api/generate": `{"response":"dim(level=1)","done_reason":"stop","eval_count":5}`,
	}
	failsToParse := func(status int, body string) func(gjson.Result) fake.Reply {
		return func(request gjson.Result) fake.Reply {
			if level(request) == "" || request.Get("tool_choice").String() == "none" {
				return leaks(request)
			}
			return fake.Reply{Status: status, Content: body}
		}
	}
	const parseError = `{"error":{"code":500,"message":"Failed to parse input at pos 3"}}`
	llama := func(prompt string) map[string]string {
		return map[string]string{"/props": `{"build_info":"b1"}`, "/apply-template": `{"prompt":"` + prompt + `"}`}
	}
	for name, c := range map[string]struct {
		respond func(gjson.Result) fake.Reply
		pages   map[string]string
		want    figures
	}{
		"parses":         {native, nil, figures{100, 100, 100, 0, 0, "accepted", "", "", 4}},
		"leaks":          {leaks, nil, figures{25, 100, 100, 3, 0, "accepted", task.Leaked, results.Server, 4}},
		"refuses tools":  {refuses, nil, figures{0, 0, 100, 0, 0, "refused", task.Failed, results.Server, 8}},
		"drops tools":    {drops, llama("Hi"), figures{25, 25, 100, 0, 0, "dropped", task.NoCall, results.Server, 8}},
		"needs a retry":  {needsRetry, nil, figures{25, 25, 80, 3, 0, "accepted", task.Malformed, results.Model, 7}},
		"swallows calls": {swallows, ollama, figures{25, 25, 80, 0, 0, "accepted", task.Swallowed, results.Server, 4}},
		"fails to parse": {failsToParse(500, parseError), llama("toolhoist_probe"),
			figures{25, 25, 100, 0, 0, "accepted", task.Failed, results.Server, 7}},
		"fails in mid-stream": {failsToParse(200, "data: "+parseError+"\n\n"), llama("toolhoist_probe"),
			figures{25, 25, 100, 0, 0, "accepted", task.Failed, results.Server, 7}},
		"opens a think block": {thinks, llama(`toolhoist_probe<think>\n`),
			figures{25, 100, 100, 4, 0, "accepted", task.Leaked, results.Server, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			backend := serve(t, c.respond, c.pages)
			o := backend.options(t)
			live := mustRun(t, o)
			run := live.Models[0]
			first := run.Trials[0].Raw
			got := figures{
				run.Raw.Score, run.Parsed.Score, run.Proxied.Score, run.Raw.Markup, run.Proxied.Markup,
				run.Conditions.Backend.Tools, first.Cause, first.Blame, len(backend.sent("model")),
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			backend.Close()
			again := mustRun(t, Options{Replay: []string{o.Out}})
			if diff := cmp.Diff(live, again, cmpopts.IgnoreFields(task.Call{}, "ID")); diff != "" {
				t.Errorf("the replay differs (-live +replayed):\n%s", diff)
			}
		})
	}
}

func TestABrokenCallThatWasSwallowedIsTheModelsFault(t *testing.T) {
	o := serve(t, func(request gjson.Result) fake.Reply {
		if request.Get("tools").Exists() {
			return fake.Reply{Content: strings.Repeat(" ", 40)}
		}
		return fake.Reply{Content: "<tool_call>@@@</tool_call>"}
	}, nil).options(t)
	trial := mustRun(t, o).Models[0].Trials[0]
	got := []any{trial.Raw.Cause, trial.Raw.Blame, trial.Proxied.Cause, trial.Proxied.Blame}
	if diff := cmp.Diff([]any{task.Swallowed, results.Server, task.Malformed, results.Model}, got); diff != "" {
		t.Error(diff)
	}
}

func TestChainsRunLiveOnEachSideAndReplay(t *testing.T) {
	backend := serve(t, func(request gjson.Result) fake.Reply {
		if request.Get("messages.@reverse.0.content").String() == "too dark" {
			return fake.Reply{Content: "dim(level=9)"}
		}
		return leaks(request)
	}, nil)
	o := backend.options(t)
	head, _, _ := strings.Cut(lampSuite, "      - {id: one")
	o.Suite = writeFile(t, "chain.yaml", head+`      - id: chain
        steps:
          - {user: Level 1, tool: dim, result: too dark}
          - {tool: dim, arguments: {level: 9}}
`)
	for _, o := range []Options{o, {Replay: []string{o.Out}}} {
		run := mustRun(t, o).Models[0]
		turns := run.Trials[0].Proxied.Turns
		if run.Raw.Score != 0 || run.Proxied.Score != 100 || run.Parsed != nil || len(turns) != 2 {
			t.Fatalf("raw %v, proxied %v in %d turns, parsed %v", run.Raw.Score, run.Proxied.Score, len(turns), run.Parsed)
		}
		if sent := turns[1].Sent; len(sent) != 1 || sent[0].Content != "too dark" {
			t.Errorf("the second turn sent %+v, want only the tool's result", sent)
		}
	}
	// Under --strict the unmarked second call is dropped, which shows that a replay runs the proxy again.
	strict := Options{Replay: []string{o.Out}, Proxy: proxy.Backend{Strict: true}}
	if run := mustRun(t, strict).Models[0]; run.Proxied.Score != 50 {
		t.Errorf("a strict replay scored %v, want 50", run.Proxied.Score)
	}
}

func TestRepeatsHaveTheirOwnSeeds(t *testing.T) {
	backend := serve(t, leaks, nil)
	o := backend.options(t)
	o.Repeats, o.Seed, o.Temperature = 2, 7, new(0.0)
	mustRun(t, o)
	first, second := "[7,0]", "[8,0]"
	want := []string{first, first, first, first, second, second, second, second}
	if diff := cmp.Diff(want, backend.sent("[seed,temperature]")); diff != "" {
		t.Error(diff)
	}
}

func TestABackendThatIsDownIsAnError(t *testing.T) {
	gone := serve(t, leaks, nil)
	gone.Close()
	mustFail(t, gone.options(t), "cannot use the backend")
	for status, want := range map[int]string{401: "--backend-key", 404: "404: oops", 500: "500: oops", 503: "503: oops"} {
		o := serve(t, func(gjson.Result) fake.Reply { return fake.Reply{Status: status, Content: "oops"} }, nil).options(t)
		mustFail(t, o, want)
		if files, _ := os.ReadDir(o.Out); len(files) > 0 {
			t.Errorf("a backend that answers %d left results", status)
		}
	}
}

func TestARunThatIsStoppedCanBeResumed(t *testing.T) {
	for name, want := range map[string]string{"interrupt": "interrupted", "crash": "cannot use the backend"} {
		t.Run(name, func(t *testing.T) {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			crashed := false
			o := serve(t, func(request gjson.Result) fake.Reply {
				if level(request) == "3" && name == "interrupt" {
					interrupt()
				} else if crashed || level(request) == "3" {
					crashed = true
					panic(http.ErrAbortHandler)
				}
				return leaks(request)
			}, nil).options(t)
			err := Run(ctx, o, io.Discard, io.Discard)
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--resume") {
				t.Fatalf("got %v, want %q and how to resume", err, want)
			}
			if run := saved(t, o.Out).Models[0]; run.Complete || len(run.Trials) != 2 || run.Proxied.Score != 100 {
				t.Fatalf("saved %d trials with the score %v, complete %v", len(run.Trials), run.Proxied.Score, run.Complete)
			}
			gated := Options{Replay: []string{o.Out}, MinScore: 1}
			if err := Run(t.Context(), gated, io.Discard, io.Discard); !errors.Is(err, ErrLowScore) {
				t.Errorf("an unfinished run passed the gate: %v", err)
			}

			backend := serve(t, leaks, nil)
			o.Backend, o.Resume = backend.URL, true
			other := o
			other.Seed = 5
			mustFail(t, other, "--seed was 0 and is now 5")
			other.Suite = "robot"
			mustFail(t, other, "not the same text")
			if run := mustRun(t, o).Models[0]; !run.Complete || len(run.Trials) != 4 {
				t.Errorf("resumed to %d trials, complete %v", len(run.Trials), run.Complete)
			}
			if diff := cmp.Diff([]string{"Level 3", "Hello"}, backend.sent("messages.1.content")); diff != "" {
				t.Errorf("asked on resuming (-want +got):\n%s", diff)
			}
		})
	}
}

func TestEarlierResultsAreNeverLost(t *testing.T) {
	o := serve(t, leaks, nil).options(t)
	mustRun(t, o)
	o.Label, o.Resume = "second", true
	if r := mustRun(t, o); len(r.Models) != 2 {
		t.Errorf("resuming under another label gave %d runs, want 2", len(r.Models))
	}
	o.Resume = false
	mustRun(t, o)
	var names []string
	for _, run := range mustRun(t, Options{Replay: []string{filepath.Join(o.Out, "results.1.json"), o.Out}}).Models {
		names = append(names, run.Name())
	}
	if diff := cmp.Diff([]string{"m", "m (second)", "m (second #2)"}, names); diff != "" {
		t.Error(diff)
	}
}

func TestPersonasAreComparedWithTheSuitesOwn(t *testing.T) {
	o := serve(t, func(request gjson.Result) fake.Reply {
		persona := request.Get("messages.0.content").String()
		if persona != "Be\nkeen." && level(request) == "2" || persona == "Be lazy." {
			return fake.Reply{Content: "Done."}
		}
		return leaks(request)
	}, nil).options(t)
	o.Personas = []string{writeFile(t, "keen.txt", "\ufeffBe\r\nkeen.\r\n"), writeFile(t, "lazy.md", "Be lazy.")}
	o.MinScore = 90
	var out strings.Builder
	err := Run(t.Context(), o, &out, io.Discard)
	const want = "below the minimum score of 90: m scored 75, m as lazy scored 25"
	if !errors.Is(err, ErrLowScore) || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
	table := strings.Join(strings.Fields(out.String()), " ")
	for _, row := range []string{
		"lamp/one 100.0 100.0 (-100.0) 0.0", "lamp/two 0.0 (+100.0) 100.0 0.0", "Score 75.0 100.0 25.0",
	} {
		if !strings.Contains(table, row) {
			t.Errorf("no row %q in:\n%s", row, out.String())
		}
	}
	o.Suite = "robot"
	mustFail(t, o, "add --surface")
}

func TestAPersonaLeavesTheHistorysSystemTurns(t *testing.T) {
	backend := serve(t, leaks, nil)
	o := backend.options(t)
	o.Suite = writeFile(t, "past.yaml", `surfaces:
  - name: lamp
    persona: You are a lamp.
    tools: [{name: dim}]
    scenarios: [{id: late, history: [{user: Hi}, {system: It is night.}], user: Thanks, tool: none}]`)
	o.Personas = []string{writeFile(t, "keen.txt", "Be keen.")}
	mustRun(t, o)
	asked := backend.sent("messages.#.content")
	if got, want := asked[len(asked)-1], `["Be keen.","Hi","It is night.","Thanks"]`; got != want {
		t.Errorf("the model was sent %s, want %s", got, want)
	}
}

func TestOnlyTheBackendsKeyIsSent(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "for someone else")
	for key, want := range map[string]string{"": "", "secret": "Bearer secret"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != want {
				t.Errorf("%s came with the authorization %q, want %q", r.URL.Path, got, want)
			}
			fake.Backend{Models: []string{"m"}, Respond: leaks}.ServeHTTP(w, r)
		}))
		o := (&scripted{Server: server}).options(t)
		o.Key = key
		mustRun(t, o)
		server.Close()
		if text, err := os.ReadFile(filepath.Join(o.Out, resultsFile)); err != nil || strings.Contains(string(text), "secret") {
			t.Errorf("the results hold the key, or are missing: %v", err)
		}
	}
}

func TestModelsMustBeClear(t *testing.T) {
	mustFail(t, serve(t, leaks, map[string]string{"/v1/models": `{"data":[{"id":"a"},{"id":"b"}]}`}).options(t), "a, b")
	o := serve(t, leaks, map[string]string{"/props": `{"build_info":"b1"}`}).options(t)
	o.Models = []string{"a", "b"}
	mustFail(t, o, "would answer every --model with m")
}
