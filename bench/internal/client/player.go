package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/loopback"
	"github.com/toolhoist/toolhoist/proxy"
)

// Player passes recorded replies through the real proxy, one request at a time.
type Player struct {
	backend   string
	transport *http.Transport
	proxies   map[proxy.Backend]string
	stops     []func()
	played    int

	mutex  sync.Mutex
	script []task.Reply
}

// Mode is how the proxy is set up for a recording.
type Mode struct {
	Proxy         proxy.Backend
	ToolsInPrompt bool
	FollowUps     int // how many of the replies answer a follow-up, and not a retry
}

// StartPlayer starts the scripted backend. Call Close when done.
func StartPlayer() (*Player, error) {
	p := &Player{transport: &http.Transport{}, proxies: map[proxy.Backend]string{}}
	backend, stop, err := fake.Start(p)
	p.backend, p.stops = backend, []func(){stop}
	return p, err
}

// Close stops the backend and the proxies.
func (p *Player) Close() {
	p.transport.CloseIdleConnections()
	for _, stop := range p.stops {
		stop()
	}
}

// Play returns what a client gets when the backend answers with the first reply, and any retries with the others.
func (p *Player) Play(ctx context.Context, request Request, mode Mode, replies ...task.Reply) (task.Reply, error) {
	config := mode.Proxy
	config.URL = p.backend
	// The recording has settled how the backend was asked, how often, and for how long.
	config.Tools, config.Thinking, config.Retries, config.RetryTimeout = "native", "", max(len(replies)-1-mode.FollowUps, 0), 0
	if mode.FollowUps == 0 {
		config.FollowUp = ""
	}
	if mode.ToolsInPrompt {
		config.Tools = "prompt"
	}
	if p.proxies[config] == "" {
		base, stop, err := loopback.Start(config)
		if err != nil {
			return task.Reply{}, err
		}
		p.proxies[config], p.stops = base, append(p.stops, stop)
	}
	p.mutex.Lock()
	p.script = replies
	p.mutex.Unlock()
	// The proxy learns from a model's replies, and a grade must not depend on what was played before.
	p.played++
	request.Model = fmt.Sprint("recording-", p.played)
	return Client{URL: p.proxies[config], Transport: p.transport}.Ask(ctx, request)
}

// ServeHTTP answers a task's request with the next reply of the script.
func (p *Player) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a broken request reads as no task's
	request := gjson.ParseBytes(body)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !isTask(r.URL.Path, request) || len(p.script) == 0 {
		http.NotFound(w, r)
		return
	}
	reply := p.script[0]
	p.script = p.script[1:]
	if reply.Status != 0 {
		message := gjson.AppendJSONString(nil, reply.Error)
		fake.Reply{Status: reply.Status, Content: fmt.Sprintf(`{"error":{"message":%s}}`, message)}.Send(w, request)
		return
	}
	scripted := fake.Reply{Content: reply.Content, Reasoning: reply.Reasoning, Finish: cmp.Or(reply.Finish, "broken")}
	scripted.Tokens = reply.Tokens
	for i, call := range reply.Calls {
		encoded, _ := json.Marshal(map[string]any{ // strings and numbers always encode
			"index": i, "id": call.ID, "type": "function",
			"function": map[string]string{"name": call.Name, "arguments": call.Arguments},
		})
		scripted.Calls = append(scripted.Calls, encoded)
	}
	if reply.Finish != "" {
		scripted.Send(w, request)
		return
	}
	// The recorded stream broke, so this one stops short of its finish chunk.
	whole := httptest.NewRecorder()
	scripted.Send(whole, request)
	events, _, _ := bytes.Cut(whole.Body.Bytes(), []byte(`"finish_reason":"broken"`))
	w.Header().Set("Content-Type", whole.Header().Get("Content-Type"))
	_, _ = w.Write(events[:bytes.LastIndexByte(events, '\n')+1]) // the proxy may have hung up
	if len(p.script) > 0 {
		// A retry followed, so the proxy had seen that the server's parser broke it. Servers show that in several ways.
		_, _ = io.WriteString(w, `data: {"error":{"code":500,"message":"Failed to parse input at pos 0"}}`+"\n\n")
	}
}
