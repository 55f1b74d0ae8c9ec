// Package guard keeps a bug in one request or probe from ending the process.
package guard

import (
	"net/http"
	"runtime/debug"

	"github.com/rs/zerolog"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Run turns a panic of run into an error, and logs its stack. Every goroutine that reads a request or a reply needs it.
func Run(log *zerolog.Logger, run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			// The value is left out because it may quote a message.
			log.Error().Type("panic", cause).Bytes("stack", debug.Stack()).Msg("a request failed on a bug")
			err = chat.Errorf(http.StatusInternalServerError, "internal_error", "toolhoist failed on this request; see its log")
		}
	}()
	return run()
}
