package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/cli/configfile"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/internal/store"
	"github.com/toolhoist/toolhoist/proxy"
)

// serveCommand holds the flags of serve. With --config, Backend holds the defaults for every model.
type serveCommand struct {
	Config string `placeholder:"FILE" help:"A YAML file of several models and quorums, in place of --backend."`
	Demo   bool   `help:"Use a built-in scripted backend that leaks a call, and print a curl for each side."`
	Listen string `default:"127.0.0.1:8484" placeholder:"ADDRESS" help:"Where to listen."`
	Check  bool   `help:"Validate the flags and the files that they name, and exit."`

	Backend        proxy.Backend `group:"Replies" embed:""`
	settings.Trust `group:"The backend"`

	APIKey      string   `group:"Security" name:"api-key" placeholder:"KEY" help:"The key that clients must send."`
	RequireKey  bool     `group:"Security" help:"Refuse to listen beyond loopback without --api-key or keys in the config. The image sets it."`
	AllowOrigin []string `group:"Security" placeholder:"ORIGIN" help:"Let the web pages of this origin use the proxy, such as https://app.example.com; * is a wildcard."`
	AllowHost   []string `group:"Security" placeholder:"HOST" help:"Answer under this host name too, when there is no --api-key; * is a wildcard."`
	TLSCert     string   `group:"Security" name:"tls-cert" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate."`
	TLSKey      string   `group:"Security" name:"tls-key" placeholder:"FILE" help:"The certificate's private key."`

	MaxRequests   int           `group:"Operation" default:"4096" placeholder:"N" help:"How many requests may be open at once."`
	MaxBufferedMB int64         `group:"Operation" name:"max-buffered-mb" default:"512" placeholder:"N" help:"How many MiB open requests, their edited copies and their replies may take."`
	Store         string        `group:"Operation" default:"memory" placeholder:"PLACE" help:"Where the Responses API keeps conversations: memory, a file, or redis://HOST:PORT for replicas to share."`
	StoreMB       uint32        `group:"Operation" name:"store-mb" default:"128" placeholder:"N" help:"How many MiB of conversations to keep for the Responses API; 0 keeps none."`
	StoreLifetime time.Duration `group:"Operation" default:"24h" placeholder:"TIME" help:"How long to keep a response after its last use."`
	DrainDelay    time.Duration `group:"Operation" default:"0s" placeholder:"TIME" help:"After SIGTERM, how long to go on accepting requests while /readyz fails."`
	DrainTimeout  time.Duration `group:"Operation" default:"30s" placeholder:"TIME" help:"How long then to wait for open requests."`
	Record        string        `group:"Operation" placeholder:"FILE" help:"Append each conversation and raw reply to this file, for toolhoist parse."`
	Inspect       bool          `group:"Operation" help:"Serve /inspect, a live page of the latest conversations."`
	InspectHost   []string      `group:"Operation" placeholder:"NAME" help:"A host name under which /inspect answers, beside localhost and IP addresses."`
	LogLevel      string        `group:"Operation" enum:"info,warn,error" default:"info" placeholder:"LEVEL" help:"info, warn or error."`
	LogFormat     string        `group:"Operation" enum:"auto,text,json" default:"auto" placeholder:"FORMAT" help:"text, json, or auto for text on a terminal."`
}

// AfterApply is kong's hook for when the flags are in their fields.
func (c *serveCommand) AfterApply(parsed *kong.Context) error {
	markGiven(&c.Backend, parsed)
	return nil
}

func (c *serveCommand) Run(ctx context.Context, streams *Streams, parsed *kong.Context) error {
	return c.redact(c.serve(ctx, streams, parsed))
}

// redact hides a key that was given in place of a file or an address, as in TOOLHOIST_TLS_KEY="$(cat key.pem)".
func (c *serveCommand) redact(err error) error {
	files := []string{c.Config, c.CACert, c.TLSCert, c.TLSKey, c.Record, c.Backend.Warm, c.Backend.Examples}
	addresses := slices.Concat([]string{c.Listen, c.Backend.URL}, c.AllowOrigin, c.AllowHost)
	return settings.Redact(err, append(files, addresses...)...)
}

func (c *serveCommand) serve(ctx context.Context, streams *Streams, parsed *kong.Context) error {
	if err := cmp.Or(c.checkSource(), c.checkKey(parsed)); err != nil {
		return err
	}
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	signal.Ignore(syscall.SIGPIPE) // or a closed log would end the process
	log, flush := c.logger(streams.Err)
	defer flush()
	if c.Demo {
		base, stop, err := fake.Start(fake.Demo())
		if err != nil {
			return err
		}
		defer stop()
		c.Backend.URL, c.Inspect = base, true
	}
	s := &service{serveCommand: c, log: log}
	config, err := s.prepare()
	if s.recording != nil {
		defer s.recording.Close()
	}
	if s.flushTraces != nil {
		defer s.flushTraces()
	}
	if err != nil {
		return err
	}
	if c.Check {
		return s.check(config, streams.Out)
	}
	listener, base, err := s.listen()
	if err != nil {
		return err
	}
	c.limitHeap()
	s.announce(config, listener.Addr(), base)
	if c.Demo {
		if err := s.sendDemoRequests(*config); err != nil {
			return errors.Join(err, listener.Close())
		}
		flush()
		printDemo(streams.Out, c.Backend.URL, base, config.APIKey != "")
	}
	return s.serveUntilStopped(ctx, listener, hangUps)
}

