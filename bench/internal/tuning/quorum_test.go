package tuning

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/cli/configfile"
	"github.com/toolhoist/toolhoist/internal/settings/settingstest"
	"github.com/toolhoist/toolhoist/proxy"
)

// record makes up results from a letter for each task. Even tasks are the picking half, and odd ones are held out.
// In needs, c is a task that needs a call and . one that needs none. Each row is "NAME SECONDS REPLIES", where r is the
// right call, R the same in another key order, a and b are its tool with wrong arguments, w is a wrong tool, . is no
// call, and ! an error.
func record(needs string, rows ...string) *results.Results {
	r := &results.Results{}
	for i, need := range needs {
		r.Suite.Tasks = append(r.Suite.Tasks, task.Info{ID: fmt.Sprint("t", i), NeedsCall: need == 'c'})
	}
	calls := map[rune]task.Call{
		'r': {Name: "f", Arguments: `{"x":1,"y":2}`}, 'R': {Name: "f", Arguments: `{"y":2.0, "x":1}`},
		'a': {Name: "f", Arguments: `{"x":3}`}, 'b': {Name: "f", Arguments: `{"x":4}`}, 'w': {Name: "g", Arguments: `{}`},
	}
	for port, row := range rows {
		run, letters, seconds := &results.Run{}, "", 0.0
		_, _ = fmt.Sscan(row, &run.Model, &seconds, &letters)
		run.Conditions.Backend = results.ServerInfo{URL: fmt.Sprintf("http://127.0.0.1:808%d/v1", port), Kind: "llama.cpp"}
		run.Conditions.Settings.Proxy = settingstest.Defaults()
		for i, letter := range letters {
			reply, info := task.Reply{Seconds: seconds}, r.Suite.Tasks[i]
			if call, ok := calls[letter]; ok {
				reply.Calls = []task.Call{call}
			} else if letter == '!' {
				reply.Error = "500"
			}
			right, rightTool := ".", "."
			if info.NeedsCall {
				right, rightTool = "rR", "rRab"
			}
			attempt := results.Attempt{Turns: []results.Turn{{Reply: reply}}}
			attempt.Calls = len(reply.Calls)
			attempt.RightTool = strings.ContainsRune(rightTool, letter)
			if strings.ContainsRune(right, letter) {
				attempt.Score = task.FullScore
			}
			run.Trials = append(run.Trials, results.Trial{Task: info.ID, Parsed: &attempt, Proxied: attempt})
		}
		r.Models = append(r.Models, run)
	}
	return r
}

func choose(t *testing.T, r *results.Results, fallback string) *QuorumChoice {
	t.Helper()
	choice, err := ChooseQuorum(t.Context(), r, fallback)
	if err != nil {
		t.Fatal(err)
	}
	return choice
}

func TestDecide(t *testing.T) {
	type outcome struct {
		called, rightTool, right bool
		seconds                  float64
	}
	for _, test := range []struct {
		name, replies string // of members that take 1, 2 and 4 seconds, and of a fallback that takes 10
		nameOnly      bool
		want          outcome
		agreed        bool
	}{
		{"the slow one is not waited for", "rRw.", false, outcome{true, true, true, 2}, true},
		{"the slow one decides", "rwr.", false, outcome{true, true, true, 4}, true},
		{"they agree and are wrong", "wwrr", false, outcome{true, false, false, 2}, true},
		{"their arguments differ", "rabr", false, outcome{true, true, true, 14}, false},
		{"by name, the first speaks", "ra..", true, outcome{true, true, true, 2}, true},
		{"by name, the first is wrong", "ar.r", true, outcome{true, true, false, 2}, true},
		{"errors abstain", "!!rr", false, outcome{true, true, true, 12}, false},
		{"no call goes to the fallback", "..rw", false, outcome{true, false, false, 12}, false},
	} {
		var rows []string
		for i, seconds := range []int{1, 2, 4, 10} {
			rows = append(rows, fmt.Sprintf("m%d %d %c.", i, seconds, test.replies[i]))
		}
		runs, tasks, _ := sharedTurns(record("cc", rows...))
		s, err := NewSearch(tasks, runs[3])
		if err != nil {
			t.Fatal(err)
		}
		q := Quorum{Need: 2, Match: byArguments, voters: []*voter{newVoter(runs[2]), newVoter(runs[1]), newVoter(runs[0])}}
		if test.nameOnly {
			q.Match = byName
		}
		a := s.play(q.answers, s.Picking)[0]
		got, agreed := outcome{a.Calls > 0, a.RightTool, a.isRight(), a.seconds}, !a.unsure
		if got != test.want || agreed != test.agreed {
			t.Errorf("%s: got %+v, %v; want %+v, %v", test.name, got, agreed, test.want, test.agreed)
		}
	}
}

func TestFigures(t *testing.T) {
	// Held out, a says r a r w . and b says r a w w w, of which the last two need no call.
	choice := choose(t, record("cccccc....", "a 1 rrrarr.w..", "b 3 rrrarw.w.w"), "")
	want := Voting{
		TurnFigures: TurnFigures{
			Turns: 5, Accuracy: 40, RightTool: 60, WrongCalls: 2, ChitChatCalls: new(50.0), Median: 3, P95: 3,
		},
		Agreed: 60, RightWhenAgreed: new(33.333333), Saved: 3, Overlap: new(50.0),
	}
	if diff := cmp.Diff(want, choice.Quorums[0].HeldOut); diff != "" {
		t.Error(diff)
	}
	if best := choice.Singles[0]; best.Model != "a" || best.HeldOut.Accuracy != 60 || choice.Gain.Points != -20 {
		t.Errorf("the best single model is %+v, and the gain %+v", best, choice.Gain)
	}
}

