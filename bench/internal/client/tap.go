package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/canonical"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/secret"
)

// Tap stands between the proxy and the backend, passes everything on, and keeps the backend's replies.
type Tap struct {
	URL     string // the chat route, for the proxy
	Stop    func()
	Secrets secret.Set // as in Client

	next       http.RoundTripper
	mutex      sync.Mutex // guards the recordings and all that is in them
	recordings []*recording
}

// recording is one request to the backend, and as much of its reply as has passed. cancelled stays true until the
// backend has ended the reply.
type recording struct {
	request   []byte
	rawText   bool // it went to a route for raw text, and not to the chat route
	err       error
	status    int
	streamed  bool
	pieces    []piece
	cancelled bool
}

// piece is one read of a reply, and how long after the request it came.
type piece struct {
	data []byte
	at   time.Duration
}

// StartTap starts a tap on a loopback port.
func StartTap(target endpoint.URL, transport http.RoundTripper) (*Tap, error) {
	tap := &Tap{next: transport}
	base, stop, err := fake.Start(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: target.Scheme, Host: target.Host})
			r.Out.Header.Del("Accept-Encoding")
		},
		Transport: tap, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	})
	tap.URL, tap.Stop = strings.TrimSuffix(base, "/v1")+target.ChatPath(), stop
	return tap, err
}

// isTask tells a task's requests, which all have a seed, from the proxy's own probes.
func isTask(path string, body gjson.Result) bool {
	if strings.HasSuffix(path, "/api/generate") { // how a retry gets past Ollama's parser
		return body.Get("options.seed").Exists()
	}
	// The route without "chat" is how a retry gets past llama-server's and vLLM's.
	return strings.HasSuffix(path, "/completions") && body.Get("seed").Exists() &&
		!body.Get("_debug_render_only").Bool()
}

// RoundTrip passes a request on and records the reply if it belongs to a task.
func (t *Tap) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		var err error
		body, err = io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	if !isTask(r.URL.Path, gjson.ParseBytes(body)) {
		return t.next.RoundTrip(r)
	}
	rawText := !strings.HasSuffix(r.URL.Path, "/chat/completions")
	rec, start := &recording{request: body, rawText: rawText, cancelled: true}, time.Now()
	t.locked(func() { t.recordings = append(t.recordings, rec) })
	response, err := t.next.RoundTrip(r)
	if err != nil {
		if r.Context().Err() == nil {
			t.locked(func() { rec.err = err })
		}
		return nil, err
	}
	t.locked(func() {
		rec.status = response.StatusCode
		rec.streamed = strings.Contains(response.Header.Get("Content-Type"), "event-stream")
	})
	source := response.Body
	response.Body = readCloser{Closer: source, read: func(p []byte) (int, error) {
		n, err := source.Read(p)
		t.locked(func() {
			if n > 0 {
				rec.pieces = append(rec.pieces, piece{bytes.Clone(p[:n]), time.Since(start)})
			}
			rec.cancelled = err == nil || r.Context().Err() != nil
		})
		return n, err
	}}
	return response, nil
}

func (t *Tap) locked(change func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	change()
}

// readCloser is a body whose reads go through a function.
type readCloser struct {
	io.Closer
	read func([]byte) (int, error)
}

func (r readCloser) Read(p []byte) (int, error) { return r.read(p) }

// Captured is what passed the tap for one request to the proxy.
type Captured struct {
	Replies []task.Reply
	// Raw is the backend's whole reply to the request as the client made it, or nil if the proxy never asked that.
	Raw *task.Reply
}

