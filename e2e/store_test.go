//go:build e2e

package e2e_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/store/storetest"
)

const (
	conversations = 200
	turnsOfEach   = 5
	robots        = 4
)

// fleet is some proxies with one store and a key for each robot, which are asked in turn.
type fleet struct {
	t        *testing.T
	addrs    []string
	flags    []string
	next     atomic.Int64
	answered atomic.Int64
	broken   atomic.Int64 // requests that lost their connection once they had one
}

// newFleet's backend answers with all that the user has said, so that a lost or foreign turn shows.
func newFleet(t *testing.T, replicas int, store string) *fleet {
	t.Helper()
	backend, stop, err := fake.Start(fake.Backend{Respond: func(request gjson.Result) fake.Reply {
		var said []string
		for _, content := range request.Get(`messages.#(role=="user")#.content`).Array() {
			said = append(said, content.Str)
		}
		return fake.Reply{Content: strings.Join(said, " "), Piece: 16, Pause: time.Millisecond}
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	config := fmt.Sprintf("models:\n  voice: {backend: %q, translate: always}\nkeys:\n", backend)
	for robot := range robots {
		config += fmt.Sprintf("  rover-%d: {key: %s}\n", robot, keyOf(robot))
	}
	f := &fleet{t: t, flags: []string{"--config", rig.WriteFile(t, "fleet.yaml", config), "--store", store}}
	for range replicas {
		f.addrs = append(f.addrs, rig.FreeAddr(t))
	}
	return f
}

func keyOf(conversation int) string { return fmt.Sprint("key-of-rover-", conversation%robots) }

func (f *fleet) start(replica int) *rig.Server {
	args := append([]string{"serve", "--listen", f.addrs[replica]}, f.flags...)
	return rig.Start(f.t, rig.Command(f.t, rig.Binary(f.t), args...), f.addrs[replica], "/healthz")
}

func (f *fleet) nextURL() string { return "http://" + f.addrs[int(f.next.Add(1))%len(f.addrs)] + "/v1" }

// ask returns the response that a replica acknowledged. As a balancer would, it goes on to the next if one is dead.
func (f *fleet) ask(key string, request map[string]any) gjson.Result {
	body, _ := json.Marshal(request)
	for deadline := time.Now().Add(rig.Patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		post, _ := http.NewRequest(http.MethodPost, f.nextURL()+"/responses", strings.NewReader(string(body)))
		post.Header.Set("Authorization", "Bearer "+key)
		var text []byte
		response, err := http.DefaultClient.Do(post)
		if err == nil {
			text, err = io.ReadAll(response.Body)
			_ = response.Body.Close()
		}
		// The last event counts even if the connection breaks right after it.
		_, last, _ := strings.Cut(string(text), "event: response.completed\ndata: ")
		switch {
		case gjson.Valid(last):
			return gjson.Get(last, "response")
		case err == nil:
			return gjson.ParseBytes(text)
		case !strings.Contains(err.Error(), "connection refused"):
			f.broken.Add(1)
		}
	}
	return gjson.Result{}
}

// converse holds all the conversations at once, and calls halfway in the midst of them. It returns each one's responses.
func (f *fleet) converse(halfway func()) [][]gjson.Result {
	acknowledged := make([][]gjson.Result, conversations)
	reached := make(chan struct{})
	reach := sync.OnceFunc(func() { close(reached) })
	var all sync.WaitGroup
	for c := range conversations {
		all.Go(func() {
			defer reach()
			request, said := map[string]any{"model": "voice", "stream": c%3 > 0}, []string{}
			for turn := range turnsOfEach {
				said = append(said, fmt.Sprintf("c%d-t%d", c, turn))
				request["input"] = said[turn]
				response := f.ask(keyOf(c), request)
				if response.Get("output.0.content.0.text").Str != strings.Join(said, " ") || !response.Get("store").Bool() {
					f.t.Errorf("%s: %s", said[turn], response)
					return
				}
				acknowledged[c], request["previous_response_id"] = append(acknowledged[c], response), response.Get("id").Str
				if f.answered.Add(1) == conversations*turnsOfEach/3 {
					reach()
				}
			}
		})
	}
	<-reached
	halfway()
	all.Wait()
	f.t.Logf("%d responses were acknowledged, and the kill broke %d requests", f.answered.Load(), f.broken.Load())
	if f.broken.Load() == 0 {
		f.t.Error("the kill met no open request")
	}
	return acknowledged
}

// check fetches every response with the real client, under its own key and under another.
func (f *fleet) check(acknowledged [][]gjson.Result) {
	client := openai.NewClient(option.WithMaxRetries(0))
	for c, conversation := range acknowledged {
		as := func(robot int) []option.RequestOption {
			return []option.RequestOption{option.WithBaseURL(f.nextURL()), option.WithAPIKey(keyOf(robot))}
		}
		var id string
		for _, want := range conversation {
			id = want.Get("id").Str
			got, err := client.Responses.Get(f.t.Context(), id, responses.ResponseGetParams{}, as(c)...)
			if err != nil || got.OutputText() != want.Get("output.0.content.0.text").Str {
				f.t.Fatalf("%s of conversation %d is lost: %v", id, c, err)
			}
			_, err = client.Responses.Get(f.t.Context(), id, responses.ResponseGetParams{}, as(c+1)...)
			if refusal, _ := errors.AsType[*openai.Error](err); refusal == nil || refusal.StatusCode != http.StatusNotFound {
				f.t.Fatalf("another key asked for %s, and got %v", id, err)
			}
		}
		crossing := f.ask(keyOf(c+1), map[string]any{"model": "voice", "input": "And?", "previous_response_id": id})
		if crossing.Get("error.code").Str != "previous_response_not_found" {
			f.t.Fatalf("another key continued %s: %s", id, crossing)
		}
		listed := 0
		pages := client.Responses.InputItems.ListAutoPaging(
			f.t.Context(),
			id,
			responses.InputItemListParams{Limit: openai.Int(4)},
			as(c)...)
		for pages.Next() {
			listed++
		}
		if err := errors.Join(
			pages.Err(),
			client.Responses.Delete(f.t.Context(), id, as(c)...),
		); err != nil ||
			listed != 2*turnsOfEach-1 {
			f.t.Fatalf("%s lists %d items: %v", id, listed, err)
		}
	}
}

func TestReplicasOnValkeyLoseNothingToAKill(t *testing.T) {
	f := newFleet(t, 3, storetest.StartValkey(t).URL)
	replicas := []*rig.Server{f.start(0), f.start(1), f.start(2)}
	acknowledged := f.converse(func() { replicas[0].Kill(t) })
	f.addrs = f.addrs[1:]
	f.check(acknowledged)
	for _, replica := range replicas {
		if log := replica.Log(t); strings.Contains(log, "s3cret") || !strings.Contains(log, `"status":200`) {
			t.Errorf("%s has answered nothing, or has logged the store's password", replica.URL)
		}
	}
}

func TestTheFileStoreLosesNothingToAKill(t *testing.T) {
	path := filepath.Join(t.TempDir(), "responses.db")
	f := newFleet(t, 1, path)
	proxy := f.start(0)
	restart := func() {
		proxy.Kill(t)
		proxy = f.start(0)
	}
	acknowledged := f.converse(restart)
	restart()
	f.check(acknowledged)

	if checked := rig.Toolhoist(t, append([]string{"serve", "--check"}, f.flags...)...); checked.Code != 0 {
		t.Errorf("--check beside the running proxy: %s", checked.Stderr)
	}
	second := rig.Toolhoist(t, append([]string{"serve", "--listen", rig.FreeAddr(t)}, f.flags...)...)
	if second.Code != 2 || !strings.Contains(second.Stderr, "another process has") {
		t.Errorf("a second proxy on the file exits with %d: %s", second.Code, second.Stderr)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}
