package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/bench/internal/tuning"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/cli/configfile"
	"github.com/toolhoist/toolhoist/proxy"
)

// The odd levels and Hello are the picking half, and the even ones and Thanks are held out.
const tuneSuite = `
surfaces:
  - name: lamp
    persona: You are a lamp.
    tools:
      - {name: dim, parameters: {type: object, properties: {level: {type: number}}, required: [level]}}
    scenarios:
      - {id: one, user: Level 1, tool: dim, arguments: {level: 1}}
      - {id: two, user: Level 2, tool: dim, arguments: {level: 2}}
      - {id: three, user: Level 3, tool: dim, arguments: {level: 3}}
      - {id: four, user: Level 4, tool: dim, arguments: {level: 4}}
      - {id: hello, user: Hello, tool: none}
      - {id: thanks, user: Thanks, tool: none}
`

func dimAt(level string, p float64) fake.Reply {
	tokens := []chat.Token{
		{Text: `<tool_call>{"name": "`}, {Text: "dim", Logprob: math.Log(p)}, {Text: `", "arguments": {"level": ` + level + "}}"},
		{Text: "</tool_call>"},
	}
	reply := fake.Reply{Tokens: tokens}
	for _, token := range tokens {
		reply.Content += token.Text
	}
	return reply
}

var greeting = fake.Reply{Content: "Hello.", Tokens: []chat.Token{{Text: "Hello."}}}

// eager calls on every turn, and is unsure where it should not have.
func eager(request gjson.Result) fake.Reply {
	switch {
	case !request.Get("[tools,response_format].0").Exists():
		return greeting
	case level(request) == "":
		return dimAt("9", 0.42)
	}
	return dimAt(level(request), 0.83)
}

func tuneOptions(t *testing.T, backend *scripted, try ...string) TuneOptions {
	t.Helper()
	o := TuneOptions{Options: backend.options(t), Try: try}
	o.Suite = writeFile(t, "lamp.yaml", tuneSuite)
	return o
}

func mustTune(t *testing.T, o TuneOptions) (choice tuning.Choice) {
	t.Helper()
	o.JSON = true
	var out bytes.Buffer
	if err := Tune(t.Context(), o, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &choice); err != nil {
		t.Fatal(err)
	}
	return choice
}

// served loads the written config as serve would.
func served(t *testing.T, folder string) map[string]proxy.Backend {
	t.Helper()
	var config proxy.Config
	if err := configfile.Load(filepath.Join(folder, "config.yaml"), &config); err != nil {
		t.Fatal(err)
	}
	if _, err := proxy.New(config); err != nil {
		t.Fatal(err)
	}
	return config.Models
}