// prepare reads every file and makes the server.
func (s *service) prepare() (*proxy.Config, error) {
	config, err := s.proxyConfig()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.checkExposure(&config), s.loadCertificate()); err != nil {
		return nil, err
	}
	if s.Record != "" && !s.Check {
		s.recording, err = record.Open(s.Record)
		if err != nil {
			return nil, fmt.Errorf("cannot open the file of --record: %w", err)
		}
	}
	if s.Check { // a running proxy may have the file
		config.Store = ""
		if err := store.Validate(s.Store); err != nil {
			return nil, fmt.Errorf("cannot open the store: %w", err)
		}
	}
	config.Log = s.log
	s.flushTraces = s.attachTraces(&config)
	s.attachRecording(&config)
	s.server, err = proxy.New(config)
	return &config, err
}

func (c *serveCommand) proxyConfig() (proxy.Config, error) {
	tlsConfig, err := endpoint.TLS(c.CACert, c.Insecure)
	backend := c.Backend
	backend.Key, backend.TLS = strings.TrimSpace(backend.Key), tlsConfig
	config := proxy.Config{
		Backend: backend,
		APIKey:  strings.TrimSpace(c.APIKey), MaxRequests: c.MaxRequests, MaxRequestBytes: c.MaxBufferedMB << 20,
		DrainDelay: c.DrainDelay, Inspect: c.Inspect, InspectHosts: c.InspectHost,
		AllowOrigins: c.AllowOrigin, AllowHosts: c.AllowHost,
		Store: c.Store, StoreBytes: cmp.Or(int64(c.StoreMB)<<20, -1), StoreLifetime: c.StoreLifetime,
	}
	if err == nil && c.Config != "" {
		err = configfile.Load(c.Config, &config)
	}
	return config, err
}

// listen opens the port and returns the base URL for clients.
func (s *service) listen() (net.Listener, string, error) {
	listener, err := net.Listen("tcp", listenAddress(s.Listen))
	if err != nil {
		return nil, "", cannotListen(err)
	}
	if s.certificate.Load() != nil {
		tlsConfig := &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.certificate.Load(), nil },
			NextProtos:     []string{"http/1.1"},
		}
		return tls.NewListener(listener, tlsConfig), "https://" + listener.Addr().String() + "/v1", nil
	}
	return listener, "http://" + listener.Addr().String() + "/v1", nil
}

func cannotListen(err error) error {
	return fmt.Errorf("cannot listen (choose another address with --listen): %w", err)
}

// listenAddress reads 8484 as 127.0.0.1:8484.
func listenAddress(typed string) string {
	if !strings.Contains(typed, ":") && strings.Trim(typed, "0123456789") == "" {
		return "127.0.0.1:" + typed
	}
	return typed
}

func (s *service) announce(config *proxy.Config, address net.Addr, base string) {
	line := config.Log.Info().Str("url", base).Str("version", currentVersion())
	if listed := settings.Names(s.Backend.URL); len(listed) > 0 {
		for i, typed := range listed {
			url, _ := endpoint.Parse(typed) // the server has taken it
			listed[i] = url.String()
		}
		line.Str("backend", strings.Join(listed, ","))
	} else {
		line.Int("models", len(config.Models)+len(config.Quorums))
	}
	line.Msg("listening")
	if !address.(*net.TCPAddr).IP.IsLoopback() && !needsKey(config) {
		config.Log.Warn().
			Msg("listening beyond loopback with no key: anyone who reaches this port can use the backend; set --api-key")
	}
	s.warnOfBlankKey(config)
	if s.Inspect && !s.Demo {
		config.Log.Warn().Str("page", inspectorURL(base)).Msg("showing conversations")
	}
	if s.Record != "" {
		config.Log.Warn().Str("file", s.Record).Msg("recording conversations")
	}
}

func (s *service) serveUntilStopped(ctx context.Context, listener net.Listener, hangUps <-chan os.Signal) error {
	failed := make(chan error, 1)
	go func() { failed <- s.server.Serve(listener) }()
	for ctx.Err() == nil {
		select {
		case err := <-failed:
			return err
		case <-hangUps:
			s.reload()
		case <-ctx.Done():
		}
	}
	s.log.Info().Msg("stopping: waiting for open requests")
	limit, cancel := context.WithTimeout(context.Background(), s.DrainDelay+s.DrainTimeout)
	defer cancel()
	if s.server.Shutdown(limit) != nil {
		s.log.Warn().Msg("cut the requests that were still open after --drain-timeout")
	}
	return nil
}
