//go:build slim

package cli

import (
	"strings"
	"testing"
)

func TestAbsentCommandsSayHowToGetThem(t *testing.T) {
	for _, typed := range []string{"tools x", "bench", "bench --demo --json", "diagnose localhost:8080 -k", "diagnose -d @-"} {
		args := strings.Fields(typed)
		out, errs, code := runWithInput("", args...)
		explains := strings.Contains(errs, "leaves out "+args[0]) && strings.Contains(errs, "without -tags slim")
		if code != exitCannotRun || out != "" || !explains {
			t.Errorf("%s exits with %d and says:\n%s%s", typed, code, out, errs)
		}
	}
	for typed, want := range map[string]string{"--help": "slim build", "bench --help": "go install", "--version": "(slim)"} {
		out, _, code := runWithInput("", strings.Fields(typed)...)
		if code != 0 || !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
			t.Errorf("%s exits with %d and lacks %q:\n%s", typed, code, want, out)
		}
	}
}
