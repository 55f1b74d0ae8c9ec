package proxy

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func warmFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "warm.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheCallersPromptIsReadAtStartAndAfterARestart(t *testing.T) {
	backend := replying(fake.Reply{Content: "Hi"})
	var down atomic.Bool
	var refused atomic.Int64
	restarting := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		backend.ServeHTTP(w, r)
	})
	persona := `{"role":"system","content":"Be brief."}`
	file := warmFile(t, "\ufeff"+with(askWeather, "messages", "["+persona+"]", "stream", "true")+"\r\n")
	p := proxyFor(t, restarting, Backend{Warm: file, Examples: "auto", MinConfidence: 0.5, Retries: 1})
	p.eventually("the first warming", func() bool { return len(backend.seen()) == 1 })
	warming := backend.last()
	equal(t, "tokens", warming.Get("max_tokens").Int(), 1)

	down.Store(true)
	for range 2 { // the probes of the start may still be asking too, but only the warmer asks again and again
		time.Sleep(pollInterval / 2)
		before := refused.Load()
		p.eventually("a look at the backend", func() bool { return refused.Load() > before })
	}
	down.Store(false)
	p.eventually("the second warming", func() bool { return len(backend.seen()) == 2 })

	p.ask(with(askWeather, "messages", "["+persona+`,{"role":"user","content":"Hi"}]`))
	equal(t, "prompt", backend.seen()[2].Get("messages").Raw, warming.Get("messages").Raw)
}

func TestARefusedWarmingIsLogged(t *testing.T) {
	log := &sink{}
	settings := Backend{URL: serveBackend(t, replying(refusal(404, "no such model"))), Warm: warmFile(t, askWeather)}
	p := serve(t, Config{Backend: settings, Log: zerolog.New(log)})
	p.eventually("the warning", func() bool { return strings.Contains(log.String(), "no such model") })
}

func TestARefusedWarmingLogsNoKey(t *testing.T) {
	for status, message := range map[int]string{401: "Incorrect API key: sk-priv***", 400: "sk-private has no such model"} {
		log := &sink{}
		url := serveBackend(t, replying(refusal(status, message)))
		p := serve(t, Config{Backend: Backend{URL: url, Key: "sk-private", Warm: warmFile(t, askWeather)}, Log: zerolog.New(log)})
		p.eventually("the warning", func() bool { return strings.Contains(log.String(), "--warm failed") })
		contains(t, log.String(), fmt.Sprintf(`"status":%d`, status))
		lacks(t, log.String(), "sk-priv")
	}
}

func TestAWarmFileMustHoldARequest(t *testing.T) {
	for text, want := range map[string]string{"You are a robot.": "not valid JSON", `{"model":"m"}`: `no "messages"`} {
		_, err := New(Config{Backend: Backend{URL: "http://127.0.0.1:1", Warm: warmFile(t, text)}})
		contains(t, fmt.Sprint(err), "warm: ", "warm.json must hold a chat request", want)
	}
}
