package cli

import (
	"bufio"
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// serving runs serve on a free port until stop, which returns the rest of its log and its standard output.
func serving(t *testing.T, flags ...string) (base string, stop func() (log, out string)) {
	t.Helper()
	ctx, interrupt := context.WithCancel(context.Background())
	t.Cleanup(interrupt)
	logReader, logWriter := io.Pipe()
	var out bytes.Buffer
	exit, rest := make(chan int, 1), make(chan []byte, 1)
	go func() {
		defer logWriter.Close()
		exit <- Main(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...), &Streams{Out: &out, Err: logWriter})
	}()
	lines := bufio.NewReader(logReader)
	first, _ := lines.ReadString('\n')
	base = gjson.Get(first, "url").Str
	if base == "" {
		t.Fatalf("serve did not start: %s", first)
	}
	go func() { text, _ := io.ReadAll(lines); rest <- text }()
	return base, func() (string, string) {
		interrupt()
		if <-exit != 0 {
			t.Error("serve did not exit with 0")
		}
		return string(<-rest), out.String()
	}
}

func askDemo(t *testing.T, client *http.Client, base string) gjson.Result {
	t.Helper()
	response, err := client.Post(base+"/chat/completions", "application/json", strings.NewReader(demoRequest))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return gjson.ParseBytes(body)
}

func TestServeDemoRecordsWhatParseReplays(t *testing.T) {
	recording := filepath.Join(t.TempDir(), "exchanges.jsonl")
	if err := os.WriteFile(recording, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TOOLHOIST_RECORD", recording)
	base, stop := serving(t, "--demo")
	if got := askDemo(t, http.DefaultClient, base).Get("choices.0.message.tool_calls.0.function.name").Str; got != "get_weather" {
		t.Errorf("the call is %q", got)
	}
	if code := Main(context.Background(), []string{"health", base}, &Streams{Out: io.Discard, Err: io.Discard}); code != 0 {
		t.Errorf("health exits with %d while serve runs", code)
	}
	if log, out := stop(); strings.Count(out, "curl ") != 2 || strings.Contains(log, "beyond loopback") {
		t.Errorf("want two curl commands and no warning, got:\n%s\n%s", out, log)
	}
	if _, _, code := runWithInput("", "health", base); code != exitFault {
		t.Errorf("health exits with %d once serve has stopped", code)
	}
	if info, err := os.Stat(recording); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the recording is not private: %v, %v", info.Mode(), err)
	}
	var replayed bytes.Buffer
	Main(context.Background(), []string{"parse", recording}, &Streams{Out: &replayed, Err: &replayed})
	if !strings.Contains(replayed.String(), "get_weather") || strings.Contains(replayed.String(), "<tool_call>") {
		t.Errorf("parse gives:\n%s", &replayed)
	}
}

func TestServeWarnsBeyondLoopbackWithoutAKey(t *testing.T) {
	for key, warns := range map[string]bool{"": true, "k": false} {
		t.Setenv("TOOLHOIST_API_KEY", key)
		_, stop := serving(t, "--demo", "--listen", "0.0.0.0:0")
		if log, _ := stop(); strings.Contains(log, "beyond loopback") != warns {
			t.Errorf("with the key %q the log is: %s", key, log)
		}
	}
}

func TestServeHTTPS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	both := filepath.Join(t.TempDir(), "both.pem")
	if err := os.WriteFile(both, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600); err != nil {
		t.Fatal(err)
	}
	base, stop := serving(t, "--demo", "--tls-cert", both, "--tls-key", both)
	defer stop()
	got := askDemo(t, donor.Client(), base).Get("choices.0.finish_reason").Str
	if got != "tool_calls" || !strings.HasPrefix(base, "https:") {
		t.Errorf("%s finishes with %q", base, got)
	}
}

func TestServeRefusesToStart(t *testing.T) {
	for flags, want := range map[string]string{
		"":                              "needs --backend URL",
		"--demo --backend x":            "only one of",
		"--backend ftp://x":             "must begin with http",
		"--demo --retries=-1":           "retries: it cannot be negative",
		"--demo --safe a,b --guarded b": `the tool "b" cannot be safe too`,
		"--demo --tools always":         "must be one of",
		"--demo --tls-cert none.pem":    "needs a matching --tls-cert and --tls-key",
		"--demo --listen nowhere":       "cannot listen",
		"--demo --api-key=":             "--api-key is empty",
		"--config none.yaml":            "cannot read the configuration",
	} {
		var said bytes.Buffer
		code := Main(context.Background(), append([]string{"serve"}, strings.Fields(flags)...), &Streams{Out: &said, Err: &said})
		if code != exitCannotRun || !strings.Contains(said.String(), want) {
			t.Errorf("serve %s exits with %d and says %q; want %d and %q", flags, code, &said, exitCannotRun, want)
		}
	}
}
