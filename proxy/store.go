package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/toolhoist/toolhoist/internal/api/responses"
	"github.com/toolhoist/toolhoist/internal/store"
)

func openStore(config *Config) (*responses.Store, error) {
	if config.StoreLifetime < 0 {
		return nil, errors.New("the lifetime of stored responses cannot be negative")
	}
	limits := store.Limits{Bytes: cmp.Or(config.StoreBytes, 128<<20), Lifetime: cmp.Or(config.StoreLifetime, 24*time.Hour)}
	opened, err := responses.OpenStore(config.Store, limits, config.Log)
	if err != nil {
		return nil, fmt.Errorf("cannot open the store: %w", err)
	}
	return opened, nil
}
