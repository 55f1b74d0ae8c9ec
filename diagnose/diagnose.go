// Package diagnose tests whether tool calling works at an OpenAI-compatible endpoint, says whether the model or the
// server is at fault, and names the fix.
package diagnose

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/voice"
)

// Options says what to test and how. Only URL, or else Demo, has to be set.
type Options struct {
	// URL is the server's address, its base URL or its chat route.
	URL string
	// Demo tests a built-in scripted backend instead.
	Demo bool
	// Model is the model to test. If empty, it is the one that Request names, or the only one that the server lists.
	Model string
	// All tests every model that the server lists.
	All bool
	// Protocol is how the agent asks: "chat" (completions), "responses", "ollama" or "messages". If empty, it is the one
	// whose route URL ends with, or else "chat".
	Protocol string
	// Quick runs the deciding test alone.
	Quick bool
	// FailOnAny makes a failure of any check count as one of the deciding test does.
	FailOnAny bool
	// Request, a chat request with tools, takes the place of the weather test and of the other built-in questions.
	Request []byte

	// Key is sent as a bearer token.
	Key string
	// KeyVariable stands for the key in printed commands; TOOLHOIST_KEY if empty.
	KeyVariable string
	// Header is added to every request.
	Header http.Header
	// CACert is a file of PEM certificates to trust.
	CACert string
	// Insecure accepts any certificate.
	Insecure bool
	// MaxTime limits each request; two minutes if zero.
	MaxTime time.Duration
	// MaxTokens caps each reply. If zero the cap is 256, or 2048 for a model that reasons.
	MaxTokens int
	// VoiceFirstWord and VoiceReply are how long a voice agent can wait; 0.4 s and 5 s if zero.
	VoiceFirstWord, VoiceReply time.Duration

	// JSON makes the report JSON instead of text.
	JSON bool
	// Verbose writes every request and answer to the log.
	Verbose bool
}

func (o Options) voiceLimits() voice.Limits {
	return voice.Limits{FirstWord: o.VoiceFirstWord, Reply: o.VoiceReply}
}

// Run tests the endpoint, and writes the report to out and its progress to log. works is true if the verdict on every
// model is "ok" and, with FailOnAny, no check failed. An error means that the test could not be run, and
// never holds the key.
func Run(ctx context.Context, options Options, out, log io.Writer) (works bool, err error) {
	if err := options.voiceLimits().Check(); err != nil {
		return false, err
	}
	if options.Demo {
		base, stop, err := fake.Start(demoBackend())
		if err != nil {
			return false, err
		}
		defer stop()
		options.URL, options.Key, options.Header = base, "", nil
	}
	target, err := newTarget(options, log)
	if err != nil {
		return false, err
	}
	defer target.progress.clear()
	works, err = target.run(ctx, out)
	if ctx.Err() != nil {
		return false, errors.New("interrupted")
	}
	return works, err
}

// target is the endpoint under test and what is known of it, whatever the model.
type target struct {
	options  Options
	client   *client
	progress *progress
	own      *check // made from Options.Request
	identity backend.Identity
	listed   []string
}

func newTarget(options Options, log io.Writer) (*target, error) {
	t := &target{options: options, progress: newProgress(log, options.Verbose)}
	var err error
	if options.Request != nil {
		t.own, err = ownCheck(options.Request)
		if err != nil {
			return nil, err
		}
		t.options.Model = cmp.Or(t.options.Model, gjson.GetBytes(options.Request, "model").Str)
	}
	t.client, err = newClient(options, log)
	return t, err
}

func (t *target) run(ctx context.Context, out io.Writer) (bool, error) {
	t.progress.show("asking " + t.client.URL.String() + " for its models")
	models, err := t.models(ctx)
	if err != nil {
		return false, err
	}
	// A server that hides its own routes is still worth testing; the first chat request shows any real obstacle.
	t.identity, _ = t.client.Server().Identify(ctx)

	var reports []*report
	for _, model := range models {
		found, err := t.testModel(ctx, model)
		t.progress.clear()
		if ctx.Err() != nil || (err != nil && !t.options.All) {
			return false, err
		}
		if err != nil {
			found.Error = err.Error()
		}
		reports = append(reports, found)
		if !t.options.JSON {
			newPrinter(out).report(found, len(reports) > 1)
		}
	}
	if err := t.conclude(out, reports); err != nil {
		return false, err
	}
	untested := func(r *report) bool { return r.Error != "" }
	faulty := func(r *report) bool {
		failsOtherCheck := t.options.FailOnAny && r.anyFailed()
		return !untested(r) && (r.Verdict != verdictOK || failsOtherCheck)
	}
	switch {
	case slices.ContainsFunc(reports, faulty):
		return false, nil
	case slices.ContainsFunc(reports, untested):
		return false, errors.New("not every model could be tested")
	}
	return true, nil
}

func (t *target) conclude(out io.Writer, reports []*report) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	switch {
	case t.options.JSON && t.options.All:
		return encoder.Encode(struct {
			Version int       `json:"version"`
			Models  []*report `json:"models"`
		}{reportVersion, reports})
	case t.options.JSON:
		return encoder.Encode(reports[0])
	case len(reports) > 1:
		newPrinter(out).overview(reports)
	}
	return nil
}

// models returns the models to test.
func (t *target) models(ctx context.Context) ([]string, error) {
	listing := t.client.Send(ctx, t.client.URL.API+"/models", nil)
	for _, id := range gjson.GetBytes(listing.Body, "data.#.id").Array() {
		t.listed = append(t.listed, id.String())
	}
	named := t.options.Model != "" && !t.options.All
	// A key may be good for chat and not for the list, and some servers have no list.
	if named && listing.Status != 0 {
		return []string{t.options.Model}, nil
	}
	if err := t.obstacle(listing); err != nil {
		return nil, err
	}
	switch {
	case listing.Status != http.StatusOK || !gjson.GetBytes(listing.Body, "data").Exists():
		return nil, fmt.Errorf("%w. If the path is right and the server lists no models, give --model", t.wrongPath(listing))
	case len(t.listed) == 0:
		return nil, errors.New("the server lists no models: load or pull one, or name it with --model")
	case len(t.listed) > 1 && !t.options.All:
		return nil, fmt.Errorf("the server has %d models; choose one with --model, or test each with --all:%s",
			len(t.listed), t.modelList())
	}
	return t.listed, nil
}

func (t *target) modelList() string {
	list := ""
	for _, name := range t.listed {
		list += "\n  " + t.client.secrets.line(name, longLine)
	}
	return list
}
