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
	"time"

	"github.com/toolhoist/toolhoist/bench/internal/client"
	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/runner"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/bench/internal/tuning"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/proxy"
)

// search changes one thing at a time, and goes on from the best so far.
type search struct {
	TuneOptions
	ctx   context.Context
	log   io.Writer
	conn  *runner.Connection
	suite suite
	start *results.Run // has the conditions, and no trials

	picking tuning.Judge
	folder  *folder // of the picking half
	choice  *tuning.Choice
}

func tuneLive(ctx context.Context, o TuneOptions, log io.Writer) (*tuning.Choice, error) {
	s, err := openSuite(o.Suite)
	if err == nil {
		s, err = s.only(o.Surfaces)
	}
	if err != nil {
		return nil, err
	}
	picking, heldOut, choice, err := o.halves(s, "")
	if err != nil {
		return nil, err
	}
	conn, err := runner.Connect(ctx, o.Backend, o.Key, o.TLS, cmp.Or(o.Timeout, 10*time.Minute))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	runs, err := plan(ctx, o.Options, s, conn, []*results.Persona{nil}, log)
	if err != nil {
		return nil, err
	}
	choice.Model = runs[0].Model
	search := &search{TuneOptions: o, ctx: ctx, log: log, conn: conn, suite: s, start: runs[0], picking: picking, choice: choice}
	search.folder, err = search.open(filepath.Join(o.Out, "picking"), picking.Tasks)
	if err != nil {
		return nil, err
	}
	err = errors.Join(search.pick(), search.folder.save())
	if err == nil {
		err = search.confirm(heldOut)
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nTo go on, run the same command with --out %s --resume", err, term.Quote(o.Out))
	}
	return choice, nil
}

// half returns the suite with only some of its tasks.
func (s *search) half(tasks []task.Task) suite {
	half := s.suite
	half.Suite = new(*s.suite.Suite)
	half.Tasks = tasks
	return half
}

func (s *search) open(path string, tasks []task.Task) (f *folder, err error) {
	all := &results.Results{Version: results.Version, Suite: s.half(tasks).record()}
	if s.Resume {
		all, err = resume(path, all)
		if err != nil {
			return nil, err
		}
	}
	all.Toolhoist = s.Version
	return openFolder(path, s.Resume, all, s.log)
}

// run makes the trials that a folder lacks for these settings.
func (s *search) run(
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
func (s *search) changes(with proxy.Backend) string {
	var flags []string
	before := settings.OfBench(&s.start.Conditions.Settings.Proxy)
	for i, setting := range settings.OfBench(&with) {
		if value := setting.Value(); value != before[i].Value() && value != tuning.Measuring {
			flags = append(flags, fmt.Sprint(setting.Flag, " ", value))
		}
	}
	return cmp.Or(strings.Join(flags, " "), "defaults")
}

func (s *search) try(with proxy.Backend, persona *results.Persona) error {
	name := s.changes(with)
	run, err := s.run(s.folder, s.picking.Tasks, name, with, persona)
	if err != nil {
		return err
	}
	if persona != nil {
		name += " as " + persona.Name
	}
	s.choice.Add(name, run, s.picking)
	return nil
}

func (s *search) note(text string) { s.choice.Notes = append(s.choice.Notes, text) }

// anyReply reports whether some reply of a run passes a test.
func anyReply(run *results.Run, test func(task.Reply) bool) bool {
	return slices.ContainsFunc(run.Trials, func(trial results.Trial) bool {
		return slices.ContainsFunc(trial.Proxied.Turns, func(turn results.Turn) bool { return test(turn.Reply) })
	})
}

func (s *search) pick() error {
	s.conn.Raw = func(runner.Job) results.Trial { return results.Trial{} } // only what the proxy delivers is compared
	first := s.start.Conditions.Settings.Proxy
	measures, err := s.canMeasure()
	if measures {
		first.MinConfidence = tuning.Measuring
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
	if err == nil && measures && s.tries("follow-up") {
		err = s.tryFollowUp()
	}
	return err
}

// canMeasure asks for one token's logprobs.
func (s *search) canMeasure() (bool, error) {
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
func (s *search) tryFollowUp() (err error) {
	talked := func(c tuning.Candidate) (n int) {
		for _, trial := range c.Run.Trials {
			if trial.Proxied.Cause == task.NoCall {
				n++
			}
		}
		return n
	}
	bases := []tuning.Candidate{s.choice.Pick()}
	if s.choice.Picked != 0 && bases[0].Run.Conditions.Settings.Proxy != s.choice.Candidates[0].Run.Conditions.Settings.Proxy {
		bases = append(bases, s.choice.Candidates[0])
	}
	for _, base := range bases {
		if err == nil && talked(base) > 0 {
			with := base.Run.Conditions.Settings.Proxy
			with.FollowUp = "all"
			err = s.try(with, base.Run.Persona)
		}
	}
	return err
}

func (s *search) tryPersonas() error {
	if s.suite.severalPersonas() {
		s.note("The tasks have several personas, so none was proposed. Give --surface to tune one.")
		return nil
	}
	base := s.choice.Pick().Run
	var seen []string
	for number := range cmp.Or(s.Proposals, 2) {
		request := tuning.Proposal(s.picking.Tasks, base, number)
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
func (s *search) propose(messages []task.Message, number int) (*results.Persona, error) {
	persona := &results.Persona{Name: fmt.Sprint("persona ", number+1)}
	for _, run := range s.folder.results.Models {
		if run.Persona != nil && run.Persona.Name == persona.Name {
			return run.Persona, nil
		}
	}
	conn, model := s.conn, cmp.Or(s.Proposer, s.start.Model)
	if s.ProposerBackend != "" {
		var err error
		conn, model, err = s.connectProposer()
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

func (s *search) connectProposer() (*runner.Connection, string, error) {
	conn, err := runner.Connect(s.ctx, s.ProposerBackend, s.ProposerKey, s.TLS, cmp.Or(s.Timeout, 10*time.Minute))
	if err != nil || s.Proposer != "" {
		return conn, s.Proposer, err
	}
	models, err := conn.Models(s.ctx, nil)
	if err != nil {
		conn.Close()
		return nil, "", errors.New("name it with --proposer, since its backend does not list exactly one model")
	}
	return conn, models[0], nil
}

// confirm runs the starting point and the pick on the held-out half, as serve would, and writes bench's reports of them.
func (s *search) confirm(heldOut tuning.Judge) error {
	f, err := s.open(s.Out, heldOut.Tasks)
	if err != nil {
		return err
	}
	start, pick := s.start.Conditions.Settings.Proxy, s.choice.Pick()
	s.conn.Raw = nil
	defaults, err := s.run(f, heldOut.Tasks, "defaults", start, nil)
	tuned := defaults
	if err == nil && (pick.Settings() != start || pick.Run.Persona != nil) {
		asked := defaults.ByTask()
		s.conn.Raw = func(job runner.Job) results.Trial { return asked[job.Task.ID][job.Repeat] }
		tuned, err = s.run(f, heldOut.Tasks, s.changes(pick.Settings()), pick.Settings(), pick.Run.Persona)
	}
	if err := errors.Join(err, f.finish(s.log)); err != nil {
		return err
	}
	return s.choice.Conclude(heldOut.At(defaults, 0), heldOut.At(tuned, 0), start, nil)
}
