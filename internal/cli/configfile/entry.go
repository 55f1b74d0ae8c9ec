package configfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
	"github.com/toolhoist/toolhoist/proxy"
)

// model is a proxy.Backend with the settings from which its Key and TLS are made.
type model struct {
	backend proxy.Backend
	trust   settings.Trust
	KeyEnv  string `key:"api_key_env" kong:"-" placeholder:"NAME" help:"The environment variable that holds the backend's key, in place of api_key."`
}

func (m *model) settings() []settings.Setting {
	return slices.Concat(settings.Of(&m.backend), settings.Of(m), settings.Of(&m.trust))
}

// ModelKeys lists the keys of a model.
func ModelKeys() []settings.Setting { return new(model).settings() }

// QuorumKeys lists the keys of a quorum.
func QuorumKeys() []settings.Setting { return settings.Of(&proxy.Quorum{}) }

func keys(list []settings.Setting) (names []string) {
	for _, setting := range list {
		names = append(names, setting.Key)
	}
	return names
}

// entry is a model, a quorum or a client's key as the file has it.
type entry struct {
	name   string
	isKey  bool
	node   *yaml.Node
	values map[string]*yaml.Node // by key, with those that << merges in, and without those that have no value
}

// readEntry refuses an unknown key, a model's key in a quorum, and a quorum's key in a model. A merged key that does not
// apply is passed over, so that both kinds can share settings.
func readEntry(name string, node *yaml.Node) (e entry, err error) {
	e = entry{name: name, node: node}
	ofModels, ofQuorums := keys(ModelKeys()), keys(QuorumKeys())
	e.values, err = yamlfile.Values(node, slices.Concat(ofModels, ofQuorums)...)
	if err != nil {
		return e, err
	}
	allowed, problem := ofModels, `it needs a "quorum"`
	if e.isQuorum() {
		allowed, problem = ofQuorums, "a quorum has no such setting; give it to the members"
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if key := pair[0].Value; key != "<<" && !slices.Contains(allowed, key) {
			return e, e.mistake(key, problem)
		}
	}
	return e, nil
}

func (e entry) isQuorum() bool {
	key, _ := yamlfile.Lookup(e.node, "quorum")
	return key != nil || e.values["quorum"] != nil
}

func (e entry) mistake(key, problem string) error {
	if e.isKey {
		return &proxy.KeyError{Name: e.name, Setting: key, Problem: problem}
	}
	return &proxy.ConfigError{Model: e.name, Setting: key, Problem: problem}
}

// texts returns a key's value, or the items of its list: each as it was typed, and as it would stand in a path.
func (e entry) texts(key string) (texts []string) {
	if value := e.values[key]; value != nil {
		for _, node := range append([]*yaml.Node{value}, value.Content...) {
			text := yamlfile.Resolve(node).Value
			texts = append(texts, text, filepath.Clean(text))
		}
	}
	return texts
}

// decode sets those settings that the entry has. A relative path counts from folder.
func (e entry) decode(into []settings.Setting, folder string) error {
	for _, setting := range into {
		value := e.values[setting.Key]
		if value == nil {
			continue
		}
		err := setting.Decode(value)
		if path, isPath := setting.Path(); err == nil && isPath && !filepath.IsAbs(path) {
			err = setting.Set(filepath.Join(folder, path))
		}
		if err != nil {
			return e.mistake(setting.Key, err.Error())
		}
	}
	return nil
}

func (e entry) quorum(defaults proxy.Backend) (proxy.Quorum, error) {
	q := proxy.Quorum{FallbackText: defaults.FallbackText, NoFallbackText: defaults.NoFallbackText}
	err := e.decode(settings.Of(&q), "")
	if err == nil && q.Need == 0 && e.values["need"] != nil {
		err = e.mistake("need", "it must be at least 1")
	}
	return q, err
}

func (e entry) model(defaults proxy.Backend, folder string) (proxy.Backend, error) {
	m := model{backend: defaults}
	if err := e.decode(m.settings(), folder); err != nil {
		return m.backend, err
	}
	if m.KeyEnv != "" {
		m.backend.Key = strings.TrimSpace(os.Getenv(m.KeyEnv))
		if m.backend.Key == "" {
			return m.backend, e.mistake("api_key_env",
				"the variable that it names is not set; give a variable's name without $, or else the key itself as api_key")
		}
	}
	tlsConfig, err := endpoint.TLS(m.trust.CACert, m.trust.Insecure)
	if err != nil {
		return m.backend, e.mistake("cacert", err.Error())
	}
	if tlsConfig != nil {
		m.backend.TLS = tlsConfig
	}
	return m.backend, nil
}
