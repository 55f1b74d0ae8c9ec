package proxy

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"
)

// stalledFile takes nothing until proceed is closed.
type stalledFile struct {
	sink
	proceed chan struct{}
}

func (f *stalledFile) Write(p []byte) (int, error) {
	<-f.proceed
	return f.sink.Write(p)
}

func serveWithStalledRecording(t *testing.T, requests int) (*running, *stalledFile, *sink) {
	t.Helper()
	file, log := &stalledFile{proceed: make(chan struct{})}, &sink{}
	config := Config{Record: file, Log: zerolog.New(log), Backend: Backend{URL: serveBackend(t, member("Hi."))}}
	p := serve(t, config, func(p *running) {
		p.recorder.maxWaiting, p.recorder.patience, p.recorder.stopTimeout = 8<<10, time.Millisecond, time.Millisecond
	})
	for i := range requests {
		p.ask([]string{question, streamed}[i%2], "X-Request-Id", fmt.Sprint("r", i)).is(t, says("Hi."))
	}
	return p, file, log
}

func TestAStalledRecordingHoldsUpNoRequest(t *testing.T) {
	const requests = 20
	p, file, log := serveWithStalledRecording(t, requests)
	lost := strings.Count(log.String(), "cannot record the exchange")
	if lost == 0 || lost >= requests-1 {
		t.Fatalf("%d of %d were lost, although a few fit the queue and the others do not", lost, requests)
	}
	contains(t, p.do("GET", "/metrics", "").raw, fmt.Sprintln("toolhoist_recordings_lost_total", lost))
	close(file.proceed)
	p.eventually("the queue to be written", func() bool { return strings.Count(file.String(), "\n") == requests-lost })
	equal(t, "order", gjson.Get(file.String(), "..#.request_id|[0,1]").Raw, `["r0","r1"]`)
	p.ask(question, "X-Request-Id", "later")
	p.eventually("recording to go on", func() bool { return strings.Contains(file.String(), "later") })
}

func TestAStalledRecordingHoldsUpNoShutdown(t *testing.T) {
	p, file, log := serveWithStalledRecording(t, 2)
	defer close(file.proceed)
	stopped := make(chan error)
	go func() { stopped <- p.Shutdown(context.Background()) }()
	equal(t, "error", await(t, "the shutdown", stopped), nil)
	contains(t, log.String(), `"requests":2,"message":"cannot record the last exchanges"`)
}
