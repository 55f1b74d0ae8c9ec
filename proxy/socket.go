package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/toolhoist/toolhoist/internal/api/responses"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/guard"
)

const (
	socketIdleTimeout = time.Hour   // without a response
	closeTimeout      = time.Second // for the client's answer to a close; an idle one may not be reading
)

var errCancelled = chat.Errorf(statusHungUp, responses.CodeCancelled, "the client cancelled or interrupted the response")

// socket is an open WebSocket of the Responses API. Its responses run in turn on each lane, and side by side otherwise.
type socket struct {
	opening  *exchange // the handshake, whose headers hold for every response
	conn     *websocket.Conn
	batch    *batchWriter // below conn
	protocol *responses.Socket
	turns    sync.WaitGroup
	settled  chan struct{} // signals that a response has ended
	revoked  atomic.Bool   // its key is

	mu      sync.Mutex
	lanes   map[string]*socketTurn // the last in each queue
	running map[string]*socketTurn // by lane
	closing bool
}

// socketTurn is one response.create, from its arrival to its last event.
type socketTurn struct {
	*exchange
	message  responses.Message
	creation *responses.Creation // set once it runs
	cancel   context.CancelCauseFunc
	done     chan struct{}
}

func (s *socket) serve() {
	s.settled, s.lanes, s.running = make(chan struct{}, 1), map[string]*socketTurn{}, map[string]*socketTurn{}
	var closer sync.WaitGroup
	closer.Go(s.closeWhenDue)
	defer func() {
		_ = s.opening.conn.cut() // which cancels every response
		s.turns.Wait()
		closer.Wait()
		_ = s.conn.CloseNow()
		s.protocol.Close()
	}()
	for {
		_, source, err := s.conn.Reader(context.Background())
		if err != nil {
			return
		}
		s.receive(source)
	}
}

// closeWhenDue closes a socket that is between responses, if the server is stopping, its key is revoked or it has long been idle.
func (s *socket) closeWhenDue() {
	stopping, ended, draining := s.opening.http.Done(), s.opening.conn.ctx.Done(), false
	for {
		idle, why := false, "toolhoist is stopping"
		select {
		case <-ended:
			if !s.opening.conn.isInterrupted() {
				return
			}
			ended, draining = nil, true // each response is still to say that it was ended
		case <-stopping:
			stopping, draining = nil, true
		case <-s.settled:
		case <-time.After(socketIdleTimeout):
			idle, why = true, "the socket has been idle for an hour"
		}
		revoked := s.revoked.Load()
		if revoked {
			why = errRevoked.Message
		}
		s.mu.Lock()
		due := (draining || idle || revoked) && len(s.lanes) == 0
		s.closing = due
		s.mu.Unlock()
		if due {
			timeout := time.AfterFunc(closeTimeout, func() { _ = s.opening.conn.cut() })
			_ = s.conn.Close(websocket.StatusGoingAway, why) // the reader ends either way
			timeout.Stop()
			return
		}
	}
}

// receive reads one message, and queues or answers it.
func (s *socket) receive(source io.Reader) {
	o := s.opening
	x := &exchange{server: o.server, http: o.http, conn: o.conn, began: time.Now(), header: o.header, protocol: o.protocol}
	x.key, x.memory.budget = o.key, &x.server.memory
	t := &socketTurn{exchange: x, done: make(chan struct{})}
	err := guard.Run(&x.server.log, func() error { return s.read(t, source) })
	if err == nil && !t.message.Cancel {
		err = x.renewKey()
		if err == nil {
			err = x.countAsOpen()
		}
	}
	switch {
	case err != nil:
		s.finish(t, err)
	case t.message.Cancel:
		s.cancel(t.message)
		x.release()
	default:
		s.enqueue(t)
	}
}

func (s *socket) read(t *socketTurn, source io.Reader) (err error) {
	slow := time.AfterFunc(readTimeout, func() { _ = t.conn.cut() })
	defer slow.Stop()
	if err := t.readFrom(source, -1); err != nil {
		t.body = nil
		t.release()
		_, _ = io.Copy(io.Discard, source) // if this fails, so does the next read
		return err
	}
	t.message, err = responses.ReadMessage(t.body)
	return err
}

