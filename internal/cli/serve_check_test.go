package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func saying(t *testing.T, content string) string {
	t.Helper()
	base, stop, err := fake.Start(fake.Backend{Respond: func(gjson.Result) fake.Reply { return fake.Reply{Content: content} }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return base
}

func TestServeCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"good.yaml":  "models: {a: {backend: x, fallback: b}, b: {backend: y}}",
		"cycle.yaml": "models: {a: {backend: x, fallback: b}, b: {backend: y, fallback: a}}",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for flags, want := range map[string]string{
		"--config good.yaml --record new.jsonl": "good.yaml is valid (models: 2, quorums: 0)",
		"--backend x":                           "settings are valid",
		"--config cycle.yaml":                   "a cycle: a -> b -> a",
		"--backend x --listen nowhere":          "cannot listen",
		"--backend x --listen 99999":            "cannot listen",
		"--backend x --record none/new.jsonl":   "cannot open the file of --record",
		"--backend x --tls-cert none.pem":       "needs a matching",
		"--backend x --api-key=":                "--api-key is empty",
	} {
		out, said, code := runWithInput("", append([]string{"serve", "--check"}, strings.Fields(flags)...)...)
		if !strings.Contains(out+said, want) || (code == 0) != strings.Contains(want, "valid") {
			t.Errorf("%s exits with %d and says %q, want %q", flags, code, out+said, want)
		}
	}
	if created, _ := filepath.Glob("*.jsonl"); created != nil {
		t.Errorf("--check created %s", created)
	}
}

func TestServeWarnsOfABlankKeyVariable(t *testing.T) {
	for key, warns := range map[string]bool{"": true, " ": true, "k": false} {
		t.Setenv("TOOLHOIST_API_KEY", key)
		_, stop := serving(t, "--backend", saying(t, ""))
		if log, _ := stop(); strings.Contains(log, "set but blank") != warns {
			t.Errorf("with the key %q the log is: %s", key, log)
		}
	}
}

func TestParseSkipsATornExchange(t *testing.T) {
	const whole = `{"version":1,"id":"recorded-1","tools":[],"reply":"Hello."}` + "\n"
	out, said, code := runWithInput(whole[:40]+"\n"+whole, "parse")
	if code != 0 || !strings.Contains(out, "Hello.") || !strings.Contains(said, "line 1 that was cut short") {
		t.Errorf("parse exits with %d, prints %q and says %q", code, out, said)
	}
}

func TestRequireKeyRefusesOnlyAnOpenPortBeyondLoopback(t *testing.T) {
	for _, c := range []struct {
		listen, key, required string
		refused               bool
	}{
		{"0.0.0.0:8484", "", "true", true},
		{":8484", " ", "true", true},
		{"[::]:8484", "", "1", true},
		{"0.0.0.0:8484", "k", "true", false},
		{"0.0.0.0:8484", "", "false", false},
		{"8484", "", "true", false},
		{"[::1]:8484", "", "true", false},
	} {
		t.Setenv("TOOLHOIST_API_KEY", c.key)
		t.Setenv("TOOLHOIST_REQUIRE_KEY", c.required)
		_, errs, code := runWithInput("", "serve", "--check", "--demo", "--listen", c.listen)
		if refused := strings.Contains(errs, c.listen+" can be reached"); refused != c.refused || (code == 0) == c.refused {
			t.Errorf("%+v exits with %d and says: %s", c, code, errs)
		}
	}
}
