package send

import (
	"errors"
	"regexp"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
)

// getAround changes the profile so that the next request may be taken. If nothing can help, it returns the error for the
// client.
func (t *transmission) getAround(refused *shapedRequest, err error) error {
	if isUnreachable(err) {
		t.sender.Profiles.Doubt()
	}
	if refused.rawRoute {
		return t.giveUpRawRoute(err)
	}
	refusal, _ := errors.AsType[*chat.Error](err)
	if refusal == nil || refusal.Body == nil {
		return err
	}
	if t.leaveOutField(refused, err, false) {
		return nil
	}
	if t.sender.Tools != ToolsNative && (t.moveTools(refused, refusal) || t.fixTemplate(refused, refusal)) {
		return nil
	}
	if t.leaveOutField(refused, err, true) {
		return nil
	}
	// An error that is not about the request's form says more than one that a change has overcome.
	if t.firstError == nil || !backend.ObjectsToForm(refusal) {
		return err
	}
	return t.firstError
}

// giveUpRawRoute turns to the chat route, unless the model has run: one attempt runs it once.
func (t *transmission) giveUpRawRoute(err error) error {
	switch {
	case t.ctx.Err() != nil:
		return t.ctx.Err()
	case errors.Is(err, backend.ErrGeneration):
		return chat.BadBackendReply("the backend's route for raw text failed")
	}
	t.noRawRoute = true
	return nil
}

// leaveOutField drops the first optional field that the error may be about. The fixes that did not help go with it.
func (t *transmission) leaveOutField(refused *shapedRequest, err error, vague bool) bool {
	for _, f := range refused.fields {
		if f.vague == vague && f.RefusedBy(err) {
			t.leftOut = append(t.leftOut, f)
			t.profile.Refused, t.refused.Refused = append(t.profile.Refused, f.Key), append(t.refused.Refused, f.Key)
			t.profile.Fixes, t.firstError = t.knownFixes, nil
			return true
		}
	}
	return false
}

// moveTools goes on to the next way of giving the tools, after a refusal that says they are not supported.
func (t *transmission) moveTools(refused *shapedRequest, refusal *chat.Error) bool {
	suggested := backend.Refusal(refusal.Body)
	if suggested == backend.Native || len(refused.shown.Tools) == 0 || t.toolsInPrompt(refused) != "" {
		return false
	}
	support := backend.Refused
	if t.profile.Support == backend.Native {
		support = t.model.SupportAfterRefusal(t.ctx, t.request, suggested)
	}
	t.profile.Support, t.refused.Support = support, support
	return true
}

// fixTemplate adds fixes of the conversation's form. With none left, it finds out whether the tools are at fault after all.
func (t *transmission) fixTemplate(refused *shapedRequest, refusal *chat.Error) bool {
	if more := furtherFixes(refused.Request, refusal) &^ t.profile.Fixes; more != 0 {
		t.profile.Fixes |= more
		if t.firstError == nil {
			t.firstError = refusal
		}
		return true
	}
	hasNativeTools := len(refused.shown.Tools) > 0 && t.profile.Support == backend.Native && t.toolsInPrompt(refused) == ""
	if hasNativeTools && t.model.RefusesTools(t.ctx, t.request, refusal) {
		t.profile.Support, t.refused.Support = backend.Refused, backend.Refused
		return true
	}
	return false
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