func TestHeldOutHalfHasNoSay(t *testing.T) {
	// On the picking half a and b are right. Held out, c and d are.
	choice := choose(t, record("cccc", "c 1 ar.r", "d 1 .rwr", "a 1 r.r.", "b 1 rwrw"), "")
	want := Quorum{Members: []string{"a", "b"}, Need: 2, Match: "arguments"}
	got := choice.Quorums[0]
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Quorum{}, "Picking", "HeldOut", "voters")); diff != "" {
		t.Error(diff)
	}
	if got.Picking.Accuracy != 100 || got.HeldOut.Accuracy != 0 || choice.Singles[0].Model != "a" {
		t.Errorf("got %+v and %+v", got, choice.Singles[0])
	}
}

func TestEveryCombinationOfTwoToSixIsRanked(t *testing.T) {
	var rows []string
	for i := range 8 {
		rows = append(rows, fmt.Sprintf("m%d 1 rr", i))
	}
	got, seen := map[int]int{}, map[string]bool{}
	for _, q := range choose(t, record("cc", rows...), "").Quorums {
		if key := fmt.Sprint(q.Members); !seen[key] {
			seen[key] = true
			got[len(q.Members)]++
		}
	}
	if diff := cmp.Diff(map[int]int{2: 28, 3: 56, 4: 70, 5: 56, 6: 28}, got); diff != "" {
		t.Error(diff)
	}
}

func TestConfig(t *testing.T) {
	r := record("cc", "/models/Voice.gguf 0.2 rr", "tiny:1b 0.31 rr", "big 5 rr")
	r.Models[1].Conditions.Settings.Proxy = proxy.Backend{Tools: "prompt", Thinking: "off", Strict: true}
	r.Models[2].Conditions.Backend.URL = ""
	want := `models:
  voice-2:
    backend: http://127.0.0.1:8080/v1
    model: /models/Voice.gguf
  tiny-1b:
    backend: http://127.0.0.1:8081/v1
    model: tiny:1b
    tools: prompt
    thinking: "off"
    strict: true
    retries: 0
  # The recording has no address: set backend.
  big:
    backend: http://127.0.0.1:8080/v1
    model: big
  voice:
    quorum: [voice-2, tiny-1b]
    need: 2
    match: arguments
    timeout: 0.7s
    fallback: big
`
	if diff := cmp.Diff(want, choose(t, r, "big").Config); diff != "" {
		t.Error(diff)
	}
	r.Models[1].Conditions.Backend = r.Models[0].Conditions.Backend
	if config := choose(t, r, "big").Config; strings.Count(config, "its own port") != 2 {
		t.Errorf("no warning of a shared port in\n%s", config)
	}
}

func TestAQuorumHasItsMembersFallbackText(t *testing.T) {
	for want, members := range map[string][2]proxy.Backend{
		"    fallback_text: \"\"\n": {{NoFallbackText: true}, {NoFallbackText: true}},
		"    fallback_text: Eh?\n":  {{FallbackText: "Eh?"}, {FallbackText: "Eh?"}},
		"":                          {{FallbackText: "Eh?"}, {}},
	} {
		r := record("cc", "a 1 rr", "b 1 rr")
		r.Models[0].Conditions.Settings.Proxy, r.Models[1].Conditions.Settings.Proxy = members[0], members[1]
		if config := choose(t, r, "").Config; !strings.HasSuffix(config, "timeout: 2s\n"+want) {
			t.Errorf("want %q at the end of\n%s", want, config)
		}
	}
}

func TestRefusals(t *testing.T) {
	chain := record("cc", "a 1 rr", "b 1 rr")
	chain.Models[0].Trials[0].Parsed = nil
	for want, test := range map[string]struct {
		results  *results.Results
		fallback string
	}{
		"two or more models":     {record("cc", "a 1 rr", "b 1 rr"), "b"},
		"recorded runs: a, b":    {record("cc", "a 1 rr", "b 1 rr"), "c"},
		"b has no reply to t2":   {record("ccc", "a 1 rrr", "b 1 rr"), ""},
		"too few tasks to hold":  {record("cc", "a 1 r", "b 1 r"), ""},
		"t0 takes several turns": {chain, ""},
	} {
		if _, err := ChooseQuorum(t.Context(), test.results, test.fallback); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheConfigHoldsEveryChangedSetting(t *testing.T) {
	r := record("cc", "a 1 rr", "b 1 rr")
	r.Models[0].Conditions.Settings.Proxy = settingstest.Changed()
	r.Models[1].Conditions.Settings.Proxy.NoFallbackText = true
	path := filepath.Join(t.TempDir(), "quorum.yaml")
	if err := os.WriteFile(path, []byte(choose(t, r, "").Config), 0o600); err != nil {
		t.Fatal(err)
	}
	served := proxy.Config{Backend: settingstest.Defaults()}
	if err := configfile.Load(path, &served); err != nil {
		t.Fatal(err)
	}
	for _, run := range r.Models {
		want := run.Conditions.Settings.Proxy
		want.URL, want.Model = run.Conditions.Backend.URL, run.Model
		if diff := cmp.Diff(want, served.Models[run.Model]); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
