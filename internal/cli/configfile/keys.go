package configfile

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/userfile"
	"github.com/toolhoist/toolhoist/internal/userfile/yamlfile"
	"github.com/toolhoist/toolhoist/proxy"
)

// client is a proxy.Key with the settings from which its Secret may come.
type client struct {
	key  proxy.Key
	Env  string `key:"key_env" placeholder:"NAME" help:"The environment variable that holds the key."`
	File string `key:"key_file" placeholder:"FILE" help:"The file that holds the key. Unlike a variable, it is read again on reloading."`
}

func (c *client) settings() []settings.Setting {
	return slices.Concat(settings.Of(c), settings.Of(&c.key))
}

// ClientKeys lists the keys of an entry under "keys".
func ClientKeys() []settings.Setting { return new(client).settings() }

// addKeys reads the value of "keys", which is nil if the last entry has been taken out.
func (l *loader) addKeys(list *yaml.Node) error {
	l.config.Keys = map[string]proxy.Key{}
	if list == nil {
		return nil
	}
	if list.Kind != yaml.MappingNode {
		return yamlfile.Errorf(list, `"keys" must map names to their settings, as in rover-1: {key_env: ROVER_1_KEY}`)
	}
	for pair := range slices.Chunk(list.Content, 2) {
		if err := l.addKey(pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) addKey(nameNode, node *yaml.Node) (err error) {
	name := nameNode.Value
	if _, isDefined := l.keys[name]; isDefined {
		return yamlfile.Errorf(nameNode, "the key %q is defined twice", name)
	}
	if yamlfile.Resolve(node).Kind != yaml.MappingNode {
		return settings.Redact(yamlfile.Errorf(nameNode, "the key %q needs settings, such as {key_env: ROVER_1_KEY}", name), name)
	}
	e := entry{name: name, isKey: true, node: node}
	e.values, err = yamlfile.Values(node, keys(ClientKeys())...)
	if err != nil {
		return err
	}
	l.keys[name] = e
	l.config.Keys[name], err = e.clientKey(l.folder)
	return err
}

func (e entry) clientKey(folder string) (proxy.Key, error) {
	var c client
	if err := e.decode(c.settings(), folder); err != nil {
		return c.key, err
	}
	// Taken for "not set", these would allow everything to a key that was meant to get nothing.
	if listed, _ := yamlfile.Lookup(e.node, "models"); listed != nil && c.key.Models == nil {
		c.key.Models = []string{}
	}
	for _, limit := range settings.Of(&c.key) {
		if e.values[limit.Key] != nil && limit.Value() == 0 {
			return c.key, e.mistake(limit.Key, "it must be at least 1; leave it out for no limit")
		}
	}

	sources := slices.DeleteFunc([]string{c.key.Secret, c.Env, c.File}, func(source string) bool { return source == "" })
	switch {
	case len(sources) != 1:
		return c.key, e.mistake("key", "give exactly one of key, key_env and key_file")
	case c.Env != "":
		c.key.Secret = os.Getenv(c.Env)
		if strings.TrimSpace(c.key.Secret) == "" {
			return c.key, e.mistake("key_env", "the variable that it names is not set; give a variable's name without $")
		}
	case c.File != "":
		text, err := userfile.Read(c.File)
		if err != nil {
			return c.key, e.mistake("key_file", fmt.Sprintf("cannot read it: %v", err))
		}
		c.key.Secret = strings.TrimSpace(string(text))
	}
	return c.key, nil
}
