package proxy

import (
	"io"
	"time"

	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel/trace"
)

// Config describes a proxy. Only Backend.URL, or else Models, has to be set.
type Config struct {
	// Backend answers every request, unless Models is set.
	Backend Backend
	// Models are the names that clients may ask for, each with its own backend.
	Models map[string]Backend
	// Quorums are further names, each answered by a vote among other names.
	Quorums map[string]Quorum

	// APIKey, if set, must come as a bearer token, or in x-api-key or api-key, on every route that reaches a backend.
	// It is not passed on.
	APIKey string
	// Keys are further keys, by their names, each held to its own models and limits. If this is not nil, callers need a key
	// even while it is empty.
	Keys map[string]Key
	// AllowOrigins are the web pages of other sites that may use the proxy, each as "https://app.example.com",
	// "https://*.example.com" or "*".
	AllowOrigins []string
	// AllowHosts are the names, beside localhost and IP addresses, under which a proxy without keys answers, each as
	// "robot.local", "*.example.com" or "*". If there are none, names are checked only on a loopback address.
	AllowHosts []string
	// MaxRequests is how many requests may be open at once; 4096 if zero.
	MaxRequests int
	// MaxRequestBytes is how much memory the open requests, their edited copies and their replies may take; 512 MiB if zero.
	MaxRequestBytes int64
	// Store is where the Responses API keeps conversations: "memory" or empty, the path of a file, or a redis:// URL.
	Store string
	// StoreBytes is how much it may hold; 128 MiB if zero, and none if negative.
	StoreBytes int64
	// StoreLifetime is how long a stored response is kept after its last use; 24 hours if zero.
	StoreLifetime time.Duration
	// DrainDelay is how long Shutdown goes on accepting requests, with /readyz failing, so that balancers can react.
	DrainDelay time.Duration
	// Record, if set, receives each chat request and the backend's raw reply as a line of JSON. No request waits long
	// for it: while it is stalled, up to 16 MiB wait, and further requests are counted and logged as lost.
	Record io.Writer
	// Inspect serves the page /inspect, which shows the latest conversations to whoever may use the proxy.
	Inspect bool
	// InspectHosts are further host names under which it answers, as are AllowHosts.
	InspectHosts []string
	// Traces, if set, receives a span for each turn, with a child for each attempt. Whoever sets it shuts it down. The
	// build tag slim leaves spans out.
	Traces trace.TracerProvider
	// TraceContent puts the conversations and the replies into those spans.
	TraceContent bool
	// Log receives one line for each request. The zero value logs nothing.
	Log zerolog.Logger
}
