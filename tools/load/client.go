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

	"github.com/tidwall/gjson"
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4096, DisableCompression: true}}

// key goes to every proxy, although only LiteLLM checks it.
var key = "sk-" + rand.Text() + rand.Text()

// fetch makes p's request and checks that the reply is intact, as text or as calls. It calls got, if set, when token i
// has arrived as text. A proxy is free to split, merge or encode events anew.
func fetch(ctx context.Context, origin string, p *plan, got func(i int, at time.Duration)) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, origin+chatPath, strings.NewReader(p.body()))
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

	var unmatched, finish string
	next, calls := 0, 0
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		at := now()
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !ok {
			continue
		}
		choice := gjson.GetBytes(data, "choices.0")
		unmatched += choice.Get("delta.content").Str
		finish += choice.Get("finish_reason").Str
		calls += int(choice.Get("delta.tool_calls.#").Int())
		for ; next < len(p.sentAt) && strings.HasPrefix(unmatched, p.token(next)); next++ {
			unmatched = unmatched[len(p.token(next)):]
			if got != nil {
				got(next, at)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	allArrived := unmatched == "" && next+calls*len(oneCall) == len(p.sentAt)
	if finish == "" || !allArrived {
		return fmt.Errorf("a damaged reply: %s, %d of %d tokens, %d calls, finish reason %q, and then %.40q",
			response.Status, next, len(p.sentAt), calls, finish, unmatched)
	}
	return nil
}
