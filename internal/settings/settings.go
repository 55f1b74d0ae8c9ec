// Package settings lists, once, the settings that say how the proxy treats a model's requests and replies.
//
// To add one, add a field to Proxy, and a documented field of the same name to proxy.Backend and to bench.Options. It is
// then a flag of serve and bench, a variable, a key of the config file, and a condition that bench stores, reports, holds
// a resumed run to, and writes into a quorum's config. Give it omitzero: results that were stored without it read as zero.
package settings

import (
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Proxy is embedded wherever the settings are read or written. A field's name gives its flag: ThinkOpen is --think-open.
type Proxy struct {
	Tools        Word     `yaml:"tools" json:"tools" enum:"auto,native,prompt" default:"auto" placeholder:"MODE" help:"auto: adapt requests where the backend needs it; native: never; prompt: always put the tools in the prompt."`
	Thinking     Word     `yaml:"thinking" json:"thinking" enum:"auto,off" default:"auto" placeholder:"MODE" help:"auto, or off to switch reasoning off unless a request has its own switch."`
	ThinkOpen    bool     `yaml:"think_open" json:"think_open" help:"The chat template opens a think block. Usually found out without this."`
	Strict       bool     `yaml:"strict" json:"strict" help:"Deliver only marked calls, outside reasoning, that fit an offered tool's schema."`
	Retries      int      `yaml:"retries" json:"retries" default:"1" placeholder:"N" help:"How often to ask again for a broken or empty reply (default: ${default})."`
	RetryTimeout Duration `yaml:"retry_timeout" json:"retry_timeout,omitzero" default:"30s" placeholder:"TIME" help:"How long the retries of one request may take (default: ${default})."`
	FallbackText string   `yaml:"fallback_text" json:"fallback_text,omitzero" placeholder:"TEXT" help:"What to say when a reply has neither text nor a call, or its call was dropped."`
	Translate    Word     `yaml:"translate" json:"translate,omitzero" enum:"auto,always,never" default:"auto" placeholder:"MODE" help:"Whether Responses, Messages and /api/chat are parsed. auto: unless they are a provider's own routes; always; never."`

	MinConfidence float64 `yaml:"min_confidence" json:"min_confidence,omitzero" placeholder:"P" help:"Withhold a call whose probability, from the backend's logprobs, is under P, such as 0.7."`
	FollowUp      Names   `yaml:"follow_up" json:"follow_up,omitzero" placeholder:"all|TOOL,..." help:"After a reply that is only prose, force a call of one of these tools, and deliver it if it reaches --min-confidence."`
	Examples      string  `yaml:"examples" json:"examples,omitzero" sample:"auto" placeholder:"auto|FILE" help:"Show the model example turns, made from the tools or taken from a suite."`

	Safe    Names `yaml:"safe" json:"safe,omitzero" placeholder:"TOOL,..." help:"Tools that do no harm if run unasked, such as stop. A doubtful call of one is delivered."`
	Guarded Names `yaml:"guarded" json:"guarded,omitzero" placeholder:"TOOL,..." help:"Tools that must not run by mistake. They are treated as under --strict, and never come from a follow-up."`
}

// Defaults returns the settings of a command that was given no flags.
func Defaults() Proxy {
	var p Proxy
	for field, value := range reflect.ValueOf(&p).Elem().Fields() {
		if text, ok := field.Tag.Lookup("default"); ok {
			node := yaml.Node{Kind: yaml.ScalarNode, Value: text}
			if err := node.Decode(value.Addr().Interface()); err != nil {
				panic(fmt.Sprintf("the default of the setting %s: %v", field.Name, err))
			}
		}
	}
	return p
}

// Effective spells out what the proxy makes of zero values. An empty Word or Duration stands for its default, as Tools ""
// does for "auto". Any other zero is meant, as Retries 0 is.
func (p Proxy) Effective() Proxy {
	defaults := reflect.ValueOf(Defaults())
	for field, value := range reflect.ValueOf(&p).Elem().Fields() {
		zeroMeansDefault := field.Type == reflect.TypeFor[Word]() || field.Type == reflect.TypeFor[Duration]()
		if zeroMeansDefault && value.IsZero() {
			value.Set(defaults.FieldByIndex(field.Index))
		}
	}
	return p
}

// From reads the settings from the fields of the same names in flat, a proxy.Backend or a bench.Options. Those cannot
// embed Proxy, since other programs write them as keyed literals.
func From(flat any) Proxy {
	var p Proxy
	copyByName(reflect.ValueOf(&p).Elem(), reflect.ValueOf(flat))
	return p
}

// CopyTo is the reverse of From. flat is a pointer, and its other fields stay as they are.
func (p Proxy) CopyTo(flat any) { copyByName(reflect.ValueOf(flat).Elem(), reflect.ValueOf(p)) }

func copyByName(to, from reflect.Value) {
	for field := range reflect.TypeFor[Proxy]().Fields() {
		target := to.FieldByName(field.Name)
		target.Set(from.FieldByName(field.Name).Convert(target.Type()))
	}
}

// Setting is one setting with its value.
type Setting struct {
	Key       string // in the config file, such as think_open
	Value     any
	IsDefault bool
}

// Flag is the setting's flag, such as --think-open.
func (s Setting) Flag() string { return "--" + strings.ReplaceAll(s.Key, "_", "-") }

// List returns every setting with its effective value, in the order of Proxy's fields.
func (p Proxy) List() []Setting {
	defaults := reflect.ValueOf(Defaults())
	var list []Setting
	for field, value := range reflect.ValueOf(p.Effective()).Fields() {
		isDefault := value.Equal(defaults.FieldByIndex(field.Index))
		list = append(list, Setting{Key: field.Tag.Get("yaml"), Value: value.Interface(), IsDefault: isDefault})
	}
	return list
}