func (s *socket) cancel(m responses.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := s.lanes[m.Lane]; m.ResponseID == "" && last != nil && s.running[m.Lane] == nil {
		last.cancel(errCancelled) // it has only just arrived
	}
	for lane, t := range s.running {
		if t.creation.ID == m.ResponseID || m.ResponseID == "" && lane == m.Lane {
			t.cancel(errCancelled)
		}
	}
}

func (s *socket) enqueue(t *socketTurn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing { // the client sees the close, and asks again on a new socket
		t.release()
		return
	}
	t.ctx, t.cancel = context.WithCancelCause(t.conn.ctx)
	lane := t.message.Lane
	before := s.lanes[lane]
	s.lanes[lane] = t
	s.turns.Go(func() {
		if before != nil {
			<-before.done
		}
		s.finish(t, guard.Run(&t.server.log, func() error { return s.answer(t) }))
		s.dequeue(t)
	})
}

func (s *socket) dequeue(t *socketTurn) {
	t.cancel(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, t.message.Lane)
	if s.lanes[t.message.Lane] == t {
		delete(s.lanes, t.message.Lane)
	}
	close(t.done)
	s.settle()
}

func (s *socket) settle() {
	select {
	case s.settled <- struct{}{}:
	default:
	}
}

// answer runs a response. It returns only an error that the client has not been told of.
func (s *socket) answer(t *socketTurn) error {
	t.routing = t.server.live.acquire() // for each response, so that an open socket follows a reload
	defer t.routing.release()
	if err := t.renewKey(); err != nil { // it may have waited on its lane
		return err
	}
	if err := t.keepToKeysModels(); err != nil {
		return err
	}
	creation, err := s.protocol.Decode(t.message, &t.memory)
	if err != nil {
		return err
	}
	if to := t.routing.backend(creation.Request.Model); to != nil && to.translate == translateNever {
		return notOnSocket()
	}
	s.markRunning(t, creation)
	var stream chat.Stream = chat.Events{}
	if creation.Generate {
		stream, err = t.complete(creation.Request, creation.Encoder)
	}
	if err != nil && t.ctx.Err() == nil {
		return err
	}
	if err != nil {
		stream = failedStream{err: err}
	}
	defer stream.Close()
	return t.writeEvents(s, cancellable{stream, t.ctx}, creation.Encoder)
}

// markRunning also cancels the responses that this one interrupts.
func (s *socket) markRunning(t *socketTurn, creation *responses.Creation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range s.running {
		if other.began.Before(t.began) && creation.Interrupts(other.creation) {
			other.cancel(errCancelled)
		}
	}
	t.creation, s.running[t.message.Lane] = creation, t
}

// finish reports an error, if there is one, and accounts for the response.
func (s *socket) finish(t *socketTurn, err error) {
	t.release() // first, since the client may answer an error at once
	if err != nil {
		t.fail(err)
		if t.failure.Status != statusHungUp {
			_, _ = s.Write(responses.ErrorEvent(t.message.Lane, t.failure)) // the reader notices a broken socket
		}
	}
	t.observe()
	if errors.Is(err, errRevoked) {
		s.revoked.Store(true)
		s.settle()
	}
}

// Write sends each line as a message.
func (s *socket) Write(lines []byte) (int, error) {
	if err := s.send(bytes.TrimSuffix(lines, []byte("\n"))); err != nil {
		_ = s.opening.conn.cut()
		return 0, err
	}
	return len(lines), nil
}

// send needs no deadline, since the connection has its own for a client that does not read.
func (s *socket) send(lines []byte) (err error) {
	if bytes.IndexByte(lines, '\n') >= 0 {
		s.batch.hold()
		defer func() { err = errors.Join(err, s.batch.flush()) }()
	}
	for line := range bytes.SplitSeq(lines, []byte("\n")) {
		if err := s.conn.Write(context.Background(), websocket.MessageText, line); err != nil {
			return err
		}
	}
	return nil
}

// cancellable is a reply that says so when it was cancelled, since its client still waits for an ending.
type cancellable struct {
	chat.Stream
	ctx context.Context
}

func (c cancellable) Play(emit chat.Emit) error {
	err := c.Stream.Play(emit)
	if err != nil && errors.Is(context.Cause(c.ctx), errCancelled) {
		return errCancelled
	}
	return err
}
