package settings_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/settings/settingstest"
	"github.com/toolhoist/toolhoist/proxy"
)

func TestProxyBackendHasEverySetting(t *testing.T) {
	settingstest.RequireFields(t, proxy.Backend{})
	backend := proxy.Backend{URL: "localhost:8080"}
	settingstest.Changed().CopyTo(&backend)
	if diff := cmp.Diff(settingstest.Changed(), settings.From(backend)); diff != "" || backend.URL != "localhost:8080" {
		t.Errorf("the URL is %q, and the settings (-want +got):\n%s", backend.URL, diff)
	}
}

func TestEverySettingHasOneNameAndHelp(t *testing.T) {
	for field := range reflect.TypeFor[settings.Proxy]().Fields() {
		inJSON, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if inJSON == "" || inJSON != field.Tag.Get("yaml") || field.Tag.Get("help") == "" {
			t.Errorf("%s needs help, and the same name in YAML and JSON: %s", field.Name, field.Tag)
		}
	}
}

func TestZeroWordsAndDurationsAreTheirDefaults(t *testing.T) {
	got := settings.Proxy{Thinking: "off"}.Effective()
	if got.Tools != "auto" || got.Thinking != "off" || time.Duration(got.RetryTimeout) != 30*time.Second || got.Retries != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestListTellsDefaultsFromChanges(t *testing.T) {
	changed := settingstest.Changed().List()
	for i, setting := range settings.Defaults().List() {
		if !setting.IsDefault || changed[i].IsDefault {
			t.Errorf("by default %+v, and changed %+v", setting, changed[i])
		}
	}
}

func TestJSONKeepsEverySetting(t *testing.T) {
	text, err := json.Marshal(settingstest.Changed())
	if err != nil {
		t.Fatal(err)
	}
	var got settings.Proxy
	if err := json.Unmarshal(text, &got); err != nil || got != settingstest.Changed() {
		t.Errorf("%s is read as %+v, %v", text, got, err)
	}
}
