package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/client"
	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/runner"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/bench/internal/tuning"
	"github.com/toolhoist/toolhoist/internal/flat"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/proxy"
)

// liveSearch records the runs that tune compares. It changes one thing at a time, and goes on from the best so far.
type liveSearch struct {
	TuneOptions
	ctx   context.Context
	log   io.Writer
	conn  *runner.Connection
	suite suite
	start *results.Run // has the conditions, and no trials

	folder *folder // of the picking half
	choice *tuning.Choice
}

func tuneLive(ctx context.Context, o TuneOptions, log io.Writer) (*tuning.Choice, error) {
	s, err := o.chosenSuite()
	if err != nil {
		return nil, err
	}
	picking := filepath.Join(o.Out, "picking")
	if o.Resume {
		keepHalves(s, picking)
	}
	choice, err := tuning.NewChoice(s.Suite, o.WrongCost, nil)
	if err != nil {
		return nil, err
	}
	conn, err := o.connect(ctx, o.Backend, o.Key)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	runs, err := plan(ctx, o.Options, s, conn, []*results.Persona{nil}, log)
	if err != nil {
		return nil, err
	}
	choice.Model = runs[0].Model
	search := &liveSearch{TuneOptions: o, ctx: ctx, log: log, conn: conn, suite: s, start: runs[0], choice: choice}
	search.folder, err = search.open(picking, choice.Search.Picking)
	if err != nil {
		return nil, err
	}
	err = errors.Join(search.pick(), search.folder.save())
	if err == nil {
		err = search.confirm()
	}
	return choice, resumable(ctx, err, o.Out)
}

// keepHalves fixes the halves as an interrupted search had them, which another release may have split otherwise.
func keepHalves(s suite, picking string) {
	begun, err := results.Read(filepath.Join(picking, resultsFile))
	if err != nil {
		return // the search starts afresh, or says why it cannot when it opens the folder
	}
	for i, t := range s.Tasks {
		s.Tasks[i].Half = task.HeldOut
		if slices.ContainsFunc(begun.Suite.Tasks, func(picked task.Info) bool { return picked.ID == t.ID }) {
			s.Tasks[i].Half = task.Picking
		}
	}
}

// half returns the suite with only some of its tasks.
func (s *liveSearch) half(tasks []task.Task) suite {
	half := s.suite
	half.Suite = new(*s.suite.Suite)
	half.Tasks = tasks
	return half
}

func (s *liveSearch) open(path string, tasks []task.Task) (*folder, error) {
	all, err := s.startResults(path, s.half(tasks))
	if err != nil {
		return nil, err
	}
	return openFolder(path, s.Resume, all, nil, s.log)
}

// run makes the trials that a folder lacks for these settings.
func (s *liveSearch) run(
	f *folder, tasks []task.Task, label string, with proxy.Backend, persona *results.Persona,
) (*results.Run, error) {
	run := new(*s.start)
	run.Label, run.Conditions.Settings.Proxy = label, with
	if persona != nil {
		run.Persona = &results.Persona{Name: persona.Name, Text: persona.Text}
	}
	run, err := addRun(f.results, run)
	if err != nil {
		return nil, err
	}
	return run, complete(s.ctx, s.conn, run, s.half(tasks), f, s.log)
}

// changes writes how settings differ from the starting point, as flags.
func (s *liveSearch) changes(with proxy.Backend) string {
	return cmp.Or(tuning.Changes(s.start.Conditions.Settings.Proxy, with), "defaults")
}

func (s *liveSearch) try(with proxy.Backend, persona *results.Persona) error {
	name := s.changes(with)
	run, err := s.run(s.folder, s.choice.Search.Picking, name, with, persona)
	if err != nil {
		return err
	}
	if persona != nil {
		name += " as " + persona.Name
	}
	s.choice.Add(name, run)
	return nil
}

func (s *liveSearch) note(text string) { s.choice.Notes = append(s.choice.Notes, text) }

// anyReply reports whether some reply of a run passes a test.
func anyReply(run *results.Run, test func(task.Reply) bool) bool {
	return slices.ContainsFunc(run.Trials, func(trial results.Trial) bool {
		return slices.ContainsFunc(trial.Proxied.Turns, func(turn results.Turn) bool { return test(turn.Reply) })
	})
}

func (s *liveSearch) pick() error {
	s.conn.Raw = func(runner.Job) results.Trial { return results.Trial{} } // only what the proxy delivers is compared
	first := s.start.Conditions.Settings.Proxy
	measures, err := s.canMeasure()
	if measures {
		first.MinConfidence = tuning.MeasuringMinimum
	}
	if err == nil {
		err = s.try(first, nil)
	}
	if err != nil {
		return err
	}
	thinks := anyReply(s.choice.Pick().Run, func(r task.Reply) bool { return strings.TrimSpace(r.Reasoning) != "" })
	prompted := anyReply(s.choice.Pick().Run, func(r task.Reply) bool { return r.Proxy.ToolsInPrompt() })
	for _, step := range []struct {
		technique string
		applies   bool
		change    func(*proxy.Backend)
	}{
		{"thinking", thinks && first.Thinking != "off", func(p *proxy.Backend) { p.Thinking = "off" }},
		{"tools", !prompted, func(p *proxy.Backend) { p.Tools = "prompt" }},
		{"examples", first.Examples == "", func(p *proxy.Backend) { p.Examples, p.Tools = "auto", first.Tools }},
		{"flatten", s.flattens(flat.Lift), func(p *proxy.Backend) { p.Flatten = string(flat.Lift) }},
		{"flatten", s.flattens(flat.Trim), func(p *proxy.Backend) { p.Flatten = string(flat.Trim) }},
	} {
		if err == nil && step.applies && s.tries(step.technique) {
			with := s.choice.Pick().Run.Conditions.Settings.Proxy
			step.change(&with)
			err = s.try(with, nil)
		}
	}
	if err == nil && s.tries("personas") {
		err = s.tryPersonas()
	}
	if err == nil && measures && s.tries("follow-up") && s.choice.Search.SeesNeedlessCalls() {
		err = s.tryFollowUp()
	}
	return err
}

