//go:build !slim

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/toolhoist/toolhoist/diagnose"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/userfile"
	"github.com/toolhoist/toolhoist/internal/voice"
)

// The key's flag is not called api-key, because TOOLHOIST_API_KEY is the proxy's own key and must not be sent anywhere.
type diagnoseCommand struct {
	URL string `arg:"" optional:"" help:"The server, such as localhost:8080 or https://host/v1."`

	Model string `placeholder:"NAME" help:"The model to test; needed if the server has several."`
	All   bool   `help:"Test every model that the server lists."`
	Quick bool   `help:"Run the weather test alone."`
	Data  string `short:"d" placeholder:"@FILE" help:"Test your own chat request: JSON, @FILE, or @- for stdin."`
	Demo  bool   `help:"Test a built-in scripted backend; needs no server."`
	JSON  bool   `help:"Print the report as JSON."`

	Protocol  string `placeholder:"NAME" help:"The API that your client uses: chat (the default), responses, ollama or messages."`
	FailOnAny bool   `help:"Exit with 1 if any check fails, not only the deciding one."`

	Key       string   `aliases:"api-key" placeholder:"KEY" help:"The server's key, sent as a bearer token."`
	KeyEnv    string   `aliases:"api-key-env" placeholder:"NAME" help:"Read the key from this environment variable."`
	Header    []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"Add a header to every request."`
	Insecure  bool     `short:"k" help:"Accept any TLS certificate."`
	CACert    string   `name:"cacert" placeholder:"FILE" help:"Trust the PEM certificates in this file."`
	MaxTime   string   `short:"m" default:"120" placeholder:"SECONDS" help:"Limit for each request."`
	MaxTokens int      `placeholder:"N" help:"The token cap of each reply (default: 256, or 2048 if the model reasons)."`
	Verbose   bool     `short:"v" help:"Show every request and raw response on standard error."`

	Voice voice.Limits `embed:""`
}

func (c *diagnoseCommand) Help() string {
	return "Exits with 0 if tool calling works, 1 if it does not, and 2 if the test could not run."
}

func (c *diagnoseCommand) Run(ctx context.Context, streams *Streams) error {
	options, err := c.options(streams.In)
	if err != nil {
		return settings.Redact(err, c.MaxTime)
	}
	works, err := diagnose.Run(ctx, options, streams.Out, streams.Err)
	if err == nil && !works {
		return errFault
	}
	return settings.Redact(err, c.CACert, c.Protocol)
}

func (c *diagnoseCommand) options(in io.Reader) (o diagnose.Options, err error) {
	o = diagnose.Options{
		URL: c.URL, Demo: c.Demo, Model: c.Model, All: c.All, Quick: c.Quick, JSON: c.JSON, Verbose: c.Verbose,
		Key: c.Key, KeyVariable: c.KeyEnv, Insecure: c.Insecure, CACert: c.CACert, MaxTokens: c.MaxTokens,
		VoiceFirstWord: c.Voice.FirstWord, VoiceReply: c.Voice.Reply,
		FailOnAny: c.FailOnAny, Protocol: c.Protocol,
	}
	switch {
	case c.URL == "" && !c.Demo:
		return o, errors.New("give the server's URL, as in: toolhoist diagnose localhost:8080; or try --demo")
	case c.URL != "" && c.Demo:
		return o, errors.New("--demo takes no URL")
	case c.All && c.Model != "":
		return o, errors.New("give --model or --all, not both")
	case c.MaxTokens < 0:
		return o, errors.New("--max-tokens must be above zero")
	}
	if c.KeyEnv != "" {
		// The name is not repeated: with a stray $ in front, it is the key.
		o.Key = os.Getenv(c.KeyEnv)
		if o.Key == "" {
			return o, errors.New("the variable that --key-env names is empty or not exported; give its name without $")
		}
	}
	o.MaxTime, err = curlSeconds(c.MaxTime)
	if err != nil {
		return o, err
	}
	o.Header, err = curlHeaders(c.Header)
	if err != nil {
		return o, err
	}
	o.Request, err = curlData(c.Data, in)
	return o, err
}

// curlSeconds reads a number of seconds, or a duration with its unit.
func curlSeconds(typed string) (time.Duration, error) {
	limit, err := time.ParseDuration(typed)
	if err != nil {
		limit, err = time.ParseDuration(typed + "s")
	}
	if err != nil || limit <= 0 {
		return 0, fmt.Errorf("--max-time must be a number of seconds above zero, not %q", typed)
	}
	return limit, nil
}

var headerLine = regexp.MustCompile("^([-\\w!#$%&'*+.^`|~]+):([^\\x00-\\x08\\x0a-\\x1f\\x7f]*)$")

func curlHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for i, line := range lines {
		parts := headerLine.FindStringSubmatch(strings.TrimSpace(line))
		if parts == nil { // it may hold a key, so it is not repeated
			return nil, fmt.Errorf("header %d is not of the form 'Name: value' on one line", i+1)
		}
		header.Add(parts[1], strings.TrimSpace(parts[2]))
	}
	return header, nil
}

func curlData(typed string, in io.Reader) ([]byte, error) {
	path, isFile := strings.CutPrefix(typed, "@")
	switch {
	case typed == "":
		return nil, nil
	case !isFile && !strings.HasPrefix(strings.TrimSpace(typed), "{"):
		return nil, errors.New("-d takes a JSON object, or @ and the name of a file")
	case !isFile:
		return []byte(typed), nil
	}
	data, err := readRequest(path, in)
	if err != nil {
		return nil, fmt.Errorf("cannot read the request: %w", err)
	}
	if len(data) == 0 {
		return nil, fmt.Errorf("the request in %s is empty", typed)
	}
	return data, nil
}

func readRequest(path string, in io.Reader) ([]byte, error) {
	if path != "-" {
		return userfile.Read(path)
	}
	data, err := io.ReadAll(in)
	if err != nil {
		return nil, err
	}
	return userfile.Text(data)
}
