package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4096, DisableCompression: true}}

// key goes to every proxy, although only LiteLLM checks it.
var key = "sk-" + rand.Text() + rand.Text()

// fetch makes p's request and checks that the reply is intact, as text or as calls. It calls got, if set, when token i
// has arrived as text. A proxy is free to split, merge or encode events anew.
func fetch(ctx context.Context, t target, p *plan, got func(i int, at time.Duration)) error {
	var (
		unmatched, last string
		finished        bool
		next, calls     int
	)
	take := func(data []byte) (more bool) {
		at := now()
		last = string(data)
		s := t.protocol.read(gjson.Parse(last))
		unmatched, calls, finished = unmatched+s.text, calls+s.calls, finished || s.finished
		for ; next < len(p.sentAt) && strings.HasPrefix(unmatched, p.token(next)); next++ {
			unmatched = unmatched[len(p.token(next)):]
			if got != nil {
				got(next, at)
			}
		}
		return !finished
	}
	exchange := overHTTP
	if t.protocol.onSocket {
		exchange = overSocket
	}
	body := t.protocol.request(p.body())
	p.asked = now()
	if err := exchange(ctx, t.origin+t.protocol.path, body, take); err != nil {
		return err
	}
	allArrived := unmatched == "" && next+calls*len(oneCall) == len(p.sentAt)
	if !finished || !allArrived {
		return fmt.Errorf("a damaged reply over %s: %d of %d tokens, %d calls, and then %.40q; the last event was %.200s",
			t.protocol.name, next, len(p.sentAt), calls, unmatched, last)
	}
	return nil
}

// overHTTP hands on each line of JSON, whether or not it is the data of a server-sent event.
func overHTTP(ctx context.Context, url, body string, take func([]byte) bool) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if data := bytes.TrimPrefix(lines.Bytes(), []byte("data: ")); bytes.HasPrefix(data, []byte("{")) {
			take(data) // reading on to the end keeps the connection
		}
	}
	return lines.Err()
}

func overSocket(ctx context.Context, url, body string, take func([]byte) bool) error {
	options := &websocket.DialOptions{HTTPClient: client, HTTPHeader: http.Header{"Authorization": {"Bearer " + key}}}
	conn, _, err := websocket.Dial(ctx, url, options) //nolint:bodyclose // the socket owns it
	if err != nil {
		return err
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(-1) // the first and last events repeat the tools
	if err := conn.Write(ctx, websocket.MessageText, []byte(`{"type":"response.create",`+body[1:])); err != nil {
		return err
	}
	for {
		_, data, err := conn.Read(ctx)
		if err != nil || !take(data) {
			return err
		}
		if kind := gjson.GetBytes(data, "type").Str; kind == "error" || kind == "response.failed" {
			return nil // fetch reports it
		}
	}
}
