package tuning

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/internal/backend"
)

const quorumName = "voice"

// quorumEntry is a quorum as a proposed config has it. Its need and match are written even if they are the defaults.
type quorumEntry struct {
	Members  []string `yaml:"quorum,flow"`
	Need     int      `yaml:"need"`
	Match    string   `yaml:"match"`
	Timeout  string   `yaml:"timeout,omitempty"`
	Fallback string   `yaml:"fallback,omitempty"`

	FallbackText *string `yaml:"fallback_text,omitempty"`
}

// config writes the file with which serve runs this quorum. fallback may be nil.
func (q Quorum) config(fallback *results.Run) (string, error) {
	var used []*results.Run
	for _, v := range q.voters {
		used = append(used, v.run)
	}
	entry := quorumEntry{Need: q.Need, Match: q.Match, Timeout: timeout(used), FallbackText: sharedFallbackText(used)}
	if fallback != nil {
		used = append(used, fallback)
	}
	var models mapping
	names := []string{quorumName}
	for _, run := range used {
		name := freeName(run.Name(), names)
		names = append(names, name)
		if run == fallback {
			entry.Fallback = name
		} else {
			entry.Members = append(entry.Members, name)
		}
		model := modelEntry(run.Conditions.Backend.URL, run.Model, run.Conditions.Settings.Proxy)
		models = append(models, field{name, model, caution(run, used)})
	}
	return configText(models.with(quorumName, entry))
}

// sharedFallbackText is the text with which all members were recorded, which is empty if they had it off. It is nil if
// they had the default, or differ.
func sharedFallbackText(members []*results.Run) *string {
	first := members[0].Conditions.Settings.Proxy
	differs := func(run *results.Run) bool {
		other := run.Conditions.Settings.Proxy
		return other.FallbackText != first.FallbackText || other.NoFallbackText != first.NoFallbackText
	}
	isDefault := first.FallbackText == "" && !first.NoFallbackText
	if isDefault || slices.ContainsFunc(members, differs) {
		return nil
	}
	return &first.FallbackText
}

// caution says why a recorded address may not do. A llama-server answers to any model's name, so members that were
// recorded one after another on one port would silently be one model.
func caution(run *results.Run, used []*results.Run) string {
	server := run.Conditions.Backend
	sharesURL := func(other *results.Run) bool { return other != run && other.Conditions.Backend.URL == server.URL }
	switch {
	case server.URL == "":
		return "The recording has no address: set backend."
	case server.Kind == string(backend.LlamaCpp) && slices.ContainsFunc(used, sharesURL):
		return "Another model was recorded at this address: give each llama-server its own port."
	}
	return ""
}

// timeout is twice the members' slowest recorded reply, so that it changes no figure and still ends a hang.
func timeout(members []*results.Run) string {
	var slowest float64
	for _, run := range members {
		for _, trial := range run.Trials {
			slowest = max(slowest, trial.Proxied.Seconds())
		}
	}
	if slowest == 0 {
		return ""
	}
	return fmt.Sprintf("%gs", math.Ceil(2*slowest*10)/10)
}

var notInName = regexp.MustCompile(`[^\pL\pN._]+`)

// freeName makes a short name for a model, which a server may have named by its file's whole path:
// /models/Qwen3 0.6B.gguf becomes qwen3-0.6b.
func freeName(model string, taken []string) string {
	model = strings.Replace(model[strings.LastIndexAny(model, `/\`)+1:], ".gguf", "", 1)
	base := cmp.Or(strings.Trim(notInName.ReplaceAllString(strings.ToLower(model), "-"), "-"), "model")
	name := base
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