// flattens reports whether a mode would change some tool, unless the user has chosen one.
func (s *liveSearch) flattens(mode flat.Mode) bool {
	given := flat.Mode(s.start.Conditions.Settings.Proxy.Flatten)
	return given != flat.Lift && given != flat.Trim && slices.ContainsFunc(s.choice.Search.Picking, func(t task.Task) bool {
		return slices.ContainsFunc(t.Opening().Tools, func(tool task.Tool) bool { return mode.Adds(tool.Parameters) })
	})
}

// canMeasure asks for one token's logprobs.
func (s *liveSearch) canMeasure() (bool, error) {
	if !s.tries("confidence") && !s.tries("follow-up") {
		return false, nil
	}
	hello := []task.Message{{Role: task.User, Content: "Hi"}}
	reply, err := s.conn.Say(s.ctx, client.Request{Model: s.start.Model, Messages: hello, MaxTokens: 2, Logprobs: true})
	if err == nil && len(reply.Tokens) == 0 {
		s.note("The backend sends no logprobs, so --min-confidence and --follow-up were not tried.")
	}
	return len(reply.Tokens) > 0, err
}

// tryFollowUp does so on the best so far and on the starting point, which may have lost only because it talked.
func (s *liveSearch) tryFollowUp() (err error) {
	onlyTalked := func(trial results.Trial) bool { return trial.Proxied.Cause == task.NoCall }
	best, first := s.choice.Pick(), s.choice.Candidates[0]
	bases := []tuning.Candidate{best}
	if best.Run.Conditions.Settings.Proxy != first.Run.Conditions.Settings.Proxy {
		bases = append(bases, first)
	}
	for _, base := range bases {
		if err == nil && slices.ContainsFunc(base.Run.Trials, onlyTalked) {
			with := base.Run.Conditions.Settings.Proxy
			with.FollowUp = "all"
			err = s.try(with, base.Run.Persona)
		}
	}
	return err
}

func (s *liveSearch) tryPersonas() error {
	if s.suite.severalPersonas() {
		s.note("The tasks have several personas, so none was proposed. Give --surface to tune one.")
		return nil
	}
	base := s.choice.Pick().Run
	var seen []string
	for number := range cmp.Or(s.Proposals, 2) {
		request := tuning.Proposal(s.choice.Search.Picking, base, number)
		if request == nil {
			return nil
		}
		persona, err := s.propose(request, number)
		switch {
		case err != nil:
		case persona.Text == "" || slices.Contains(seen, persona.Text):
			s.note(fmt.Sprintf("The proposer's answer for %s was empty, cut off or a repeat, and was not tried.", persona.Name))
		default:
			seen = append(seen, persona.Text)
			err = s.try(base.Conditions.Settings.Proxy, persona)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// propose returns the persona that an interrupted search had under this number, or else asks for one.
func (s *liveSearch) propose(messages []task.Message, number int) (*results.Persona, error) {
	persona := &results.Persona{Name: fmt.Sprint("persona ", number+1)}
	for _, run := range s.folder.results.Models {
		if run.Persona != nil && run.Persona.Name == persona.Name {
			return run.Persona, nil
		}
	}
	conn, model := s.conn, cmp.Or(s.Proposer, s.start.Model)
	if s.ProposerBackend != "" {
		var err error
		conn, model, err = s.connectModel(s.ctx, s.ProposerBackend, s.ProposerKey, s.Proposer, "--proposer")
		if err != nil {
			return nil, fmt.Errorf("the proposer: %w", err)
		}
		defer conn.Close()
	}
	fmt.Fprint(s.log, term.Safe(fmt.Sprintf("Asking %s for %s.\n", model, persona.Name)))
	request := client.Request{Model: model, Messages: messages, Temperature: 0.7, MaxTokens: 2048, Seed: s.Seed + int64(number)}
	reply, err := conn.Say(s.ctx, request)
	if err != nil {
		return nil, fmt.Errorf("the proposer: %w", err)
	}
	persona.Text = tuning.Proposed(reply)
	return persona, nil
}

// confirm runs the starting point and the pick on the held-out half, as serve would, and writes bench's reports of them.
func (s *liveSearch) confirm() error {
	heldOut := s.choice.Search.HeldOut
	f, err := s.open(s.Out, heldOut)
	if err != nil {
		return err
	}
	start, pick := s.start.Conditions.Settings.Proxy, s.choice.Pick()
	s.conn.Raw = nil
	defaults, err := s.run(f, heldOut, "defaults", start, nil)
	tuned := defaults
	if err == nil && (pick.Settings() != start || pick.Run.Persona != nil) {
		asked := defaults.ByTask()
		s.conn.Raw = func(job runner.Job) results.Trial { return asked[job.Task.ID][job.Repeat] }
		tuned, err = s.run(f, heldOut, s.changes(pick.Settings()), pick.Settings(), pick.Run.Persona)
	}
	if err == nil {
		err = s.choice.Conclude(start, defaults, tuned, 0) // the proxy has applied the threshold
	}
	return errors.Join(err, f.finish(s.log))
}
