//go:build e2e

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
	"github.com/toolhoist/toolhoist/internal/store/storetest"
)

func respondOverHTTP(t *testing.T, url string, header http.Header, members string) gjson.Result {
	t.Helper()
	return fetch(t, http.MethodPost, url, header, "{"+members+"}")
}

func fetch(t *testing.T, method, url string, header http.Header, sent string) gjson.Result {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(sent))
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

// continueEachWay holds a conversation over HTTP and a socket, and then lists it.
func continueEachWay(t *testing.T, url string, header http.Header) {
	t.Helper()
	previous := gjson.Parse("null")
	for _, respond := range []func(*testing.T, string, http.Header, string) gjson.Result{
		respondOverHTTP, respondOverSocket, respondOverHTTP,
	} {
		previous = respond(t, url, header, `"model":"voice","input":"Hello.","previous_response_id":`+previous.Raw).Get("id")
	}
	if listed := fetch(
		t,
		http.MethodGet,
		url+"/"+previous.Str+"/input_items",
		header,
		"",
	); listed.Get(`data.#(role=="user")#|#`).
		Int() !=
		3 {
		t.Errorf("the conversation is %s", listed)
	}
}

func TestNginxKeepsAStoredConversationWithItsReplica(t *testing.T) {
	a, b := newReplica(t), newReplica(t)
	url := startNginx(t, a, b).URL + "/v1/responses"
	for caller := range 24 {
		header := http.Header{}
		if caller > 0 {
			header.Set("Authorization", fmt.Sprint("Bearer key-", caller))
		}
		continueEachWay(t, url, header)
	}
	if a.served.Load() == 0 || b.served.Load() == 0 {
		t.Errorf("the replicas served %d and %d requests", a.served.Load(), b.served.Load())
	}
}

// It runs the files of deploy/fleet, with this machine's addresses in place of Compose's names.
func TestTheFleetsSetUpNeedsNoStickyRouting(t *testing.T) {
	valkey, a, b := storetest.StartValkey(t), httptest.NewServer(&replica{}), httptest.NewServer(&replica{})
	t.Cleanup(a.Close)
	t.Cleanup(b.Close)
	config := shipped(t, "fleet/config/toolhoist.yaml", "http://llama-1:8080", a.URL, "http://llama-2:8080", b.URL)
	var (
		proxies []*rig.Server
		servers string
	)
	for range 3 {
		addr := rig.FreeAddr(t)
		serve := rig.Command(t, rig.Binary(t), "serve", "--listen", addr, "--config", rig.WriteFile(t, "toolhoist.yaml", config))
		serve.Env = append(serve.Env, "TOOLHOIST_STORE="+valkey.URL, "ROVER_1_KEY=first-key", "ROVER_2_KEY=second-key")
		proxies, servers = append(proxies, rig.Start(t, serve, addr, "/healthz")), servers+"server "+addr+" max_fails=0;"
	}
	addr := rig.FreeAddr(t)
	nginx := runNginx(t, addr, shipped(
		t,
		"fleet/nginx.conf",
		"resolver 127.0.0.11 valid=5s;",
		"",
		"server toolhoist:8484 resolve max_fails=0;",
		servers,
		"listen 8484",
		"listen "+addr,
	))
	for _, key := range []string{"first-key", "second-key", "first-key", "second-key"} {
		continueEachWay(t, nginx.URL+"/v1/responses", http.Header{"Authorization": {"Bearer " + key}})
	}
	for _, proxy := range proxies {
		rig.Eventually(t, proxy.URL+" to have served a robot", func() bool { return strings.Contains(proxy.Log(t), "rover-") })
	}
}
