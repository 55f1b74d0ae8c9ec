// Package storetest starts a real Valkey for the tests of stores.
package storetest

import (
	"net"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"
)

// Password is that of every server. It needs percent-encoding in a URL.
const Password = "s3cret/pass#word"

// Valkey is a server on a loopback port, which is killed when its test ends. It saves nothing.
type Valkey struct {
	Addr string
	// URL has the password in it.
	URL string

	t       testing.TB
	flags   []string
	running *exec.Cmd
}

// StartValkey skips the test if there is no valkey-server on the PATH.
func StartValkey(t testing.TB, flags ...string) *Valkey {
	t.Helper()
	if _, err := exec.LookPath("valkey-server"); err != nil {
		t.Skip("this test needs valkey-server on the PATH. Install it: micromamba install -c conda-forge valkey-server")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	v := &Valkey{Addr: address.String(), URL: "redis://:s3cret%2Fpass%23word@" + address.String(), t: t}
	v.flags = append([]string{
		"--bind",
		"127.0.0.1",
		"--port",
		strconv.Itoa(address.Port),
		"--requirepass",
		Password,
		"--save",
		"",
		"--dir",
		t.TempDir(),
	}, flags...)
	t.Cleanup(v.Kill)
	v.Start()
	return v
}

// Start starts the server again after Kill, and waits until it listens.
func (v *Valkey) Start() {
	v.t.Helper()
	cmd := exec.Command("valkey-server", v.flags...)
	if err := cmd.Start(); err != nil {
		v.t.Fatal(err)
	}
	v.running = cmd
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", v.Addr)
		if err == nil {
			_ = conn.Close()
			return
		}
		if time.Now().After(deadline) {
			v.t.Fatalf("valkey-server did not start: %v", err)
		}
	}
}

// Kill ends the server at once.
func (v *Valkey) Kill() {
	if v.running != nil {
		_ = v.running.Process.Kill()
		_ = v.running.Wait()
		v.running = nil
	}
}

// Do sends one command, and returns its reply.
func (v *Valkey) Do(command string, arguments ...any) any {
	v.t.Helper()
	conn, err := redis.DialURL(v.URL)
	if err != nil {
		v.t.Fatal(err)
	}
	defer conn.Close()
	reply, err := conn.Do(command, arguments...)
	if err != nil {
		v.t.Fatal(err)
	}
	return reply
}
