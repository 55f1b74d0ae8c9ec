package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/proxy"
)

func score(value float64) string { return fmt.Sprintf("%.1f", value) }

func signed(value float64) string {
	text := fmt.Sprintf("%+.1f", value)
	if text[1:] != "0.0" {
		return text
	}
	return "0.0"
}

func percent(value float64) string { return fmt.Sprintf("%.0f%%", value) }

// measured formats a figure that is zero when it is not known.
func measured(format string, value float64) string {
	if value == 0 {
		return unknown
	}
	return fmt.Sprintf(format, value)
}

func optional[T any](value *T, format func(T) string) string {
	if value == nil {
		return unknown
	}
	return format(*value)
}

func difference(d results.Difference) string {
	if d == (results.Difference{WithinNoise: true}) {
		return "none"
	}
	text := fmt.Sprintf("%s (%s to %s)", signed(d.Points), signed(d.Low), signed(d.High))
	if d.WithinNoise {
		text += ", could be zero"
	}
	return text
}

// rawAndProxied shows a figure raw and proxied.
func rawAndProxied(s results.Summary, figure func(results.Side) string) string {
	raw, proxied := figure(s.Raw), figure(s.Proxied)
	if raw == unknown && proxied == unknown {
		return unknown
	}
	return raw + " → " + proxied
}

// words spells a snake_case name for people.
func words[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

func verdict(side results.Side) string { return cmp.Or(words(side.Verdict), unknown) }

func causes(counts map[task.Cause]int) string {
	order := slices.SortedFunc(maps.Keys(counts), func(a, b task.Cause) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	parts := make([]string, len(order))
	for i, cause := range order {
		parts[i] = fmt.Sprintf("%s %d", words(cause), counts[cause])
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func name(run *results.Run) string { return run.Name() + unfinished(run) }

func unfinished(run *results.Run) string {
	if run.Complete {
		return ""
	}
	return " [unfinished]"
}

// escapes finds runs of \u escapes, and passes over an escaped backslash.
var escapes = regexp.MustCompile(`\\\\|(\\u[[:xdigit:]]{4})+`)

// readable shows JSON as the agent would read it, with R&B where a server wrote R\u0026B. What needs its escape keeps it.
func readable(jsonText string) string {
	return escapes.ReplaceAllStringFunc(jsonText, func(escaped string) string {
		plain := gjson.Parse(`"` + escaped + `"`).Str
		needsEscape := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("\"\\\uFFFD", r) }
		if strings.ContainsFunc(plain, needsEscape) {
			return escaped
		}
		return plain
	})
}

func conditions(run *results.Run) string {
	c, s := run.Conditions, run.Conditions.Settings
	text := fmt.Sprintf("Temperature %g, at most %d tokens", s.Temperature, s.MaxTokens)
	if c.Source != "" {
		return fmt.Sprintf("Recorded by %s. %s.", c.Source, text)
	}
	text += fmt.Sprintf(", seed %d, repeats %d. Proxy: %s", s.Seed, s.Repeats, flags(s.Proxy))
	return fmt.Sprintf("Backend: %s at %s. %s. Recorded on %s by toolhoist %s, on %s/%s with %d cores (%s).",
		strings.TrimSpace(c.Backend.Kind+" "+c.Backend.Version), c.Backend.URL, text, c.Started.Format("2006-01-02"),
		c.Toolhoist, c.Host.OS, c.Host.Arch, c.Host.Cores, cmp.Or(c.Host.CPU, "CPU unknown"))
}

// flags writes the proxy's main settings, and any other that is not at its default, as they would be typed.
func flags(p proxy.Backend) string {
	var typed []string
	for _, setting := range settings.OfBench(&p) {
		isMain := slices.Contains([]string{"tools", "thinking", "retries"}, setting.Key)
		if isMain || !setting.IsDefault() {
			typed = append(typed, setting.AsFlag(term.Quote))
		}
	}
	return strings.Join(typed, " ")
}

// replyText is what a client got in a reply, in one piece.
func replyText(reply task.Reply) string {
	parts := []string{reply.Content}
	for _, call := range reply.Calls {
		parts = append(parts, readable(call.String()))
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}
