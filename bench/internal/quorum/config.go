package quorum

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/bench/internal/serveconfig"
	"github.com/toolhoist/toolhoist/internal/backend"
)

const quorumName = "voice"

type quorumEntry struct {
	Members  []string `yaml:"quorum,flow"`
	Need     int      `yaml:"need"`
	Match    string   `yaml:"match"`
	Timeout  string   `yaml:"timeout,omitempty"`
	Fallback string   `yaml:"fallback,omitempty"`
}

// config writes the file with which serve runs this quorum.
func (q Quorum) config() (string, error) {
	var models serveconfig.Mapping
	names := []string{quorumName}
	used := q.rule.members
	if q.rule.fallback != nil {
		used = append(slices.Clip(used), q.rule.fallback)
	}
	for _, m := range used {
		name := freeName(m.run.Name(), names)
		names = append(names, name)
		entry := serveconfig.Model(m.run.Conditions.Backend.URL, m.run.Model, m.run.Conditions.Settings.Proxy)
		models = append(models, serveconfig.Field{Key: name, Value: entry, Comment: m.caution(used)})
	}
	entry := quorumEntry{Members: names[1 : 1+len(q.Members)], Need: q.Need, Match: q.Match, Timeout: q.rule.timeout()}
	if q.rule.fallback != nil {
		entry.Fallback = names[len(names)-1]
	}
	return serveconfig.Text(models.With(quorumName, entry))
}

// caution says why a recorded address may not do. A llama-server answers to any model's name, so members that were
// recorded one after another on one port would silently be one model.
func (m *model) caution(used []*model) string {
	server := m.run.Conditions.Backend
	sharesURL := func(other *model) bool { return other != m && other.run.Conditions.Backend.URL == server.URL }
	switch {
	case server.URL == "":
		return "The recording has no address: set backend."
	case server.Kind == string(backend.LlamaCpp) && slices.ContainsFunc(used, sharesURL):
		return "Another model was recorded at this address: give each llama-server its own port."
	}
	return ""
}

// timeout is twice the members' slowest recorded reply, so that it changes no figure and still ends a hang.
func (r rule) timeout() string {
	var slowest float64
	for _, m := range r.members {
		for _, reply := range m.replies {
			slowest = max(slowest, reply.seconds)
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
