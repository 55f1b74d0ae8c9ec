//go:build e2e

package rig

import (
	"net"
	"os"
	"path/filepath"
	"testing"
)

// LlamaRouter starts llama-server as a router that offers one GGUF file under several names, and loads one at a time.
func LlamaRouter(t *testing.T, gguf string, names ...string) *Server {
	t.Helper()
	addr, folder := FreeAddr(t), t.TempDir()
	for _, name := range names {
		if err := os.Link(gguf, filepath.Join(folder, name+".gguf")); err != nil {
			t.Fatal(err)
		}
	}
	host, port, _ := net.SplitHostPort(addr)
	cmd := Command(t, "llama-server", "--models-dir", folder, "--models-max", "1", "--host", host, "--port", port,
		"--threads", "1", "--parallel", "1", "--ctx-size", "8192")
	cmd.Env = append(cmd.Env, "LLAMA_CACHE="+t.TempDir()) // or it would offer the developer's models too
	return Start(t, cmd, addr, "/health")
}
