package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// A contender makes the command that runs it in a folder, on a port, in front of a backend's host and port.
type contender struct {
	name     string
	command  func(folder, port, backend string) (*exec.Cmd, error)
	protocol *protocol // chat completions if nil
}

func toolhoist(binary string, flags ...string) contender {
	return contender{name: "toolhoist", command: func(_, port, backend string) (*exec.Cmd, error) {
		args := []string{"serve", "--listen", "127.0.0.1:" + port, "--backend", backend}
		return exec.Command(binary, append(args, flags...)...), nil
	}}
}

const nginxConfig = `daemon off; master_process off; user root; pid nginx.pid;
events { worker_connections 8192; }
http {
    access_log off; keepalive_requests 1000000; client_max_body_size 64m; client_body_buffer_size 2m;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    upstream backend { server %s max_fails=0; keepalive 256; keepalive_requests 1000000; }
    server {
        listen 127.0.0.1:%s;
        location / { proxy_pass http://backend; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_buffering off; }
    }
}`

func nginx() contender {
	return contender{name: "nginx", command: func(folder, port, backend string) (*exec.Cmd, error) {
		err := os.WriteFile(filepath.Join(folder, "nginx.conf"), fmt.Appendf(nil, nginxConfig, backend, port), 0o600)
		return exec.Command("nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"), err
	}}
}

func liteLLM(program string) contender {
	return contender{name: "LiteLLM", command: func(folder, port, backend string) (*exec.Cmd, error) {
		config := filepath.Join(folder, "config.yaml")
		err := os.WriteFile(config, fmt.Appendf(nil,
			"model_list: [{model_name: %s, litellm_params: {model: openai/%[1]s, api_base: 'http://%s/v1', api_key: none}}]",
			model, backend), 0o600)
		command := exec.Command(program, "--config", config, "--host", "127.0.0.1", "--port", port)
		// It would download a price list, and it does not start without a key.
		command.Env = append(os.Environ(), "LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_MASTER_KEY="+key)
		return command, err
	}}
}

// target is a running proxy with a backend of its own.
type target struct {
	origin   string
	pid      int
	protocol *protocol
}

// run starts the contender afresh, hands it to measure, and stops it.
func (c contender) run(measure func(target) error) error {
	base, stop, err := fake.Start(http.HandlerFunc(backend))
	if err != nil {
		return err
	}
	defer stop()
	folder, err := os.MkdirTemp("", "load")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := spare.Addr().(*net.TCPAddr)
	_ = spare.Close()
	command, err := c.command(folder, strconv.Itoa(address.Port), strings.TrimSuffix(strings.TrimPrefix(base, "http://"), "/v1"))
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(folder, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	if command.Start() != nil {
		return fmt.Errorf("cannot start %s: is %s installed?", c.name, command.Args[0])
	}
	running, ended := context.WithCancel(context.Background())
	go func() {
		defer ended()
		_ = command.Wait()
	}()
	defer func() {
		client.CloseIdleConnections()
		_ = command.Process.Kill()
		<-running.Done()
	}()
	if !accepts(running, address.String()) {
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start: %s", c.name, said[max(0, len(said)-1000):])
	}
	return measure(target{"http://" + address.String(), command.Process.Pid, cmp.Or(c.protocol, chatCompletions)})
}

func accepts(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return conn.Close() == nil
		}
	}
	return false
}

// cpu adds up the time that the process's threads have run.
func (t target) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", t.pid))
	for _, path := range threads {
		total += time.Duration(field(path, 0))
	}
	return total
}

func (t target) residentMiB() float64 {
	return field(fmt.Sprintf("/proc/%d/statm", t.pid), 1) * float64(os.Getpagesize()) / (1 << 20)
}

func (t target) peakMiB() (peak float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", t.pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &peak) // zero for a process that has ended
	return peak / 1024
}

func (t target) descriptors() int {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", t.pid))
	return len(open)
}

// field reads a number from a file in /proc. It is 0 for a thread that has ended.
func field(path string, index int) float64 {
	text, _ := os.ReadFile(path)
	fields := strings.Fields(string(text))
	if index >= len(fields) {
		return 0
	}
	number, _ := strconv.ParseFloat(fields[index], 64)
	return number
}

// firstOf keeps thousands of like failures to one line.
func firstOf(errs []error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
