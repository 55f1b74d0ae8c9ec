// Package results is the format of results.json, and the figures that are worked out from it.
package results

import (
	"time"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// Version is the version of the format. It changes only when a field is removed or changes its meaning.
const Version = 1

// Results are the runs of one suite.
type Results struct {
	Version   int    `json:"version"`
	Toolhoist string `json:"toolhoist"` // the version that graded them
	Models    []*Run `json:"models"`
	Suite     Suite  `json:"suite"`
}

// Suite holds all that is needed to show and to grade the runs again.
type Suite struct {
	Name        string      `json:"name"`
	Voice       bool        `json:"voice"`
	VoiceLimits VoiceLimits `json:"voice_limits,omitzero"`
	GroupsApart bool        `json:"groups_apart,omitempty"`
	Tasks       []task.Info `json:"tasks"`
	Source      string      `json:"source"` // the suite's file
	// Openings, by task, are for the report. They are not stored, since Source has them.
	Openings map[string]task.Opening `json:"-"`
}

// Run is one model, under one label and persona.
type Run struct {
	Model   string   `json:"model"`
	Label   string   `json:"label,omitempty"`
	Persona *Persona `json:"persona,omitempty"`
	// Complete is false while trials are missing, and the figures then cover only those that were made.
	Complete bool  `json:"complete"`
	Gate     *Gate `json:"gate,omitempty"`
	Summary
	Groups     []Group    `json:"groups"`
	Conditions Conditions `json:"conditions"`
	Trials     []Trial    `json:"trials"`
}

// Persona is a system prompt that stood in for the suite's own.
type Persona struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Gain is the change in the proxied score from the suite's own persona.
	Gain *Difference `json:"gain,omitempty"`
}

// Name tells the run from the others.
func (r *Run) Name() string {
	name := r.Model
	if r.Label != "" {
		name += " (" + r.Label + ")"
	}
	if r.Persona != nil {
		name += " as " + r.Persona.Name
	}
	return name
}

// Conditions say how the replies were recorded.
type Conditions struct {
	Started   time.Time  `json:"started,omitzero"`
	Toolhoist string     `json:"toolhoist,omitempty"`
	Source    string     `json:"source,omitempty"` // who recorded the replies, if not toolhoist
	Backend   ServerInfo `json:"backend,omitzero"`
	Settings  Settings   `json:"settings"`
	Host      Host       `json:"host,omitzero"`
}

// ServerInfo describes the server that was asked.
type ServerInfo struct {
	URL     string `json:"url"`
	Kind    string `json:"kind"`
	Version string `json:"version,omitempty"`
	Tools   string `json:"tools"` // "accepted", "refused" or "dropped"
}

// Host is the machine on which bench ran, which need not be the backend's.
type Host struct {
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	CPU   string `json:"cpu,omitempty"`
	Cores int    `json:"cores"`
}

// Trial is one repeat of one task, on every side.
type Trial struct {
	Task      string   `json:"task"`
	Repeat    int      `json:"repeat"` // counted from 0
	Published *float64 `json:"published,omitempty"`
	Raw       Attempt  `json:"raw"`
	// Parsed is the raw reply through the parser alone. A task of several turns has none.
	Parsed  *Attempt `json:"parsed,omitempty"`
	Proxied Attempt  `json:"proxied"`
}

// Attempt is a graded conversation.
type Attempt struct {
	task.Outcome
	Blame Blame  `json:"blame,omitempty"`
	Turns []Turn `json:"turns"`
}

// Blame says where a miss would have to be fixed.
type Blame string

// Who can be to blame.
const (
	Server Blame = "server"
	Model  Blame = "model"
	Limit  Blame = "token_limit"
)

// Turn is one request and its reply.
type Turn struct {
	// Sent holds the messages that are new since the last reply, without the system prompt.
	Sent  []task.Message `json:"sent"`
	Reply task.Reply     `json:"reply"`
	// Upstream holds what the backend answered the proxy: any refusal, the reply, and any retries.
	Upstream []task.Reply `json:"upstream,omitempty"`
}

// Seconds is the time that the conversation's replies took.
func (a Attempt) Seconds() (total float64) {
	for _, turn := range a.Turns {
		total += turn.Reply.Seconds
	}
	return total
}

// ByTask returns the run's trials under their tasks' ids.
func (r *Run) ByTask() map[string][]Trial {
	trials := map[string][]Trial{}
	for _, trial := range r.Trials {
		trials[trial.Task] = append(trials[trial.Task], trial)
	}
	return trials
}

// Baseline returns the run that differs from a persona's run only in having the suite's own persona, or nil.
func (r *Results) Baseline(run *Run) *Run {
	if run.Persona == nil {
		return nil
	}
	for _, other := range r.Models {
		if other.Persona == nil && other.Model == run.Model && other.Label == run.Label {
			return other
		}
	}
	return nil
}
