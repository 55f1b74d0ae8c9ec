package backend

import (
	"testing"

	"github.com/toolhoist/toolhoist/internal/chat"
)

func TestErrorClasses(t *testing.T) {
	for _, c := range []struct {
		status       int
		message      string
		parser, form bool
	}{
		{500, "Failed to parse input at pos 22", true, false},
		{500, "error parsing tool call: invalid character 'x'", true, false},
		{500, "Failed to parse tool call arguments as JSON", true, true},
		{500, "Jinja Exception: roles must alternate", false, true},
		{500, "out of memory", false, false},
		{400, "failed to parse JSON", false, true},
		{400, "the request exceeds the context size", false, false},
	} {
		err := chat.BackendError(c.status, []byte(`{"error":`+chat.Quote(c.message)+`}`))
		if parser, form := ParserFailed(err), ObjectsToForm(err); parser != c.parser || form != c.form {
			t.Errorf("%d %s: the parser failed: %t; it objects to the form: %t", c.status, c.message, parser, form)
		}
	}
}
