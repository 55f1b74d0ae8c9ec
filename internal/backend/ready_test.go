package backend

import (
	"context"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOnlyLoadedModelsAreReady(t *testing.T) {
	const routed = `{"data":[{"id":"a","status":{"value":"unloaded"}},{"id":"b","status":{"value":"loaded"}},` +
		`{"id":"c","status":{"value":"sleeping"}}]}`
	for name, c := range map[string]struct {
		props, models string
		want          []string
		all           bool
	}{
		"one model": {`{"is_sleeping":false}`, `{"data":[{"id":"a"}]}`, []string{"a"}, true},
		"asleep":    {`{"is_sleeping":true}`, `{"data":[{"id":"a"}]}`, nil, false},
		"a router":  {`{"role":"router"}`, routed, []string{"b"}, false},
	} {
		server := Server{Fetch: func(_ context.Context, path string, _ []byte) (int, []byte, error) {
			return http.StatusOK, []byte(map[string]string{"/props": c.props, "/models": c.models}[path]), nil
		}}
		got, all := server.Ready(t.Context(), LlamaCpp)
		if diff := cmp.Diff(c.want, got); diff != "" || all != c.all {
			t.Errorf("%s: all is %t, and (-want +got):\n%s", name, all, diff)
		}
	}
}