// Take returns and forgets what has passed since the last call. Its error says that the backend could not be reached.
func (t *Tap) Take(ctx context.Context, asked Request) (Captured, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	recordings := t.recordings
	t.recordings = nil
	var captured Captured
	for _, rec := range recordings {
		if rec.err != nil {
			return captured, rec.err
		}
		if rec.status == 0 {
			continue // the proxy gave up before the backend answered
		}
		reply, err := rec.read(ctx, t.Secrets)
		if err != nil {
			return captured, err
		}
		ranTheModel := rec.status == http.StatusOK || rec.status == http.StatusInternalServerError
		if rec.rawText && !ranTheModel {
			continue // the same retry then asks on the chat route, and a replay takes one reply for each retry
		}
		captured.Replies = append(captured.Replies, reply)
		whole := !rec.cancelled || reply.Error == "" || reply.Status != 0
		// A client that asks for a stream gets one, or else a refusal in plain JSON.
		asRawClientGets := rec.streamed == (reply.Status == 0)
		standsForRaw := whole && asRawClientGets && requestKey(rec.request) == requestKey(asked.Body())
		if captured.Raw == nil && standsForRaw {
			reply.Tokens = nil
			captured.Raw = &reply
		}
	}
	return captured, nil
}

// requestKey is the same for requests that the model cannot tell apart, such as one with "stream": true and one without.
func requestKey(request []byte) string {
	for _, key := range []string{"stream", "stream_options", "logprobs", "top_logprobs"} {
		request, _ = sjson.DeleteBytes(request, key) // a plain key is a valid path
	}
	return canonical.JSON(string(request))
}

// read passes the recording through openai-go, with each piece at the time when it came.
func (rec *recording) read(ctx context.Context, secrets secret.Set) (task.Reply, error) {
	p := &playback{status: rec.status, pieces: rec.pieces}
	if !rec.streamed && rec.status == http.StatusOK {
		p.pieces = asStream(rec.pieces)
	}
	reader := Client{URL: "http://recording.invalid/v1", Transport: p, Secrets: secrets}
	return reader.ask(ctx, Request{}, func() time.Duration { return p.now })
}

// generatedAsChat gives a model's raw text the shape of a chat completion.
func generatedAsChat(g backend.Generated) []byte {
	return fmt.Appendf(nil, `{"choices":[{"message":{"content":%s},"finish_reason":%s}],"usage":%s}`,
		chat.Quote(g.Text), chat.Quote(g.Reason), g.Usage)
}

// asStream rewrites an unstreamed reply, such as a retry's, as one chunk.
func asStream(pieces []piece) []piece {
	var whole piece
	for _, p := range pieces {
		whole = piece{append(whole.data, p.data...), p.at}
	}
	if generated, ok := backend.ReadGenerated(gjson.ParseBytes(whole.data)); ok {
		whole.data = generatedAsChat(generated)
	}
	message := gjson.GetBytes(whole.data, "choices.0.message")
	body, err := sjson.SetRawBytes(whole.data, "choices.0.delta", []byte(cmp.Or(message.Raw, "{}")))
	for i := range message.Get("tool_calls").Array() {
		var indexErr error
		body, indexErr = sjson.SetBytes(body, fmt.Sprintf("choices.0.delta.tool_calls.%d.index", i), i)
		err = errors.Join(err, indexErr)
	}
	if err != nil {
		return nil // which reads as a broken stream
	}
	return []piece{{fmt.Appendf(nil, "data: %s\n\n", gjson.GetBytes(body, "@ugly").Raw), whole.at}}
}

// playback is a transport, and the body of its one response.
type playback struct {
	status int
	pieces []piece
	unread []byte
	now    time.Duration
}

func (p *playback) RoundTrip(r *http.Request) (*http.Response, error) {
	header := http.Header{"Content-Type": {"text/event-stream"}}
	return &http.Response{StatusCode: p.status, Header: header, Body: io.NopCloser(p), Request: r}, nil
}

func (p *playback) Read(into []byte) (int, error) {
	if len(p.unread) == 0 {
		if len(p.pieces) == 0 {
			return 0, io.EOF
		}
		p.unread, p.now, p.pieces = p.pieces[0].data, p.pieces[0].at, p.pieces[1:]
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}
