//go:build e2e && linux

package e2e_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

// It builds the Dockerfile's last stage and runs it in a chroot, which needs no daemon and pulls nothing. A chroot shares the
// machine's network, so the proxy is told to listen on loopback. buildah ends it with SIGKILL, so no drain is seen.
func TestTheImageServesTheDemoAsAPlainUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run an image as another user without a set-up for rootless containers")
	}
	files, storage := t.TempDir(), t.TempDir()
	buildah := func(args ...string) *exec.Cmd {
		own := []string{
			"--root",
			filepath.Join(storage, "root"),
			"--runroot",
			filepath.Join(storage, "run"),
			"--storage-driver",
			"vfs",
		}
		return rig.Command(t, "buildah", slices.Concat(own, args)...)
	}
	output := func(args ...string) string { return strings.TrimSpace(rig.MustRun(t, buildah(args...))) }

	rig.MustRun(t, rig.Command(t, filepath.Join(rig.Root(), "scripts", "image-files.sh"), "ci", files, "slim"))
	output("build", "--isolation", "chroot", "--pull-never", "--format", "docker", "--build-context", "files="+files,
		"--tag", "toolhoist", rig.Root())
	config := gjson.Get(output("inspect", "--type", "image", "toolhoist"), "Docker.config")
	container := output("from", "--pull-never", "toolhoist")
	words := func(path string) (list []string) {
		for _, word := range config.Get(path).Array() {
			list = append(list, word.Str)
		}
		return list
	}
	run := func(command []string, variables ...string) *exec.Cmd {
		args := []string{"run", "--isolation", "chroot"}
		for _, variable := range variables {
			args = append(args, "--env", variable)
		}
		return buildah(slices.Concat(args, []string{container, "--"}, command)...)
	}
	serve, healthCheck := slices.Concat(words("Entrypoint"), words("Cmd")), words("Healthcheck.Test")[1:]

	if refused := rig.Run(
		t,
		run(append(serve, "--check"), "TOOLHOIST_DEMO=true"),
	); !strings.Contains(
		refused.Stderr,
		"no key is set",
	) {
		t.Errorf("without a key, it exits with %d: %s", refused.Code, refused.Stderr)
	}
	addr := rig.FreeAddr(t)
	listen := "TOOLHOIST_LISTEN=" + addr
	if early := rig.Run(t, run(healthCheck, listen)); !strings.Contains(early.Stderr, "no answer") || early.Code == 0 {
		t.Errorf("with no proxy, the health check exits with %d: %s", early.Code, early.Stderr)
	}

	settings := []string{listen, "TOOLHOIST_DEMO=true", "TOOLHOIST_API_KEY=the-key", "TOOLHOIST_STORE=/data/responses.db"}
	proxy := rig.Start(t, run(serve, settings...), addr, "/healthz")
	rig.MustRun(t, run(healthCheck, listen))
	response := respondOverHTTP(t, proxy.URL+"/v1/responses", http.Header{"Authorization": {"Bearer the-key"}},
		`"model":"demo","input":"What is the weather in Tokyo?","tools":[{"type":"function","name":"get_weather"}]`)
	if response.Get(`output.#(type=="function_call").name`).Str != "get_weather" || !response.Get("store").Bool() {
		t.Errorf("the demo answers %s", response)
	}
	stored, err := os.Stat(filepath.Join(output("mount", container), "data", "responses.db"))
	if err != nil {
		t.Fatal(err)
	}
	if user := stored.Sys().(*syscall.Stat_t).Uid; user != 65532 {
		t.Errorf("the proxy runs as user %d", user)
	}
}
