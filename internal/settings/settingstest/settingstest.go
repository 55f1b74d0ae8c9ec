// Package settingstest lets tests cover every setting, including those that are added later.
package settingstest

import (
	"fmt"
	"strings"
	"time"

	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/proxy"
)

// Defaults returns the settings that bench has when it is given no flags.
func Defaults() proxy.Backend {
	return build(func(s settings.Setting) string { return s.Default })
}

// Changed returns valid settings in which none of bench's is zero or its default.
func Changed() proxy.Backend {
	return build(func(s settings.Setting) string {
		_, notDuration := time.ParseDuration(s.Default)
		word, _, hasWord := strings.Cut(s.Placeholder, "|")
		switch value := s.Value(); {
		case s.Choices != nil:
			return s.Choices[len(s.Choices)-1]
		case hasWord: // as in auto|FILE
			return word
		case notDuration == nil:
			return "61s"
		case value == false:
			return "true"
		case value == 0:
			return "3"
		case value == 0.0:
			return "0.25"
		}
		return "other_" + s.Key
	})
}

func build(text func(settings.Setting) string) (b proxy.Backend) {
	for _, s := range settings.OfBench(&b) {
		if text(s) == "" {
			continue
		}
		if err := s.Set(text(s)); err != nil {
			panic(fmt.Sprint(s.Key, ": ", err))
		}
	}
	return b
}
