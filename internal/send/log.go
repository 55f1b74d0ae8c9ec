package send

import (
	"sync"

	"github.com/rs/zerolog"
)

// maxLogged bounds the memory of what has been logged, since clients choose the models' names.
const maxLogged = 4096

// changeLog logs each change to requests the first time that it is made for a model.
type changeLog struct {
	mu     sync.Mutex
	logged map[[2]string]bool
}

func (c *changeLog) once(log *zerolog.Logger, model, explanation string) {
	if explanation == "" {
		return
	}
	key := [2]string{model, explanation}
	c.mu.Lock()
	logged := c.logged[key]
	if c.logged == nil || len(c.logged) >= maxLogged {
		c.logged = map[[2]string]bool{}
	}
	c.logged[key] = true
	c.mu.Unlock()
	if !logged {
		log.Info().Str("model", model).Msg("adapting requests: " + explanation)
	}
}
