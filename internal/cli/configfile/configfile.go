// Package configfile reads the file of serve --config.
package configfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/userfile"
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
	Timeout      duration `yaml:"timeout"`
	FallbackText string   `yaml:"fallback_text"`

	Backend      string   `yaml:"backend"`
	Model        string   `yaml:"model"`
	APIKey       string   `yaml:"api_key"`
	APIKeyEnv    string   `yaml:"api_key_env"`
	CACert       string   `yaml:"cacert"`
	Insecure     bool     `yaml:"insecure"`
	Tools        word     `yaml:"tools"`
	Thinking     word     `yaml:"thinking"`
	ThinkOpen    bool     `yaml:"think_open"`
	Strict       bool     `yaml:"strict"`
	Retries      int      `yaml:"retries"`
	RetryTimeout duration `yaml:"retry_timeout"`

	Quorum   []string `yaml:"quorum"`
	Need     int      `yaml:"need"`
	Match    word     `yaml:"match"`
	Fallback string   `yaml:"fallback"`
	Hedge    bool     `yaml:"hedge"`
}

var (
	quorumKeys = []string{"quorum", "need", "match", "fallback", "hedge"}
	sharedKeys = []string{"timeout", "fallback_text"}
)

// word is one of a few choices, in any letter case. It takes YAML's off for the word, not for a boolean.
type word string

func (w *word) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return errors.New("a single word is needed here")
	}
	*w = word(strings.ToLower(strings.TrimSpace(node.Value)))
	return nil
}

type duration time.Duration

func (d *duration) UnmarshalYAML(node *yaml.Node) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(node.Value, " ", "")))
	if err != nil {
		return fmt.Errorf("%q is not a duration: give its unit, as in 400ms or 2s", node.Value)
	}
	*d = duration(parsed)
	return nil
}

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
	top, err := userfile.ParseYAML(text)
	if err != nil {
		return err
	}
	var f file
	if err := userfile.Decode(top, &f); err != nil {
		return err
	}
	if v := f.Version.Value; v != "" && v != fmt.Sprint(Version) {
		return userfile.Errorf(&f.Version, "version %s is not known; this toolhoist reads version %d", v, Version)
	}
	if f.Models.Kind != yaml.MappingNode || len(f.Models.Content) == 0 {
		return userfile.Errorf(top, `"models" must map at least one name to its settings`)
	}
	for pair := range slices.Chunk(f.Models.Content, 2) {
		name := pair[0].Value
		if l.nodes[name] != nil {
			return userfile.Errorf(pair[0], "the model %q is defined twice", name)
		}
		if l.nodes[name] = pair[1]; pair[1].Kind != yaml.MappingNode && pair[1].Kind != yaml.AliasNode {
			return userfile.Errorf(pair[0], `the model %q needs settings, such as {backend: "http://127.0.0.1:8080"}`, name)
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
	node := l.nodes[mistake.Model]
	if key := keyIn(node, mistake.Setting); key != nil {
		node = key
	}
	return userfile.Errorf(node, "%w", err)
}

func keyIn(mapping *yaml.Node, name string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == name {
			return pair[0]
		}
	}
	return nil
}

func (l *loader) add(name string, node *yaml.Node) error {
	d := l.defaults
	e := entry{
		FallbackText: d.FallbackText, Tools: word(d.Tools), Thinking: word(d.Thinking), ThinkOpen: d.ThinkOpen,
		Strict: d.Strict, Retries: d.Retries, RetryTimeout: duration(d.RetryTimeout),
	}
	if err := userfile.Decode(node, &e); err != nil {
		return err
	}
	isQuorum := e.Quorum != nil || keyIn(node, "quorum") != nil
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		if key != "<<" && !slices.Contains(sharedKeys, key) && slices.Contains(quorumKeys, key) != isQuorum {
			problem := map[bool]string{true: "a quorum has no such setting; give it to the members", false: `it needs a "quorum"`}
			return &proxy.ConfigError{Model: name, Setting: key, Problem: problem[isQuorum]}
		}
	}
	if !isQuorum {
		return l.addModel(name, &e)
	}
	if e.Need == 0 && keyIn(node, "need") != nil {
		return &proxy.ConfigError{Model: name, Setting: "need", Problem: "it must be at least 1"}
	}
	l.config.Quorums[name] = proxy.Quorum{
		Members: e.Quorum, Need: e.Need, Match: string(e.Match), Timeout: time.Duration(e.Timeout),
		Fallback: e.Fallback, Hedge: e.Hedge, FallbackText: e.FallbackText,
	}
	return nil
}

func (l *loader) addModel(name string, e *entry) error {
	b := proxy.Backend{
		URL: e.Backend, Model: e.Model, Key: e.APIKey, TLS: l.defaults.TLS, Timeout: l.defaults.Timeout,
		Tools: string(e.Tools), Thinking: string(e.Thinking), ThinkOpen: e.ThinkOpen, Strict: e.Strict,
		Retries: e.Retries, RetryTimeout: time.Duration(e.RetryTimeout), FallbackText: e.FallbackText,
	}
	if e.Timeout != 0 {
		b.Timeout = time.Duration(e.Timeout)
	}
	if e.APIKeyEnv != "" {
		if b.Key = strings.TrimSpace(os.Getenv(e.APIKeyEnv)); b.Key == "" {
			return &proxy.ConfigError{Model: name, Setting: "api_key_env", Problem: "the variable " + e.APIKeyEnv + " is not set"}
		}
	}
	if e.CACert != "" && !filepath.IsAbs(e.CACert) {
		e.CACert = filepath.Join(l.folder, e.CACert)
	}
	settings, err := endpoint.TLS(e.CACert, e.Insecure)
	if err != nil {
		return &proxy.ConfigError{Model: name, Setting: "cacert", Problem: err.Error()}
	}
	if settings != nil {
		b.TLS = settings
	}
	l.config.Models[name] = b
	return nil
}
