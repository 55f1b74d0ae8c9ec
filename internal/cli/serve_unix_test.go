//go:build unix

package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// TestServeInAChild is no test, but the process that startServe runs: signals and a broken standard error need a real one.
func TestServeInAChild(t *testing.T) {
	flags := os.Getenv("CHILD_FLAGS")
	if flags == "" {
		t.Skip("run by other tests")
	}
	os.Exit(Main(context.Background(), strings.Split(flags, "\n"), &Streams{Out: os.Stdout, Err: os.Stderr}))
}

type child struct {
	*os.Process
	base string
	pipe io.Closer
	log  *bufio.Scanner
}

func startServe(t *testing.T, flags ...string) *child {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	command := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestServeInAChild$")
	command.Env = append(os.Environ(), "CHILD_FLAGS=serve\n--listen=127.0.0.1:0\n"+strings.Join(flags, "\n"))
	pipe, err := command.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cancel(); _ = command.Wait() })
	c := &child{Process: command.Process, pipe: pipe, log: bufio.NewScanner(pipe)}
	c.base = gjson.Get(c.awaitLog(t, "listening"), "url").Str
	return c
}

func (c *child) awaitLog(t *testing.T, want string) string {
	t.Helper()
	for c.log.Scan() {
		if strings.Contains(c.log.Text(), want) {
			return c.log.Text()
		}
	}
	t.Fatalf("the log ended without %q", want)
	return ""
}

func TestHangUpReloads(t *testing.T) {
	folder := t.TempDir()
	config, recording := filepath.Join(folder, "models.yaml"), filepath.Join(folder, "record.jsonl")
	configure := func(settings string) {
		if err := os.WriteFile(config, []byte("models:\n  demo: {"+settings+"}\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	configure("backend: " + saying(t, "Old."))
	serve := startServe(t, "--config", config, "--record", recording)
	answers := func(want string) {
		t.Helper()
		if got := askDemo(t, http.DefaultClient, serve.base).Get("choices.0.message.content").Str; got != want {
			t.Errorf("the answer is %q, want %q", got, want)
		}
	}
	answers("Old.")

	configure("backend: " + saying(t, "New."))
	if err := os.Rename(recording, recording+".1"); err != nil {
		t.Fatal(err)
	}
	_ = serve.Signal(syscall.SIGHUP)
	serve.awaitLog(t, "reloaded")
	answers("New.")

	configure("backend: x, retrys: 2")
	_ = serve.Signal(syscall.SIGHUP)
	serve.awaitLog(t, `line 2: unknown key \"retrys\"`)
	answers("New.")

	for path, want := range map[string]string{recording + ".1": `["Old."]`, recording: `["New.","New."]`} {
		lines, _ := os.ReadFile(path)
		if got := gjson.GetBytes(lines, "..#.reply").Raw; got != want {
			t.Errorf("%s has the replies %s, want %s", path, got, want)
		}
	}
}

func TestClosedLogDoesNotEndTheProcess(t *testing.T) {
	serve := startServe(t, "--backend", saying(t, "Hi."))
	_ = serve.pipe.Close()
	for range 20 {
		askDemo(t, http.DefaultClient, serve.base)
	}
}

func TestUnreadLogDoesNotHoldRequests(t *testing.T) {
	serve := startServe(t, "--backend", saying(t, "Hi."))
	client, long := &http.Client{Timeout: 30 * time.Second}, strings.Repeat("x", 256)
	for range maxUnwrittenLog / len(long) { // each line is half as long again
		response, err := client.Get(fmt.Sprint(serve.base, "/", long))
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
	askDemo(t, client, serve.base)
	serve.awaitLog(t, "lines were dropped")
}
