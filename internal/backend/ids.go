package backend

import (
	"regexp"
	"strings"
)

var kimi = regexp.MustCompile(`(?i)kimi-?k[2-9]`)

// NeedsNumberedIDs reports whether a model, known by its name or by the dialect of its call, reads only ids such as
// functions.get_time:0 back. Kimi's templates write a call's id where its name belongs.
func NeedsNumberedIDs(model, dialect string) bool {
	return strings.HasPrefix(dialect, "kimi") || kimi.MatchString(model)
}
