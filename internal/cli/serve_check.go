package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/toolhoist/toolhoist/proxy"
)

func (c *serveCommand) checkSource() error {
	given := 0
	for _, set := range []bool{c.Backend.URL != "", c.Config != "", c.Demo} {
		if set {
			given++
		}
	}
	switch {
	case given == 0:
		return errors.New("serve needs --backend URL, --config FILE or --demo")
	case given > 1:
		return errors.New("give only one of --backend, --config and --demo (each may also be set as TOOLHOIST_...)")
	case c.Config != "" && c.Backend.Key != "":
		return errors.New("with --config, give each model its own api_key_env in place of --backend-key")
	}
	return nil
}

// checkKey refuses --api-key "$UNSET", which would leave the proxy open.
func (c *serveCommand) checkKey(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		if step.Flag != nil && step.Flag.Name == "api-key" && strings.TrimSpace(c.APIKey) == "" {
			return errors.New("--api-key is empty, which would let anyone in: give a key, or leave the flag out")
		}
	}
	return nil
}

func needsKey(config *proxy.Config) bool { return config.APIKey != "" || config.Keys != nil }

// checkExposure enforces --require-key before any port is open.
func (c *serveCommand) checkExposure(config *proxy.Config) error {
	if !c.RequireKey || needsKey(config) {
		return nil
	}
	address, err := net.ResolveTCPAddr("tcp", listenAddress(c.Listen))
	switch {
	case err != nil:
		return cannotListen(err)
	case !address.IP.IsLoopback():
		return fmt.Errorf("no key is set, and %s can be reached from other machines: set TOOLHOIST_API_KEY, or "+
			"TOOLHOIST_REQUIRE_KEY=false if only trusted clients reach this port", c.Listen)
	}
	return nil
}

// warnOfBlankKey only warns, since Compose files and units pass variables on whether or not they are set.
func (s *service) warnOfBlankKey(config *proxy.Config) {
	if _, isSet := os.LookupEnv("TOOLHOIST_API_KEY"); isSet && !needsKey(config) {
		s.log.Warn().Msg("TOOLHOIST_API_KEY is set but blank, so clients need no key")
	}
}

// check finishes serve --check with what only a start would otherwise find. It opens no port, since the proxy that is to
// be reloaded holds that, and creates no file.
func (s *service) check(config *proxy.Config, out io.Writer) error {
	_, port, err := net.SplitHostPort(listenAddress(s.Listen))
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil {
		return cannotListen(err)
	}
	if err := checkAppendable(s.Record); s.Record != "" && err != nil {
		return fmt.Errorf("cannot open the file of --record: %w", err)
	}
	s.warnOfBlankKey(config)
	if s.Config == "" {
		_, err = fmt.Fprintln(out, "The settings are valid.")
	} else {
		_, err = fmt.Fprintf(out, "%s is valid (models: %d, quorums: %d).\n", s.Config, len(config.Models), len(config.Quorums))
	}
	return err
}

func checkAppendable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		_, err = os.Stat(filepath.Dir(path))
		return err
	case err != nil, info.Mode()&fs.ModeNamedPipe != 0: // opening a pipe would wait for its reader
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return file.Close()
}
