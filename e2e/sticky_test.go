//go:build e2e

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

func respondOverHTTP(t *testing.T, url string, header http.Header, members string) gjson.Result {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("{"+members+"}"))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s, %v: %s", response.Status, err, body)
	}
	return gjson.ParseBytes(body)
}

func respondOverSocket(t *testing.T, url string, header http.Header, members string) gjson.Result {
	t.Helper()
	options := &websocket.DialOptions{HTTPHeader: header}
	conn, _, err := websocket.Dial(t.Context(), url, options) //nolint:bodyclose // conn owns it
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.CloseNow() }()
	err = conn.Write(t.Context(), websocket.MessageText, []byte(`{"type":"response.create",`+members+"}"))
	for err == nil {
		var data []byte
		_, data, err = conn.Read(t.Context())
		switch event := gjson.ParseBytes(data); event.Get("type").Str {
		case "response.completed":
			return event.Get("response")
		case "error", "response.failed":
			t.Fatalf("%s", data)
		}
	}
	t.Fatal(err)
	return gjson.Result{}
}

func TestNginxKeepsAStoredConversationWithItsReplica(t *testing.T) {
	a, b := newReplica(t), newReplica(t)
	url := startNginx(t, a, b).URL + "/v1/responses"
	for caller := range 24 {
		header := http.Header{}
		if caller > 0 {
			header.Set("Authorization", fmt.Sprint("Bearer key-", caller))
		}
		previous := "null"
		for _, respond := range []func(*testing.T, string, http.Header, string) gjson.Result{
			respondOverHTTP, respondOverSocket, respondOverHTTP,
		} {
			previous = respond(t, url, header, `"input":"Hello.","previous_response_id":`+previous).Get("id").Raw
		}
	}
	if a.served.Load() == 0 || b.served.Load() == 0 {
		t.Errorf("the replicas served %d and %d requests", a.served.Load(), b.served.Load())
	}
}