func written(t *testing.T, folder, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTunePicksAThresholdAndResumesWithoutAsking(t *testing.T) {
	backend := serve(t, eager, nil)
	o := tuneOptions(t, backend, "confidence")
	choice := mustTune(t, o)
	want := []task.CallCounts{{Calls: 3, Wrong: 1, Needless: 1}, {Calls: 2}}
	if diff := cmp.Diff(want, []task.CallCounts{choice.Defaults.CallCounts, choice.Tuned.CallCounts}); diff != "" {
		t.Errorf("held out (-want +got):\n%s", diff)
	}
	if gain := choice.Gain; math.Abs(gain.Points-200.0/3) > 0.01 || gain.High <= task.FullScore {
		t.Errorf("one task in three went from -100 to 100, and the gain is %+v", gain)
	}
	if got := served(t, o.Out)["m"].MinConfidence; got != 0.65 {
		t.Errorf("the threshold is %v, want the middle of those between 0.42 and 0.83", got)
	}
	if page := written(t, o.Out, "tune.html"); !strings.Contains(page, "threshold 0.65: 2 right, 0 wrong") {
		t.Errorf("the chart lacks the threshold:\n%s", page)
	}
	backend.sent("")
	o.Resume = true
	again := mustTune(t, o)
	if asked := backend.sent("tools"); strings.Join(asked, "") != "" || again.Config != choice.Config {
		t.Errorf("resuming asked %q and wrote %s", asked, again.Config)
	}
}

func TestTuneFindsWhatEachKindOfModelNeeds(t *testing.T) {
	knows := func(when func(gjson.Result) bool) func(gjson.Result) fake.Reply {
		return func(request gjson.Result) fake.Reply {
			switch {
			case !when(request):
				return fake.Reply{Content: "Done.", Reasoning: "Hm.", Tokens: greeting.Tokens}
			case level(request) != "":
				return dimAt(level(request), 0.9)
			case request.Get("response_format").Exists():
				return dimAt("9", 0.2)
			}
			return greeting
		}
	}
	shown := func(text string) func(gjson.Result) bool {
		return func(request gjson.Result) bool { return strings.Contains(request.Raw, text) }
	}
	for want, when := range map[string]func(gjson.Result) bool{
		"thinking: \"off\"": shown("enable_thinking"),
		"tools: prompt":     shown("reply in exactly this form"),
		"examples: auto":    shown("dim(level: number)"),
		"follow_up: all":    shown("json_schema"),
	} {
		t.Run(want, func(t *testing.T) {
			o := tuneOptions(t, serve(t, knows(when), nil))
			choice := mustTune(t, o)
			if !strings.Contains(choice.Config, want) || choice.Tuned.Score != task.FullScore || len(served(t, o.Out)) != 1 {
				t.Errorf("scored %v with:\n%s", choice.Tuned.Score, choice.Config)
			}
		})
	}
}

func TestTuneProposesPersonasFromThePickingHalfAlone(t *testing.T) {
	backend := serve(t, func(request gjson.Result) fake.Reply {
		if request.Get("messages.0.content").Str == "Always <dim>." {
			return leaks(request)
		}
		return fake.Reply{Content: "Done."}
	}, nil)
	proposer := serve(t, func(gjson.Result) fake.Reply {
		return fake.Reply{Content: "<think>Hm.</think>```text\nAlways <dim>.\n```"}
	}, nil)
	o := tuneOptions(t, backend, "personas", "confidence")
	o.ProposerBackend = proposer.URL
	choice := mustTune(t, o)
	if got := written(t, o.Out, "persona.txt"); got != "Always <dim>.\n" || choice.Tuned.Score != task.FullScore {
		t.Errorf("the persona is %q, and scores %v", got, choice.Tuned.Score)
	}
	asked := strings.Join(proposer.sent("messages"), "")
	if !strings.Contains(asked, "Level 3") || strings.Contains(asked, "Level 2") || strings.Contains(asked, "Level 4") {
		t.Errorf("the proposer was shown: %s", asked)
	}
	if notes := strings.Join(choice.Notes, " "); !strings.Contains(notes, "no logprobs") || !strings.Contains(notes, "a repeat") {
		t.Errorf("the notes are %q", notes)
	}
	if page := written(t, o.Out, "tune.html"); !strings.Contains(page, "Always &lt;dim&gt;.") {
		t.Errorf("the page lacks the persona as text:\n%s", page)
	}
}

func TestTuneKeepsTheDefaults(t *testing.T) {
	for name, respond := range map[string]func(gjson.Result) fake.Reply{
		"if nothing is better": leaks,
		"if the pick loses on the held-out half": func(request gjson.Result) fake.Reply {
			if level(request) == "2" || level(request) == "4" {
				return dimAt(level(request), 0.1)
			}
			if strings.Contains(request.Get("messages").Raw, "Thanks") {
				return greeting
			}
			return eager(request)
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := tuneOptions(t, serve(t, respond, nil), "confidence", "examples")
			choice := mustTune(t, o)
			if choice.Improved || strings.Count(choice.Config, "\n") != 3 ||
				!strings.Contains(written(t, o.Out, "tune.md"), "Nothing beats the defaults") {
				t.Errorf("wrote:\n%s", written(t, o.Out, "tune.md"))
			}
		})
	}
}

