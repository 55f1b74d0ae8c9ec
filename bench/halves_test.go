package bench

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/bench/internal/tuning"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func halvesOf(t *testing.T, nameOrPath string) (suite, tuning.Search) {
	t.Helper()
	s, err := openSuite(nameOrPath)
	if err != nil {
		t.Fatal(err)
	}
	search, err := tuning.NewSearch(s.Tasks, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s, search
}

func idsOf(tasks []task.Task) (ids []string) {
	for _, t := range tasks {
		ids = append(ids, t.ID)
	}
	return ids
}

func TestBothHalvesHoldEveryKindOfTurn(t *testing.T) {
	// Taking every other task would give one half all of dim and the other all of off and of the no-call turns.
	inTurns := "surfaces:\n- name: lamp\n  tools: [{name: dim}, {name: off}]\n  scenarios:\n"
	for i, tool := range []string{"dim", "off", "dim", "none", "dim", "off", "dim", "none"} {
		inTurns += fmt.Sprintf("  - {id: t%d, user: Hi, tool: %s}\n", i, tool)
	}
	for _, name := range []string{"robot", "chains", "intents", "workspace", writeFile(t, "turns.yaml", inTurns)} {
		_, search := halvesOf(t, name)
		lead := map[string]int{}
		for step, half := range map[int][]task.Task{1: search.Picking, -1: search.HeldOut} {
			for _, one := range half {
				noCall := fmt.Sprint("no call: ", one.HasNoCallTurn())
				inGroup := noCall + " in " + one.Group
				for _, kind := range []string{"all", noCall, inGroup, inGroup + " with " + one.Shape} {
					lead[kind] += step
				}
			}
		}
		for kind, ahead := range lead {
			if max(ahead, -ahead) > 1 {
				t.Errorf("%s: the picking half has %d more of %q", name, ahead, kind)
			}
		}
	}
}

// The published figures and the choice of the proxy's prompts rest on these halves.
func TestTheHalvesOfIntentsAreEveryOtherTask(t *testing.T) {
	s, search := halvesOf(t, "intents")
	seen := map[string]int{}
	want := slices.DeleteFunc(s.Tasks, func(t task.Task) bool { seen[t.Group]++; return seen[t.Group]%2 == 0 })
	if diff := cmp.Diff(idsOf(want), idsOf(search.Picking)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestASuiteFixesItsOwnHalves(t *testing.T) {
	fixed := strings.NewReplacer("one,", "one, half: held_out,", "two,", "two, half: Held-out,").Replace(tuneSuite)
	_, search := halvesOf(t, writeFile(t, "fixed.yaml", fixed))
	if diff := cmp.Diff([]string{"lamp/three", "lamp/four", "lamp/hello"}, idsOf(search.Picking)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	_, err := openSuite(writeFile(t, "odd.yaml", strings.Replace(fixed, "held_out", "test", 1)))
	if !strings.Contains(fmt.Sprint(err), `line 8: half is picking or held_out, not "test"`) {
		t.Errorf("got %v", err)
	}
}

func TestTuneNeverPicksAFollowUpBlind(t *testing.T) {
	o := tuneOptions(t, serve(t, func(request gjson.Result) fake.Reply {
		if request.Get("response_format").Exists() {
			return eager(request)
		}
		return greeting
	}, nil), "follow-up")
	o.Suite = writeFile(t, "calls.yaml", strings.Split(tuneSuite, "      - {id: thanks")[0])
	choice := mustTune(t, o)
	if strings.Contains(choice.Config, "follow_up") || !strings.Contains(fmt.Sprint(choice.Notes), "--follow-up was left out") {
		t.Errorf("noted %q and wrote:\n%s", choice.Notes, choice.Config)
	}
}

func TestTuneResumesOnTheHalvesThatItBeganWith(t *testing.T) {
	o := tuneOptions(t, serve(t, eager, nil), "confidence")
	s, _ := halvesOf(t, o.Suite)
	s.Tasks = s.Tasks[:2]
	begun, _ := o.startResults("", s)
	if _, err := openFolder(filepath.Join(o.Out, "picking"), false, begun, nil, io.Discard); err != nil {
		t.Fatal(err)
	}
	o.Resume = true
	if choice := mustTune(t, o); choice.PickingTasks != 2 || choice.HeldOutTasks != 4 {
		t.Errorf("the halves have %d and %d tasks", choice.PickingTasks, choice.HeldOutTasks)
	}
}

func TestTuneEndsWithThePickTheGainAndTheCommand(t *testing.T) {
	for greetings, isNoise := range map[int]bool{2: true, 10: true, 12: false} {
		o := tuneOptions(t, serve(t, eager, nil), "confidence")
		text := strings.Split(tuneSuite, "      - {id: hello")[0]
		for i := range greetings {
			text += fmt.Sprintf("      - {id: hello%d, user: Hello, tool: none}\n", i)
		}
		o.Suite = writeFile(t, "lamp.yaml", text)
		var out bytes.Buffer
		if err := Tune(t.Context(), o, &out, io.Discard); err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		last := strings.Join(lines[len(lines)-3:], "\n")
		top, _, _ := strings.Cut(written(t, o.Out, "tune.html"), "<section>")
		for _, shown := range []string{last, top} {
			for _, want := range []string{"--min-confidence 0.65", " in merit", "serve --config " + o.Out + "/config.yaml"} {
				if !strings.Contains(shown, want) {
					t.Errorf("%q is missing from:\n%s", want, shown)
				}
			}
			if strings.Contains(shown, "within noise") != isNoise {
				t.Errorf("with %d held-out tasks changed:\n%s", greetings/2, shown)
			}
		}
	}
}
