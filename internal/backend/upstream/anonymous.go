package upstream

import "time"

// Anonymous returns a client of the same backend that sends no key, for a caller who has shown none. It must be closed.
func (c *Client) Anonymous(timeout time.Duration) *Client { return New(c.URL, "", c.pool.tls, timeout) }
