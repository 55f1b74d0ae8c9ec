package upstream

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/internal/secret"
)

// pieces is a reader that returns its text in reads of random sizes.
type pieces struct {
	io.Reader
	random *rand.Rand
}

func (r pieces) Read(p []byte) (int, error) {
	return r.Reader.Read(p[:min(len(p), 1+r.random.IntN(1<<r.random.IntN(12)))])
}

func TestRedactionDoesNotDependOnReads(t *testing.T) {
	const key = "sk-0123456789abcdefghijklmn"
	set := secret.New(key)
	for _, c := range []struct{ kept, failed string }{
		{`data: {"content":"` + key + `","error":null}` + "\n\n", ""},
		{"data: {}\r\r", `data: {"type": "error", "message": "` + key + `"}`},
		{"", `{"error":{"input":[` + strings.Repeat(`"`+key+`",`, 3000) + `0]}}`},
		{"", "error: " + strings.Repeat("not "+key+" ", 3000)},
		{strings.Repeat("x", 100_000), ""},
	} {
		want := c.kept + strings.ReplaceAll(c.failed, key, "[hidden]")
		for seed := range uint64(20) {
			source := pieces{strings.NewReader(c.kept + c.failed), rand.New(rand.NewPCG(seed, 0))}
			got, err := io.ReadAll(&redactor{source: source, secret: &set})
			if err != nil || string(got) != want {
				t.Fatalf("seed %d: got %.80q of %d bytes and %v, want %.80q of %d", seed, got, len(got), err, want, len(want))
			}
		}
	}
}
