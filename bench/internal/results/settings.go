package results

import (
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/proxy"
)

// Settings are those of the requests and of the proxy. In JSON both stand in one object, the proxy's under their keys of
// the config file. A key that is missing, as in results from before it existed, reads as the field's zero.
type Settings struct {
	Temperature float64 `json:"temperature"`
	MaxTokens   int     `json:"max_tokens"`
	Seed        int64   `json:"seed"`
	Repeats     int     `json:"repeats"`
	// Proxy is stored only as far as settings.OfBench goes, and so never with an address or a key.
	Proxy proxy.Backend `json:"-"`
}

// requestSettings is Settings without its methods.
type requestSettings Settings

// MarshalJSON leaves out a text that is not set, so that an empty fallback_text means that it was turned off.
func (s Settings) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal(requestSettings(s))
	for _, setting := range settings.OfBench(&s.Proxy) {
		if value := setting.Value(); err == nil && value != nil {
			text, err = sjson.SetBytes(text, setting.Key, value)
		}
	}
	return text, err
}

// UnmarshalJSON is the reverse of MarshalJSON.
func (s *Settings) UnmarshalJSON(text []byte) error {
	for _, setting := range settings.OfBench(&s.Proxy) {
		value := gjson.GetBytes(text, setting.Key)
		if value.Type == gjson.Null {
			continue
		}
		if err := setting.Set(value.String()); err != nil {
			return fmt.Errorf("the setting %s: %w", setting.Key, err)
		}
	}
	return json.Unmarshal(text, (*requestSettings)(s))
}
