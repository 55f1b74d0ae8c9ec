package cli

import (
	"crypto/tls"
	"fmt"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/proxy"
)

// service is a proxy with the files that SIGHUP opens again.
type service struct {
	*serveCommand
	log         zerolog.Logger
	server      *proxy.Server
	recording   *record.File // nil without --record
	flushTraces func()
	certificate atomic.Pointer[tls.Certificate]
}

// reload renews each file on its own, so that a mistake in the configuration does not hold up a rotation.
func (s *service) reload() {
	if s.recording != nil {
		if err := s.recording.Reopen(); err != nil {
			s.log.Error().Err(err).Msg("cannot reopen the file of --record; the old one stays in use")
		}
	}
	if err := s.loadCertificate(); err != nil {
		s.log.Error().Err(err).Msg("cannot reload the certificate; the old one stays in use")
	}
	config, err := s.proxyConfig()
	if err == nil {
		s.attachRecording(&config)
		err = s.server.Reload(config)
	}
	if err != nil {
		s.log.Error().Err(err).Msg("cannot reload the configuration; the old one stays in use")
		return
	}
	s.log.Info().Int("models", len(config.Models)+len(config.Quorums)).Int("keys", len(config.Keys)).Msg("reloaded")
}

func (s *service) attachRecording(config *proxy.Config) {
	if s.recording != nil {
		config.Record = s.recording
	}
}

func (s *service) loadCertificate() error {
	if s.TLSCert == "" && s.TLSKey == "" {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(s.TLSCert, s.TLSKey)
	if err != nil {
		return fmt.Errorf("HTTPS needs a matching --tls-cert and --tls-key: %w", err)
	}
	s.certificate.Store(&pair)
	return nil
}
