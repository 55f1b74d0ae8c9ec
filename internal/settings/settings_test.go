package settings_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/settings/settingstest"
	"github.com/toolhoist/toolhoist/proxy"
)

func values(b proxy.Backend) map[string]any {
	byKey := map[string]any{}
	for _, setting := range settings.Of(&b) {
		byKey[setting.Key] = setting.Value()
	}
	return byKey
}

func TestEverySettingHasHelp(t *testing.T) {
	for _, setting := range append(settings.Of(&proxy.Backend{}), settings.Of(&proxy.Quorum{})...) {
		if _, isBool := setting.Value().(bool); setting.Help == "" || isBool != (setting.Placeholder == "") {
			t.Errorf("%s needs help, and a placeholder unless it is a bool", setting.Field)
		}
	}
}

func TestAZeroChoiceOrDurationIsItsDefault(t *testing.T) {
	got := values(proxy.Backend{Thinking: "off"})
	for key, want := range map[string]any{
		"tools": "auto", "thinking": "off", "retry_timeout": "30s", "retries": 0, "first_token_timeout": nil,
	} {
		if got[key] != want {
			t.Errorf("%s is %v, want %v", key, got[key], want)
		}
	}
}

func TestATextThatIsOffDiffersFromOneThatIsNotSet(t *testing.T) {
	for backend, want := range map[proxy.Backend]any{
		{}: nil, {NoFallbackText: true}: "", {FallbackText: "Eh?"}: "Eh?", {FallbackText: "Eh?", NoFallbackText: true}: "Eh?",
	} {
		if got := values(backend)["fallback_text"]; got != want {
			t.Errorf("%+v gives %#v, want %#v", backend, got, want)
		}
	}
}

func TestDefaultsAreToldFromChanges(t *testing.T) {
	changed := settings.OfBench(new(settingstest.Changed()))
	for i, setting := range settings.OfBench(new(settingstest.Defaults())) {
		if !setting.IsDefault() || changed[i].IsDefault() {
			t.Errorf("%s is %v by default, and changed %v", setting.Key, setting.Value(), changed[i].Value())
		}
	}
}

func TestRedactKeepsWhatCannotBeAKey(t *testing.T) {
	for typed, isKept := range map[string]bool{
		"always": true, "400": true, "1.5 s": true, "localhost:8080": true, "http://[::1]:80": true, "ca-2025.pem": true,
		`C:\My files\models.yaml`: true, "/etc/toolhoist/models": true, "settingstest": true, ".": true,
		"https://app.example.com/ui": true, "https://host/sk-1": false,
		"sk-secret": false, "hunter2": false, "SECRET": false, "correcthorsebattery": false, "12345678901234": false,
		"me:pw@host:80": false, "host/a.b?key=x.y": false, "a \"b\"\nc": false,
	} {
		said := fmt.Sprintf("not %q, nor %s", typed, typed)
		want := `not "[hidden]", nor [hidden]`
		if isKept {
			want = said
		}
		if got := settings.Redact(errors.New(said), typed).Error(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
