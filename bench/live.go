package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/bench/internal/results"
	"github.com/toolhoist/toolhoist/bench/internal/runner"
	"github.com/toolhoist/toolhoist/internal/term"
	"github.com/toolhoist/toolhoist/internal/userfile"
)

// runLive returns all that the folder's results hold, and those of the runs that o asks for. It returns them with the
// error if only the writing of a file failed.
func runLive(ctx context.Context, o Options, log io.Writer) (*results.Results, []*results.Run, error) {
	s, err := o.chosenSuite()
	if err != nil {
		return nil, nil, err
	}
	personas, err := readPersonas(o.Personas, s)
	if err != nil {
		return nil, nil, err
	}
	all, err := o.startResults(o.Out, s)
	if err != nil {
		return nil, nil, err
	}
	all.Suite.VoiceLimits = o.voiceLimits(all.Suite.VoiceLimits)
	for _, run := range all.Models {
		run.FillCallCounts(ctx, s.Tasks)
	}
	conn, err := o.connect(ctx, o.Backend, o.Key)
	if err != nil {
		return nil, nil, err
	}
	defer conn.Close()
	runs, err := plan(ctx, o, s, conn, personas, log)
	for i := 0; err == nil && i < len(runs); i++ {
		runs[i], err = addRun(all, runs[i])
	}
	if err != nil {
		return nil, nil, err
	}
	gates, err := newGates(o, s, runs, log)
	if err != nil {
		return nil, nil, err
	}
	for _, run := range runs {
		run.Complete = len(runner.Missing(run, s.Tasks)) == 0
	}
	folder, err := openFolder(o.Out, o.Resume, all, gates, log)
	if err != nil {
		return nil, nil, err
	}
	for i := 0; err == nil && i < len(runs); i++ {
		err = complete(ctx, conn, runs[i], s, folder, log)
	}
	if err != nil {
		return nil, nil, errors.Join(resumable(ctx, err, folder.path), folder.finish(log))
	}
	return all, runs, folder.finish(log)
}

func (o Options) chosenSuite() (suite, error) {
	s, err := openSuite(o.Suite)
	if err != nil {
		return s, err
	}
	return s.only(o.Surfaces)
}

func (o Options) connect(ctx context.Context, address, key string) (*runner.Connection, error) {
	return runner.Connect(ctx, address, key, o.TLS, cmp.Or(o.Timeout, 10*time.Minute))
}

// complete makes the trials that run lacks.
func complete(ctx context.Context, conn *runner.Connection, run *results.Run, s suite, f *folder, log io.Writer) error {
	jobs := runner.Missing(run, s.Tasks)
	if len(jobs) == 0 {
		return nil
	}
	bar := newProgress(log, run, len(jobs))
	defer bar.end()
	return conn.Run(ctx, run, jobs, func() error {
		run.Complete = bar.advance()
		return f.checkpoint()
	})
}

// plan probes every model before any is run, so that a wrong name does not show up an hour later.
func plan(
	ctx context.Context, o Options, s suite, conn *runner.Connection, personas []*results.Persona, log io.Writer,
) ([]*results.Run, error) {
	var asked []string
	for _, model := range o.Models {
		if !slices.Contains(asked, model) {
			asked = append(asked, model)
		}
	}
	models, err := conn.Models(ctx, asked)
	if err != nil {
		return nil, err
	}
	conditions := results.Conditions{
		Started: time.Now().UTC().Truncate(time.Second), Toolhoist: o.Version, Host: thisHost(),
		Settings: results.Settings{
			Temperature: *cmp.Or(o.Temperature, &s.Temperature), MaxTokens: cmp.Or(o.MaxTokens, s.MaxTokens),
			Seed: o.Seed, Repeats: max(o.Repeats, 1), Proxy: o.Proxy,
		},
	}
	var runs []*results.Run
	for _, model := range models {
		conditions.Backend, err = conn.Probe(ctx, model)
		if err != nil {
			return nil, err
		}
		found := conditions.Backend
		fmt.Fprint(log, term.Safe(fmt.Sprintf("%s answers (server: %s; tools in a raw request: %s).\n", model,
			strings.TrimSpace(found.Kind+" "+found.Version), found.Tools)))
		for _, persona := range personas {
			run := &results.Run{Model: model, Label: o.Label, Conditions: conditions, Trials: []results.Trial{}}
			if persona != nil {
				run.Persona = new(*persona)
			}
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// readPersonas returns nil, for the suite's own persona, and then the candidates.
func readPersonas(paths []string, s suite) ([]*results.Persona, error) {
	groups := s.groups()
	if len(paths) > 0 && s.severalPersonas() {
		return nil, fmt.Errorf("a persona belongs to one surface: add --surface with one of %s", strings.Join(groups, ", "))
	}
	personas := []*results.Persona{nil}
	for i, path := range paths {
		text, err := readPersona(path)
		persona := &results.Persona{Name: stem(path), Text: text}
		switch {
		case err != nil:
			return nil, err
		case slices.Contains(paths[:i], path):
			continue
		case slices.ContainsFunc(paths, func(other string) bool { return other != path && stem(other) == stem(path) }):
			persona.Name = path
		}
		personas = append(personas, persona)
	}
	return personas, nil
}

func readPersona(path string) (string, error) {
	data, err := userfile.Read(path)
	text := strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n"))
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot read the persona: %w", err)
	case text == "":
		return "", fmt.Errorf("the persona %s is empty", path)
	case !utf8.ValidString(text):
		return "", fmt.Errorf("the persona %s is not UTF-8: save it in that encoding", path)
	}
	return text, nil
}

func thisHost() results.Host {
	host := results.Host{OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.NumCPU()}
	info, _ := os.ReadFile("/proc/cpuinfo") // other systems go without the CPU's name
	for line := range strings.Lines(string(info)) {
		key, value, _ := strings.Cut(line, ":")
		key = strings.TrimSpace(key)
		if key == "model name" || key == "Model" { // the latter on a Raspberry Pi
			host.CPU = strings.TrimSpace(value)
		}
	}
	return host
}
