// Package configfile reads the file of serve --config. The file holds keys, so no error repeats what may be one.
package configfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/userfile"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
	"github.com/toolhoist/toolhoist/proxy"
)

// Version is that of the format. A file without one is read as this.
const Version = 1

// Load fills config's Models, Quorums and Keys from a file, and checks them. config.Backend holds the defaults for every model.
func Load(path string, config *proxy.Config) error {
	text, err := userfile.Read(path)
	if err != nil {
		return fmt.Errorf("cannot read the configuration: %w", err)
	}
	l := loader{folder: filepath.Dir(path), defaults: config.Backend, config: config}
	l.entries, l.keys = map[string]entry{}, map[string]entry{}
	l.defaults.URL, l.defaults.Key = "", "" // so that one key never goes to several hosts
	config.Backend, config.Models, config.Quorums = proxy.Backend{}, map[string]proxy.Backend{}, map[string]proxy.Quorum{}
	if err := l.locate(l.load(text)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// loader reads one file into config.
type loader struct {
	folder   string // the file's, from which its paths count
	defaults proxy.Backend
	config   *proxy.Config
	entries  map[string]entry // those read so far, by name
	keys     map[string]entry // likewise
}

func (l *loader) load(text []byte) error {
	top, err := yamlfile.Parse(text)
	if err != nil {
		return err
	}
	values, err := yamlfile.Values(top, "models", "keys", "version")
	if err != nil {
		return err
	}
	if err := checkVersion(values["version"]); err != nil {
		return err
	}
	models := values["models"]
	if models == nil || models.Kind != yaml.MappingNode || len(models.Content) == 0 {
		return yamlfile.Errorf(top, `"models" must map at least one name to its settings`)
	}
	for pair := range slices.Chunk(models.Content, 2) {
		if err := l.add(pair[0], pair[1]); err != nil {
			return err
		}
	}
	if key, _ := yamlfile.Lookup(top, "keys"); key != nil || values["keys"] != nil {
		if err := l.addKeys(values["keys"]); err != nil {
			return err
		}
	}
	trial := *l.config
	trial.Store = "" // which only the proxy that serves may open
	_, err = proxy.New(trial)
	return err
}

func checkVersion(node *yaml.Node) error {
	if node == nil || node.Value == "" || node.Value == fmt.Sprint(Version) {
		return nil
	}
	err := yamlfile.Errorf(node, "version %s is not known; this toolhoist reads version %d", node.Value, Version)
	return settings.Redact(err, node.Value)
}

func (l *loader) add(key, node *yaml.Node) error {
	name := key.Value
	if _, isDefined := l.entries[name]; isDefined {
		return yamlfile.Errorf(key, "the model %q is defined twice", name)
	}
	if yamlfile.Resolve(node).Kind != yaml.MappingNode {
		// A slip such as {backend: x}, api_key:sk-1 makes a name of what was meant as a setting.
		err := yamlfile.Errorf(key, `the model %q needs settings, such as {backend: "http://127.0.0.1:8080"}`, name)
		return settings.Redact(err, name)
	}
	e, err := readEntry(name, node)
	l.entries[name] = e
	switch {
	case err != nil:
	case e.isQuorum():
		l.config.Quorums[name], err = e.quorum(l.defaults)
	default:
		l.config.Models[name], err = e.model(l.defaults, l.folder)
	}
	return err
}

// locate gives an error about one setting its line. It also hides the setting's value if that may be a key: errors from
// further down repeat the file that they could not open, or the name that they could not find.
func (l *loader) locate(err error) error {
	var e entry
	var setting string
	if mistake, ok := errors.AsType[*proxy.ConfigError](err); ok {
		e, setting = l.entries[mistake.Model], mistake.Setting
	} else if mistake, ok := errors.AsType[*proxy.KeyError](err); ok {
		e, setting = l.keys[mistake.Name], mistake.Setting
	} else {
		return err
	}
	isModelName := func(text string) bool { return l.entries[text].node != nil }
	typed := slices.DeleteFunc(e.texts(setting), isModelName)
	return yamlfile.KeyErrorf(e.node, setting, "%w", settings.Redact(err, typed...))
}
