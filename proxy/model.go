package proxy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/flat"
	"github.com/toolhoist/toolhoist/internal/reply"
	"github.com/toolhoist/toolhoist/internal/send"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/turn"
)

// newModel hands each of a model's settings to the part that acts on it.
func newModel(name string, b *Backend, to *connection, log zerolog.Logger) (*turn.Model, error) {
	followUp, mistake := b.followUp()
	if mistake != nil {
		mistake.Model = name
		return nil, mistake
	}
	sender := &send.Sender{Backend: to.client, Profiles: to.profiles, Tools: b.Tools, ThinkOpen: b.ThinkOpen, Log: log}
	if b.Thinking == "off" {
		sender.Thinking = chat.ThinkingOff
	}
	if b.Examples != "" {
		var err error
		sender.Examples, err = examples.Open(b.Examples)
		if err != nil {
			return nil, &ConfigError{name, "examples", err.Error()}
		}
	}
	return &turn.Model{
		Name:    name,
		Address: to.client.URL.Address(),
		Sender:  sender,
		Policy: reply.Policy{
			Strict: b.Strict, ThinkOpen: b.ThinkOpen, MinConfidence: b.MinConfidence,
			Safe: settings.Names(b.Safe), Guarded: settings.Names(b.Guarded),
		},
		Flatten:      flat.Mode(b.Flatten),
		Retries:      b.Retries,
		RetryTimeout: cmp.Or(b.RetryTimeout, 30*time.Second),
		FirstToken:   b.FirstTokenTimeout,
		FollowUp:     followUp,
		HasFallback:  b.Fallback != "",
		FallbackText: turn.FallbackText{Text: b.FallbackText, Off: b.NoFallbackText},
		Log:          log,
	}, nil
}

// followUp is nil unless the setting is on. It checks the confidence too, on which a follow-up depends.
func (b *Backend) followUp() (*turn.FollowUp, *ConfigError) {
	isBlank := func(name string) bool { return strings.TrimSpace(name) == "" }
	switch {
	case !(b.MinConfidence >= 0 && b.MinConfidence <= 1):
		return nil, &ConfigError{Setting: "min_confidence", Problem: "it is a probability, from 0 to 1"}
	case b.FollowUp == "":
		return nil, nil
	case b.MinConfidence == 0:
		return nil, &ConfigError{
			Setting: "follow_up",
			Problem: "it needs --min-confidence, or min_confidence in a config file: " +
				"otherwise any guess of the model's would be delivered",
		}
	case slices.ContainsFunc(strings.Split(b.FollowUp, ","), isBlank):
		return nil, &ConfigError{Setting: "follow_up", Problem: "it is all, or the names of tools with commas between"}
	case strings.EqualFold(strings.TrimSpace(b.FollowUp), "all"):
		return &turn.FollowUp{}, nil
	}
	return &turn.FollowUp{Tools: settings.Names(b.FollowUp)}, nil
}
