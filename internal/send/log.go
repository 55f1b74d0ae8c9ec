package send

import (
	"math"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// maxLogged bounds the memory of what has been logged, since clients choose the models' names.
const maxLogged = 4096

// changeLog keeps what is said of a model from being logged with every request.
type changeLog struct {
	mu     sync.Mutex
	logged map[[2]string]time.Time
}

// once logs a change to requests the first time that it is made for a model.
func (c *changeLog) once(log *zerolog.Logger, model, explanation string) {
	if explanation != "" && c.isDue(model, explanation, math.MaxInt64) {
		log.Info().Str("model", model).Msg("adapting requests: " + explanation)
	}
}

// warn logs a fault that the operator has to cure, once a minute while it lasts.
func (c *changeLog) warn(log *zerolog.Logger, model, message string) {
	if c.isDue(model, message, time.Minute) {
		log.Warn().Str("model", model).Msg(message)
	}
}

func (c *changeLog) isDue(model, message string, every time.Duration) bool {
	key := [2]string{model, message}
	c.mu.Lock()
	defer c.mu.Unlock()
	if last, logged := c.logged[key]; logged && time.Since(last) < every {
		return false
	}
	if c.logged == nil || len(c.logged) >= maxLogged {
		c.logged = map[[2]string]time.Time{}
	}
	c.logged[key] = time.Now()
	return true
}
