//go:build e2e

// Package rig starts the real programs that the end-to-end tests drive: toolhoist, llama-server, vLLM, Ollama and nginx.
// Each listens on a free loopback port, is stopped when its test ends, and has its log shown if that test failed.
package rig

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience bounds every wait. It is generous because the tests must pass on a loaded machine.
const Patience = 2 * time.Minute

// startPatience is for vLLM, whose first start compiles all the Python that it imports.
const startPatience = 8 * time.Minute

const logLinesShown = 40

var howToInstall = map[string]string{
	"llama-server":  `micromamba install -c conda-forge "llama.cpp=*=cpu*", or brew install llama.cpp`,
	"ollama":        `micromamba install -c conda-forge "ollama=*=cpu*", or see https://ollama.com/download`,
	"vllm":          "bash .ci/install FOLDER, which puts it in FOLDER/bin",
	"otlp-receiver": "go install -C e2e/internal/rig/otlp-receiver .",
	"nginx":         "micromamba install -c conda-forge nginx, or apt-get install nginx",
	"buildah":       "apt-get install buildah",
	"python3":       "Python 3.11 or later, from your system's package manager",
}

// Command prepares a program on the PATH, and fails the test with installation advice if it is missing.
// The program gets SIGTERM when the test ends, and none of the developer's settings for the programs under test.
func Command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		if advice, ok := howToInstall[program]; ok {
			t.Fatalf("this test needs %s on the PATH. Install it: %s", program, advice)
		}
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		prefix, _, _ := strings.Cut(setting, "_")
		return slices.Contains([]string{"TOOLHOIST", "LLAMA", "OLLAMA", "VLLM", "OTEL"}, prefix)
	})
	return cmd
}

// Result is what a finished program left behind.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs cmd to its end, whatever its exit code.
func Run(t *testing.T, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatalf("%s: %v", cmd, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// MustRun runs cmd to its end and returns its standard output. The test fails unless it exits with 0.
func MustRun(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	result := Run(t, cmd)
	if result.Code != 0 {
		t.Fatalf("%s: exit code %d\n%s%s", cmd, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Server is a running program that answers HTTP.
type Server struct {
	// URL is the server's root, with no path.
	URL string

	name    string
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// Start starts cmd, which must listen on addr, and waits until readyPath answers 200.
func Start(t *testing.T, cmd *exec.Cmd, addr, readyPath string) *Server {
	t.Helper()
	name := filepath.Base(cmd.Path)
	s := &Server{
		URL: "http://" + addr, name: name, cmd: cmd, logPath: filepath.Join(t.TempDir(), "log"),
		exited: make(chan struct{}),
	}
	log, err := os.Create(s.logPath)
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdout, cmd.Stderr = log, log
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		t.Fatalf("%s: %v", cmd, err)
	}
	go func() {
		_ = cmd.Wait() // Wait reports the exit code
		close(s.exited)
	}()
	t.Cleanup(func() {
		<-s.exited
		if t.Failed() {
			lines := strings.Split(s.Log(t), "\n")
			t.Logf("%s's log ends:\n%s", name, strings.Join(lines[max(0, len(lines)-logLinesShown):], "\n"))
		}
	})
	within(t, startPatience, name+" to be ready", func() bool {
		select {
		case <-s.exited:
			t.Fatalf("%s: ended before it was ready: %v", cmd, cmd.ProcessState)
		default:
		}
		return answersOK(t.Context(), s.URL+readyPath)
	})
	return s
}

// Log returns all that the server has printed so far.
func (s *Server) Log(t *testing.T) string {
	t.Helper()
	log, err := os.ReadFile(s.logPath)
	if err != nil {
		t.Fatal(err)
	}
	return string(log)
}

// Terminate sends SIGTERM.
func (s *Server) Terminate(t *testing.T) {
	t.Helper()
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatalf("%s: %v", s.cmd, err)
	}
}

// Kill sends SIGKILL, and waits for the server to end.
func (s *Server) Kill(t *testing.T) {
	t.Helper()
	if err := s.cmd.Process.Kill(); err != nil {
		t.Fatalf("%s: %v", s.cmd, err)
	}
	s.Wait(t)
}

// Wait waits for the server to end and returns its exit code.
func (s *Server) Wait(t *testing.T) int {
	t.Helper()
	select {
	case <-s.exited:
	case <-time.After(Patience):
		t.Fatalf("%s: still running after %v", s.cmd, Patience)
	}
	return s.cmd.ProcessState.ExitCode()
}

// Eventually waits until done reports true. The test fails if that takes longer than Patience.
func Eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	within(t, Patience, what, done)
}

func within(t *testing.T, limit time.Duration, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", limit, what)
		}
	}
}

func answersOK(ctx context.Context, url string) bool {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return false
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	return response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

var handedOut sync.Map

// FreeAddr returns a loopback address that nothing listens on and that no other test was given.
func FreeAddr(t *testing.T) string {
	t.Helper()
	for {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		addr := listener.Addr().String()
		if err := listener.Close(); err != nil {
			t.Fatal(err)
		}
		if _, taken := handedOut.LoadOrStore(addr, true); !taken {
			return addr
		}
	}
}

// WriteFile writes text to a new file in a temporary folder of its own, and returns the file's path.
func WriteFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
