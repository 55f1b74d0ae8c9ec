//go:build e2e

package rig

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// VLLM is a real `vllm serve` whose worker, which would compute the tokens, is replaced by the one in the folder vllm.
// A start is costly, so the cases that need the same flags take turns on one server.
type VLLM struct {
	*Server
	script string
}

// Rule is a reply of the scripted model. The first rule that fits is spoken.
type Rule struct {
	If           string `json:"if"`      // text that the prompt has to hold
	UnderGrammar bool   `json:"grammar"` // only for a request with a schema
	Say          string `json:"say"`
}

// vllmTurns lets two servers run at a time, since each needs over a gigabyte.
var vllmTurns = make(chan struct{}, 2)

// StartVLLM starts vLLM with Qwen's markers in its tokenizer, and a ChatML template that lists tools.
func StartVLLM(t *testing.T, flags ...string) *VLLM {
	t.Helper()
	template := WriteFile(t, "template.jinja", ListsTools+ChatML)
	return startVLLM(t, "chatml", append(flags, "--chat-template", template, "--trust-request-chat-template"))
}

// StartMistralVLLM starts vLLM with Mistral's own tokenizer, which takes no template.
func StartMistralVLLM(t *testing.T) *VLLM {
	t.Helper()
	return startVLLM(t, "mistral", []string{"--tokenizer-mode", "mistral"})
}

func startVLLM(t *testing.T, tokenizer string, flags []string) *VLLM {
	t.Helper()
	vllmTurns <- struct{}{}
	t.Cleanup(func() { <-vllmTurns })

	addr, model, code := FreeAddr(t), t.TempDir(), filepath.Join(Root(), "e2e", "internal", "rig", "vllm")
	host, port, _ := net.SplitHostPort(addr)
	serve := Command(t, "vllm", append([]string{
		"serve", model, "--served-model-name", ModelName, "--host", host, "--port", port,
		"--distributed-executor-backend", "scripted_executor.Scripted",
		// The scripted worker has no cache, and takes a prompt in one step.
		"--enforce-eager", "--no-async-scheduling", "--no-enable-prefix-caching", "--max-num-batched-tokens", "8192",
	}, flags...)...)
	MustRun(t, Command(t, pythonOf(t, serve), filepath.Join(code, "make_model.py"), model, tokenizer))

	v := &VLLM{script: WriteFile(t, "script.json", "[]")}
	serve.Env = append(serve.Env, "PYTHONPATH="+code, "SCRIPT="+v.script,
		"VLLM_NO_USAGE_STATS=1", "HF_HUB_OFFLINE=1", "VLLM_HOST_IP="+host, "GLOO_SOCKET_IFNAME=lo", "OMP_NUM_THREADS=1",
		"VLLM_WORKER_MULTIPROC_METHOD=fork", // so that the engine does not import everything again
		"PYTHONDONTWRITEBYTECODE=",          // or each start compiles all that it imports
	)
	v.Server = Start(t, serve, addr, "/health")
	return v
}

// pythonOf returns the interpreter of the environment that holds a program.
func pythonOf(t *testing.T, program *exec.Cmd) string {
	t.Helper()
	path, err := filepath.EvalSymlinks(program.Path)
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(filepath.Dir(path), "python")
}

// Script replaces the model's replies.
func (v *VLLM) Script(t *testing.T, rules ...Rule) {
	t.Helper()
	text, err := json.Marshal(rules)
	if err == nil {
		err = os.WriteFile(v.script+".new", text, 0o600)
	}
	if err == nil {
		err = os.Rename(v.script+".new", v.script)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Prompts returns all that the model has been given.
func (v *VLLM) Prompts(t *testing.T) []gjson.Result { return v.logged(t, "prompt") }

// Unspoken returns, for each request that has ended, how many tokens of its script were left.
func (v *VLLM) Unspoken(t *testing.T) []gjson.Result { return v.logged(t, "unspoken") }

func (v *VLLM) logged(t *testing.T, field string) []gjson.Result {
	t.Helper()
	lines, err := os.ReadFile(v.script + ".log")
	if err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
	return gjson.GetBytes(lines, "..#."+field).Array()
}

// Under returns the server as it would be if started with another template: a relay adds that to each request.
func (v *VLLM) Under(t *testing.T, template string) *Server {
	t.Helper()
	target, err := url.Parse(v.URL)
	if err != nil {
		t.Fatal(err)
	}
	relay := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			body, _ := io.ReadAll(r.In.Body) // vLLM refuses a body that was cut short
			if gjson.GetBytes(body, "messages").Exists() {
				body, _ = sjson.SetBytes(body, "chat_template", template)
			}
			r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		},
		Transport:     &http.Transport{DisableKeepAlives: true},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	})
	t.Cleanup(relay.Close)
	return &Server{URL: relay.URL}
}
