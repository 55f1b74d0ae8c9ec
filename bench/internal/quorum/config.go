package quorum

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/backend"
)

const (
	quorumName = "voice"
	unknownURL = "http://127.0.0.1:8080/v1"
)

type quorumEntry struct {
	Members  []string `yaml:"quorum,flow"`
	Need     int      `yaml:"need"`
	Match    string   `yaml:"match"`
	Timeout  string   `yaml:"timeout,omitempty"`
	Fallback string   `yaml:"fallback,omitempty"`
}

// config writes the file with which serve runs this quorum.
func (q Quorum) config() (string, error) {
	models, names := &yaml.Node{Kind: yaml.MappingNode}, []string{quorumName}
	used := q.rule.members
	if q.rule.fallback != nil {
		used = append(slices.Clip(used), q.rule.fallback)
	}
	for _, m := range used {
		name := freeName(m.run.Name(), names)
		names = append(names, name)
		entry, err := m.entry()
		if err != nil {
			return "", err
		}
		if err := addKey(models, name, m.caution(used), entry); err != nil {
			return "", err
		}
	}
	entry := quorumEntry{Members: names[1 : 1+len(q.Members)], Need: q.Need, Match: q.Match, Timeout: q.rule.timeout()}
	if q.rule.fallback != nil {
		entry.Fallback = names[len(names)-1]
	}
	if err := addKey(models, quorumName, "", entry); err != nil {
		return "", err
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(map[string]*yaml.Node{"models": models}), encoder.Close())
	return text.String(), err
}

// entry is a model's address, and the settings with which it was recorded where they differ from serve's defaults.
func (m *model) entry() (*yaml.Node, error) {
	conditions := m.run.Conditions
	entry := &yaml.Node{Kind: yaml.MappingNode}
	err := errors.Join(addKey(entry, "backend", "", cmp.Or(conditions.Backend.URL, unknownURL)),
		addKey(entry, "model", "", m.run.Model))
	for _, setting := range conditions.Settings.List() {
		if !setting.IsDefault {
			err = errors.Join(err, addKey(entry, setting.Key, "", setting.Value))
		}
	}
	return entry, err
}

// addKey appends to a mapping, which keeps the order and the comments that a Go map would lose.
func addKey(mapping *yaml.Node, name, comment string, value any) error {
	keyNode, valueNode := &yaml.Node{HeadComment: comment}, &yaml.Node{}
	keyNode.SetString(name)
	mapping.Content = append(mapping.Content, keyNode, valueNode)
	return valueNode.Encode(value)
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