func TestTuneSweepsACascadeOverRecordings(t *testing.T) {
	record := func(model string, minimum float64, respond func(gjson.Result) fake.Reply) string {
		backend := serve(t, respond, nil)
		defer backend.Close()
		o := tuneOptions(t, backend).Options
		o.Models, o.Proxy.MinConfidence = []string{model}, minimum
		mustRun(t, o)
		return o.Out
	}
	small := record("small", 0.0001, func(request gjson.Result) fake.Reply {
		if level(request) > "2" {
			return dimAt("7", 0.3)
		}
		return eager(request)
	})
	o := TuneOptions{Options: Options{Replay: []string{small, record("big", 0, leaks)}, Fallback: "big", Out: t.TempDir()}}
	choice := mustTune(t, o)
	if choice.Defaults.Wrong != 2 || choice.Tuned.Score != task.FullScore || choice.Tuned.HandedOver != 2 {
		t.Errorf("got %+v and then %+v", choice.Defaults, choice.Tuned)
	}
	if models := served(t, o.Out); models[models["small"].Fallback].Model != "big" {
		t.Errorf("wrote:\n%s", choice.Config)
	}
}

func TestTheDefaultsOfARecordingGainNothingFromALosingPick(t *testing.T) {
	record := func(model, label string, respond func(gjson.Result) fake.Reply) Options {
		o := tuneOptions(t, serve(t, respond, nil)).Options
		o.Models, o.Label, o.Proxy.MinConfidence = []string{model}, label, 0.0001
		mustRun(t, o)
		return o
	}
	knows := func(levels ...string) func(gjson.Result) fake.Reply {
		return func(request gjson.Result) fake.Reply {
			if slices.Contains(levels, level(request)) {
				return dimAt(level(request), 0.9)
			}
			return greeting
		}
	}
	start, pick, big := record("small", "a", knows("2", "4")), record("small", "b", knows("1", "3")), record("big", "", eager)
	o := TuneOptions{Options: Options{Replay: []string{start.Out, pick.Out, big.Out}, Fallback: "big", Out: t.TempDir()}}
	choice := mustTune(t, o)
	models := served(t, o.Out)
	if choice.Picked != 1 || choice.Improved || len(models) != 1 || models["small"].URL != start.Backend+"/v1" {
		t.Errorf("picked %d, and for the defaults at %s wrote:\n%s", choice.Picked, start.Backend, choice.Config)
	}
}

func TestAReplayMeasuresAFollowUpAgain(t *testing.T) {
	backend := serve(t, func(request gjson.Result) fake.Reply {
		if request.Get("response_format").Exists() {
			return eager(request)
		}
		return greeting
	}, nil)
	o := tuneOptions(t, backend).Options
	o.Proxy.MinConfidence, o.Proxy.FollowUp = 0.5, "all"
	live := mustRun(t, o).Models[0]
	replayed := mustRun(t, Options{Replay: []string{o.Out}}).Models[0]
	if live.Proxied.Score != task.FullScore || replayed.Proxied.Score != task.FullScore {
		t.Errorf("scored %v live and %v replayed", live.Proxied.Score, replayed.Proxied.Score)
	}
	higher := Options{Replay: []string{o.Out}, Proxy: proxy.Backend{MinConfidence: 0.9}}
	if stricter := mustRun(t, higher).Models[0]; stricter.Proxied.Calls != 0 {
		t.Errorf("%d calls passed a higher threshold", stricter.Proxied.Calls)
	}
}

func TestTuneNamesMistakes(t *testing.T) {
	backend := serve(t, leaks, nil)
	plain := tuneOptions(t, backend).Options
	mustRun(t, plain)
	for want, change := range map[string]func(*TuneOptions){
		"--try takes":         func(o *TuneOptions) { o.Try = []string{"luck"} },
		"give --out":          func(o *TuneOptions) { o.Out = "" },
		"by itself":           func(o *TuneOptions) { o.Proxy.MinConfidence = 0.5 },
		"holds no confidence": func(o *TuneOptions) { o.Replay = []string{plain.Out} },
		"too few tasks": func(o *TuneOptions) {
			o.Suite = writeFile(t, "one.yaml", strings.Split(tuneSuite, "      - {id: two")[0])
		},
	} {
		o := tuneOptions(t, backend)
		change(&o)
		if err := Tune(t.Context(), o, io.Discard, io.Discard); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
