// Package configfile reads the file of serve --config.
package configfile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/examples"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/userfile"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
	"github.com/toolhoist/toolhoist/proxy"
)

// Version is that of the format. A file without one is read as this.
const Version = 1

type file struct {
	Version yaml.Node `yaml:"version"`
	Models  yaml.Node `yaml:"models"`
}

// entry is a model or a quorum. It is decoded over the defaults, so a key that is absent leaves them alone.
type entry struct {
	settings.Proxy `yaml:",inline"`
	Timeout        settings.Duration `yaml:"timeout"`
	Fallback       string            `yaml:"fallback"`

	Backend   string `yaml:"backend"`
	Model     string `yaml:"model"`
	APIKey    string `yaml:"api_key"`
	APIKeyEnv string `yaml:"api_key_env"`
	CACert    string `yaml:"cacert"`
	Insecure  bool   `yaml:"insecure"`
	Warm      string `yaml:"warm"`

	FirstTokenTimeout settings.Duration `yaml:"first_token_timeout"`

	Quorum []string      `yaml:"quorum"`
	Need   int           `yaml:"need"`
	Match  settings.Word `yaml:"match"`
	Hedge  bool          `yaml:"hedge"`
}

var (
	quorumKeys = []string{"quorum", "need", "match", "hedge"}
	sharedKeys = []string{"timeout", "fallback", "fallback_text"}
)

// Load fills config's Models and Quorums from a file, and checks them. config.Backend holds the defaults for every model.
func Load(path string, config *proxy.Config) error {
	text, err := userfile.Read(path)
	if err != nil {
		return fmt.Errorf("cannot read the configuration: %w", err)
	}
	l := loader{folder: filepath.Dir(path), defaults: config.Backend, config: config, nodes: map[string]*yaml.Node{}}
	config.Backend, config.Models, config.Quorums = proxy.Backend{}, map[string]proxy.Backend{}, map[string]proxy.Quorum{}
	if err := l.load(text); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

type loader struct {
	folder   string
	defaults proxy.Backend
	config   *proxy.Config
	nodes    map[string]*yaml.Node // by model
}

func (l *loader) load(text []byte) error {
	top, err := yamlfile.Parse(text)
	if err != nil {
		return err
	}
	var f file
	if err := yamlfile.Decode(top, &f); err != nil {
		return err
	}
	v := f.Version.Value
	if v != "" && v != fmt.Sprint(Version) {
		return yamlfile.Errorf(&f.Version, "version %s is not known; this toolhoist reads version %d", v, Version)
	}
	if f.Models.Kind != yaml.MappingNode || len(f.Models.Content) == 0 {
		return yamlfile.Errorf(top, `"models" must map at least one name to its settings`)
	}
	for pair := range slices.Chunk(f.Models.Content, 2) {
		name := pair[0].Value
		if l.nodes[name] != nil {
			return yamlfile.Errorf(pair[0], "the model %q is defined twice", name)
		}
		l.nodes[name] = pair[1]
		if pair[1].Kind != yaml.MappingNode && pair[1].Kind != yaml.AliasNode {
			return yamlfile.Errorf(pair[0], `the model %q needs settings, such as {backend: "http://127.0.0.1:8080"}`, name)
		}
		if err := l.add(name, pair[1]); err != nil {
			return l.located(err)
		}
	}
	_, err = proxy.New(*l.config)
	return l.located(err)
}

// located adds the line to an error about one setting.
func (l *loader) located(err error) error {
	mistake, ok := errors.AsType[*proxy.ConfigError](err)
	if !ok {
		return err
	}
	return yamlfile.KeyErrorf(l.nodes[mistake.Model], mistake.Setting, "%w", err)
}

func hasKey(mapping *yaml.Node, name string) bool {
	key, _ := yamlfile.Lookup(mapping, name)
	return key != nil
}

// checkKeys refuses a model's key in a quorum, and a quorum's key in a model.
func checkKeys(name string, node *yaml.Node, isQuorum bool) error {
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		ofQuorums := slices.Contains(quorumKeys, key)
		switch {
		case key == "<<" || slices.Contains(sharedKeys, key):
		case isQuorum && !ofQuorums:
			return &proxy.ConfigError{Model: name, Setting: key, Problem: "a quorum has no such setting; give it to the members"}
		case !isQuorum && ofQuorums:
			return &proxy.ConfigError{Model: name, Setting: key, Problem: `it needs a "quorum"`}
		}
	}
	return nil
}

func (l *loader) add(name string, node *yaml.Node) error {
	e := entry{Proxy: settings.From(l.defaults)}
	if err := yamlfile.Decode(node, &e); err != nil {
		return err
	}
	isQuorum := e.Quorum != nil || hasKey(node, "quorum")
	if err := checkKeys(name, node, isQuorum); err != nil {
		return err
	}
	if !isQuorum {
		return l.addModel(name, &e)
	}
	if e.Need == 0 && hasKey(node, "need") {
		return &proxy.ConfigError{Model: name, Setting: "need", Problem: "it must be at least 1"}
	}
	l.config.Quorums[name] = proxy.Quorum{
		Members: e.Quorum, Need: e.Need, Match: string(e.Match), Timeout: time.Duration(e.Timeout),
		Fallback: e.Fallback, Hedge: e.Hedge, FallbackText: e.FallbackText,
	}
	return nil
}

func (l *loader) addModel(name string, e *entry) error {
	b := proxy.Backend{URL: e.Backend, Model: e.Model, Key: e.APIKey, TLS: l.defaults.TLS, Timeout: l.defaults.Timeout}
	e.CopyTo(&b)
	b.Fallback, b.FirstTokenTimeout = e.Fallback, time.Duration(e.FirstTokenTimeout)
	if e.Timeout != 0 {
		b.Timeout = time.Duration(e.Timeout)
	}
	if e.APIKeyEnv != "" {
		b.Key = strings.TrimSpace(os.Getenv(e.APIKeyEnv))
		if b.Key == "" {
			return &proxy.ConfigError{Model: name, Setting: "api_key_env", Problem: "the variable " + e.APIKeyEnv + " is not set"}
		}
	}
	b.Warm = cmp.Or(l.beside(e.Warm), l.defaults.Warm)
	if b.Examples != l.defaults.Examples && !strings.EqualFold(b.Examples, examples.Auto) {
		b.Examples = l.beside(b.Examples)
	}
	tlsConfig, err := endpoint.TLS(l.beside(e.CACert), e.Insecure)
	if err != nil {
		return &proxy.ConfigError{Model: name, Setting: "cacert", Problem: err.Error()}
	}
	if tlsConfig != nil {
		b.TLS = tlsConfig
	}
	l.config.Models[name] = b
	return nil
}

// beside reads a relative path from the config file's folder.
func (l *loader) beside(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(l.folder, path)
}
