//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

const (
	callers              = 16
	restarts             = 6
	streamsAfterEachStep = 40
)

// replica is a proxy with a backend of its own, which can hold the proxy's streams open in mid-call.
type replica struct {
	addr, backendURL string
	proxy            *rig.Server

	hold         sync.RWMutex
	held, served atomic.Int64
}

func newReplica(t *testing.T) *replica {
	t.Helper()
	r := &replica{addr: rig.FreeAddr(t)}
	backend := httptest.NewServer(r)
	t.Cleanup(backend.Close)
	r.backendURL = backend.URL
	r.start(t)
	return r
}

func (r *replica) start(t *testing.T) {
	t.Helper()
	r.proxy = rig.ProxyAt(t, r.addr, r.backendURL)
}

// ServeHTTP is the backend. It repeats the caller's words, so that a mixed-up stream shows, and then leaks a call.
func (r *replica) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil || request.URL.Path != "/v1/chat/completions" {
		http.NotFound(w, request)
		return
	}
	r.served.Add(1)
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choice string) {
		fmt.Fprintf(w, "data: {\"id\":\"1\",\"choices\":[{\"index\":0,%s}]}\n\n", choice)
		w.(http.Flusher).Flush()
		time.Sleep(5 * time.Millisecond)
	}
	say := func(pieces ...string) {
		for _, piece := range pieces {
			send(fmt.Sprintf(`"delta":{"content":%q}`, piece))
		}
	}
	say(strings.SplitAfter(gjson.GetBytes(body, "messages.@reverse.0.content").String(), " ")...)
	say(rig.HermesCall[:2]...)
	if !r.hold.TryRLock() {
		r.held.Add(1)
		r.hold.RLock()
	}
	r.hold.RUnlock()
	say(rig.HermesCall[2:]...)
	send(`"delta":{},"finish_reason":"stop"`)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// stopInMidStream sends SIGTERM while streams are open, and lets them go on only once the replica stops listening.
func (r *replica) stopInMidStream(t *testing.T) {
	t.Helper()
	func() {
		before := r.held.Load()
		r.hold.Lock()
		defer r.hold.Unlock()
		rig.Eventually(t, "open streams", func() bool { return r.held.Load() >= before+callers/4 })
		r.proxy.Terminate(t)
		rig.Eventually(t, "the replica to stop listening", func() bool {
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", r.addr)
			return err != nil || conn.Close() != nil
		})
	}()
	code := r.proxy.Wait(t)
	if code != 0 {
		t.Errorf("a drained replica exited with %d", code)
	}
}

// startNginx runs deploy/nginx.conf, with only its addresses changed.
func startNginx(t *testing.T, a, b *replica) *rig.Server {
	t.Helper()
	addr := rig.FreeAddr(t)
	return runNginx(t, addr, shipped(t, "nginx.conf", "127.0.0.1:8484", addr, "127.0.0.1:8485", a.addr, "127.0.0.1:8486", b.addr))
}

// shipped returns a file of deploy, with each of some texts replaced by the one after it.
func shipped(t *testing.T, name string, replacements ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(rig.Root(), "deploy", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer(replacements...).Replace(string(text))
}

func runNginx(t *testing.T, addr, site string) *rig.Server {
	t.Helper()
	// nginx heeds "user" only when started by root, and its default names a group that Debian lacks.
	conf := rig.WriteFile(t, "nginx.conf", `daemon off; master_process off; user root; pid nginx.pid; error_log stderr;
		events {}
		http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
		scgi_temp_path .;`+"\n"+site+"}")
	return rig.Start(t, rig.Command(t, "nginx", "-p", filepath.Dir(conf), "-c", conf, "-e", "stderr"), addr, "/healthz")
}

// keepCalling makes one streamed request after another, without retries, until stop is done or one fails.
func keepCalling(stop context.Context, t *testing.T, url string, caller int, completed *atomic.Int64) {
	t.Helper()
	for request := 0; stop.Err() == nil; request++ {
		words := fmt.Sprintf("Caller %d asks for time number %d.", caller, request)
		a := newAgent(url, true)
		a.add(openai.UserMessage(words))
		reply, err := a.turn(t.Context())
		if diff := cmp.Diff(callingAfter(words), reply); err != nil || diff != "" {
			t.Errorf("a stream was lost: error %v, reply (-want +got):\n%s", err, diff)
			return
		}
		completed.Add(1)
	}
}

func TestReplicasRestartedInTurnLoseNoStream(t *testing.T) {
	replicas := []*replica{newReplica(t), newReplica(t)}
	nginx := startNginx(t, replicas[0], replicas[1])

	var completed atomic.Int64
	var load sync.WaitGroup
	stop, stopLoad := context.WithTimeout(t.Context(), 2*rig.Patience)
	defer load.Wait()
	defer stopLoad()
	for caller := range callers {
		load.Go(func() { keepCalling(stop, t, nginx.URL, caller, &completed) })
	}
	waitForStreams := func(counter *atomic.Int64) {
		target := counter.Load() + streamsAfterEachStep
		rig.Eventually(t, "more streams", func() bool { return counter.Load() >= target || t.Failed() })
		if t.Failed() {
			t.FailNow()
		}
	}

	for restart := range restarts {
		r := replicas[restart%len(replicas)]
		r.stopInMidStream(t)
		waitForStreams(&completed)
		r.start(t)
		waitForStreams(&r.served)
	}
	stopLoad()
	load.Wait()
	t.Logf("%d streams completed across %d restarts; at least %d were open at a SIGTERM",
		completed.Load(), restarts, replicas[0].held.Load()+replicas[1].held.Load())
}
