package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// underFaults runs the proxy through what happens to it in production, and fails if it loses more than it must.
func underFaults(binary string) error {
	return errors.Join(killBackend(binary), reloadOften(binary), sendImages(binary))
}

// configured runs toolhoist on the file that config writes for the usual backend's address.
func configured(binary string, config func(path, backend string) error) contender {
	return contender{name: "toolhoist", command: func(folder, port, backend string) (*exec.Cmd, error) {
		path := filepath.Join(folder, "models.yaml")
		return exec.Command(binary, "serve", "--listen", "127.0.0.1:"+port, "--config", path), config(path, backend)
	}}
}

// traffic keeps 100 streams of prose and calls going over all protocols.
type traffic struct {
	stop    atomic.Bool
	running sync.WaitGroup

	completed, cut atomic.Int64 // cut: broken after output had reached the client
	lost           atomic.Pointer[error]
}

func startTraffic(t target) *traffic {
	f := &traffic{}
	for s := range 100 {
		f.running.Go(func() {
			t := t
			t.protocol = protocols[s%len(protocols)]
			time.Sleep(time.Duration(s) * tokenGap / 2) // so that streams are in every phase at any moment
			for turn := s; !f.stop.Load(); turn++ {
				f.fetch(t, [][]string{prose, prose, oneCall}[turn%3])
			}
		})
	}
	return f
}

func (f *traffic) fetch(t target, script []string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	begun := false
	err := fetch(ctx, t, newPlan(len(script), &plan{script: script, gap: tokenGap}), func(int, time.Duration) { begun = true })
	switch {
	case err == nil:
		f.completed.Add(1)
	case begun:
		f.cut.Add(1)
	default:
		f.lost.CompareAndSwap(nil, &err)
	}
}

// await waits for more streams to end.
func (f *traffic) await(more int64) {
	for goal := f.completed.Load() + f.cut.Load() + more; f.completed.Load()+f.cut.Load() < goal && f.lost.Load() == nil; {
		time.Sleep(tokenGap)
	}
}

func (f *traffic) end() error {
	f.stop.Store(true)
	f.running.Wait()
	if err := f.lost.Load(); err != nil {
		return fmt.Errorf("a stream that had not begun was lost: %w", *err)
	}
	return nil
}

// killBackend closes a model's backend with all its connections at once, as the kernel does for a process that is killed.
func killBackend(binary string) error {
	var open atomic.Int64
	doomed, kill, err := fake.Start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		found, ok := plans.Load(planID(r))
		if !ok {
			http.NotFound(w, r)
			return
		}
		open.Add(1)
		defer open.Add(-1)
		time.Sleep(10 * tokenGap) // reading the prompt
		found.(*plan).play(w, r.Context().Done())
	}))
	if err != nil {
		return err
	}
	defer kill()
	return configured(binary, func(path, spare string) error {
		const config = "models:\n  %s: {backend: %q, fallback: spare}\n  spare: {backend: %q}\n"
		return os.WriteFile(path, fmt.Appendf(nil, config, model, doomed, spare), 0o600)
	}).run(func(t target) error {
		f := startTraffic(t)
		f.await(300)
		wasOpen := open.Load()
		kill()
		f.await(900) // past the first time that it is tried again
		err := f.end()
		fmt.Printf("Killed a backend with %d streams on it. Cut after their output had begun: %d. Whole, in all: %d.\n",
			wasOpen, f.cut.Load(), f.completed.Load())
		if err == nil && (f.cut.Load() == 0 || f.cut.Load() >= wasOpen) {
			return errors.New("the streams that had begun should have been cut, and only those")
		}
		return err
	})
}

// reloadOften changes the backend's settings each time, so that each reload replaces its connections.
func reloadOften(binary string) error {
	const reloads = 100
	var write func(round int) error
	return configured(binary, func(path, backend string) error {
		write = func(round int) error {
			const config = "models:\n  %s: {backend: %q, timeout: %ds}\n  round-%d: {backend: %[2]q}\n"
			return os.WriteFile(path, fmt.Appendf(nil, config, model, backend, 600+round, round), 0o600)
		}
		return write(0)
	}).run(func(t target) error {
		process, _ := os.FindProcess(t.pid) // never fails on Linux
		f := startTraffic(t)
		f.await(100)
		var err error
		for round := 1; round <= reloads && err == nil; round++ {
			err = cmp.Or(write(round), process.Signal(syscall.SIGHUP), awaitModel(t, fmt.Sprint("round-", round)))
			f.await(10)
		}
		if err := errors.Join(err, f.end()); err != nil {
			return err
		}
		fmt.Printf("Reloaded %d times. Streams cut: %d. Whole: %d.\n", reloads, f.cut.Load(), f.completed.Load())
		if f.cut.Load() > 0 {
			return errors.New("a reload cut a stream")
		}
		return nil
	})
}

func awaitModel(t target, name string) error {
	for deadline := now() + time.Minute; now() < deadline; time.Sleep(tokenGap) {
		if _, err := get(t.origin + "/v1/models/" + name); err == nil {
			return nil
		}
	}
	return fmt.Errorf("the model %s did not appear", name)
}

func get(url string) ([]byte, error) {
	response, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

// sendImages measures the peak of memory while large requests, each rewritten, all wait for the backend's first word.
func sendImages(binary string) error {
	const requests, size, limit = 30, 8_000_000, 3
	image := `,{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,` +
		strings.Repeat("A", size) + `"}}]}` + ordinary
	return toolhoist(binary, "--tools", "prompt").run(func(t target) error {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
		defer cancel()
		failed := make(chan error, requests)
		var sent []*plan
		for range requests {
			p := newPlan(1, &plan{request: image, mute: true})
			sent = append(sent, p)
			go func() { failed <- fetch(ctx, t, p, nil) }()
		}
		for _, p := range sent {
			select {
			case <-p.arrived:
			case err := <-failed:
				return fmt.Errorf("a large request did not reach the backend: %w", err)
			}
		}
		ratio := t.peakMiB() * (1 << 20) / (requests * size)
		fmt.Printf("%d requests of %d MB with --tools prompt: a peak of %.0f MiB, %.2f times their size.\n",
			requests, size/1_000_000, t.peakMiB(), ratio)
		if ratio > limit {
			return fmt.Errorf("large requests take more than %d times their size", limit)
		}
		return nil
	})
}
