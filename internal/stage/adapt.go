package stage

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"sync"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// The ways to give a backend the tools.
const (
	ToolsAuto   = "auto"
	ToolsNative = "native"
	ToolsPrompt = "prompt"
)

// Adapt changes a request as far as the backend and its template need, and no further. Refusals come before any
// stream begins, so the client never sees those that a change overcomes.
type Adapt struct {
	Profiles *backend.Profiles
	Tools    string
	Log      zerolog.Logger

	mu   sync.Mutex
	told map[[2]string]bool // model and change
}

// maxTold bounds the memory of what has been logged, since clients choose the models' names.
const maxTold = 4096

// change is one thing done to a request.
type change struct{ name, explanation string }

// Complete implements Stage.
func (a *Adapt) Complete(ctx context.Context, r *chat.Request, next chat.Completer) (chat.Stream, error) {
	model := a.Profiles.Model(ctx, r)
	profile := model.Profile()
	if r.Raw && r.Lost && profile.Support != backend.NeedsParser {
		if stream, err := a.unparsed(ctx, r, profile); err == nil || ctx.Err() != nil {
			return stream, cmp.Or(ctx.Err(), err)
		}
	}
	known := profile.Fixes
	var first error // the answer to the request as the client made it
	for {
		adapted, changes := a.adapt(r, profile)
		stream, err := next.Complete(ctx, adapted)
		if err == nil {
			model.VerifyFixes(r, profile.Fixes&^known)
			a.tell(r, changes)
			return tapped{stream, func(e *chat.Event) {
				if e.Kind == chat.Start {
					model.Answered(e.Head.Model)
				}
			}}, nil
		}
		refusal, _ := errors.AsType[*chat.Error](err)
		if refusal != nil && refusal.Code == chat.CodeUnreachable {
			a.Profiles.Forget()
		}
		if refusal == nil || refusal.Body == nil || a.Tools == ToolsNative {
			return nil, err
		}
		support := backend.Refusal(refusal.Body)
		if support != backend.Native && a.escalate(ctx, model, r, &profile, support) {
			continue
		}
		more := furtherFixes(adapted, refusal) &^ profile.Fixes
		toolsAreNative := len(r.Tools) > 0 && profile.Support == backend.Native && !a.inPrompt(r, profile)
		if more == 0 && toolsAreNative && model.RefusesTools(ctx, r, refusal) {
			profile.Support = backend.Refused
			continue
		}
		// An error that is not about the request's form says more than one that a change has overcome.
		if first == nil || more == 0 && !backend.ObjectsToForm(refusal) {
			first = err
		}
		if more == 0 {
			return nil, first
		}
		profile.Fixes |= more
	}
}

// unparsed asks on the server's route for raw text, with the prompt that the first request had.
func (a *Adapt) unparsed(ctx context.Context, r *chat.Request, p backend.Profile) (chat.Stream, error) {
	first := *r
	first.Raw = false
	adapted, _ := a.adapt(&first, p)
	generated, err := a.Profiles.Server(r.Header).Unparsed(ctx, p.Kind, adapted)
	if err != nil {
		return nil, err
	}
	r.Report.Adapt("raw_generate")
	return generated.Events(r.Model), nil
}

// escalate moves to the next way of giving the tools after a refusal of them, if there is one.
func (a *Adapt) escalate(
	ctx context.Context,
	model *backend.Model,
	r *chat.Request,
	p *backend.Profile,
	to backend.Support,
) bool {
	switch {
	case len(r.Tools) == 0 || a.inPrompt(r, *p):
		return false
	case p.Support == backend.Native:
		p.Support = model.SupportAfterRefusal(ctx, r, to)
	default:
		p.Support = backend.Refused
	}
	return true
}

// furtherFixes returns changes that would alter the refused request: those that the error points to, or else the
// harmless ones, and then the slight ones.
func furtherFixes(refused *chat.Request, refusal *chat.Error) prompt.Fixes {
	if !backend.ObjectsToForm(refusal) {
		return 0
	}
	// Jinja errors quote the template, whose words would point everywhere, before the last line gives the reason.
	reason := lastLine.FindString(refusal.Message)
	for fix := range prompt.SuggestedBy(reason).All() {
		if _, made := prompt.Apply(refused, fix.Set); made != 0 {
			return made
		}
	}
	_, made := prompt.Apply(refused, prompt.Harmless)
	if made == 0 {
		_, made = prompt.Apply(refused, prompt.Slight)
	}
	return made
}

var lastLine = regexp.MustCompile(`.*\s*$`)

func (a *Adapt) inPrompt(r *chat.Request, p backend.Profile) bool {
	switch {
	case a.Tools == ToolsPrompt, p.Support == backend.Refused, p.Support == backend.Dropped:
		return true
	case r.Raw:
		return p.Support == backend.Native && !p.Kind.Quirks().NoneStopsParser
	}
	return false
}

func (a *Adapt) adapt(r *chat.Request, p backend.Profile) (*chat.Request, []change) {
	hasTools, quirks := len(r.Tools) > 0, p.Kind.Quirks()
	if r.Raw && hasTools && quirks.NoneStopsParser {
		r = r.Set("tool_choice", `"none"`)
		if r.Lost { // under gpt-oss's template the parser stays on even so, and only an unstreamed reply survives it
			r = r.Set("stream", "false").Delete("stream_options")
			r.Stream = false
		}
	}
	if a.Tools == ToolsNative {
		return r, nil
	}
	set := p.Fixes | quirks.Fixes
	inPrompt := a.inPrompt(r, p)
	if inPrompt && (hasTools || len(r.CalledTools()) > 0) {
		set |= prompt.ForToolless
	}
	r, made := prompt.Apply(r, set&^prompt.NoSystem)
	var changes []change
	switch {
	case hasTools && inPrompt:
		if r.Reading != nil {
			r.Reading.AskedDialect = prompt.Dialect
		}
		r, changes = prompt.WithTools(r), []change{{"tools_in_prompt", "the tools are put in the prompt, " + a.whyInPrompt(p)}}
		made &^= prompt.NullContent | prompt.BrokenArguments // both vanish in the plain history
	case hasTools && p.Support == backend.NeedsParser:
		r = backend.WithoutParser(r)
		changes = []change{{"tool_choice_none", `the tools are sent with tool_choice "none" and special tokens kept, ` +
			"because this vLLM has no tool parser"}}
	}
	r, last := prompt.Apply(r, set&prompt.NoSystem)
	for fix := range (made | last).All() {
		changes = append(changes, change{fix.Name, fix.Explanation + ", because the backend needs that"})
	}
	return r, changes
}

func (a *Adapt) whyInPrompt(p backend.Profile) string {
	switch {
	case a.Tools == ToolsPrompt:
		return "as configured"
	case p.Support == backend.Refused:
		return "because the backend refuses them for this model"
	case p.Support == backend.Dropped:
		return "because the backend's template leaves them out"
	}
	return "to get a reply that the backend's own parser lost"
}

// tell notes the changes in the report, and logs each the first time that it is made for a model.
func (a *Adapt) tell(r *chat.Request, changes []change) {
	for _, c := range changes {
		r.Report.Adapt(c.name)
		key := [2]string{r.ShortModel(), c.explanation}
		a.mu.Lock()
		told := a.told[key]
		if a.told == nil || len(a.told) >= maxTold {
			a.told = map[[2]string]bool{}
		}
		a.told[key] = true
		a.mu.Unlock()
		if !told {
			a.Log.Info().Str("model", key[0]).Msg("adapting requests: " + c.explanation)
		}
	}
}
