package direct

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/toolhoist/toolhoist/internal/backend/endpoint"
)

func clientOf(t *testing.T, handler http.HandlerFunc) Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	url, err := endpoint.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return Client{URL: url, Transport: Transport(nil)}
}

func TestWhatTheServerReceives(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s%s|%s|%s|%s", r.Method, r.Host, r.URL, r.Header.Get("Authorization"),
			r.Header.Get("Content-Type"), body)
	})
	c.Key, c.Header = "k", http.Header{"Host": {"gateway"}}
	for want, body := range map[string][]byte{
		"GET gateway/props|Bearer k||":                    nil,
		"POST gateway/props|Bearer k|application/json|{}": []byte("{}"),
	} {
		status, got, err := c.Fetch(t.Context(), "/props", body)
		if status != http.StatusOK || string(got) != want || err != nil {
			t.Errorf("got %d %q %v, want %q", status, got, err, want)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "/new", http.StatusFound)
		}
	})
	if trip := c.Send(t.Context(), "/old", nil); trip.Status != http.StatusFound || trip.Err != nil {
		t.Errorf("got %d, %v", trip.Status, trip.Err)
	}
}

func TestAnOverlongBodyIsAnError(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, maxBody+1<<20)) })
	if trip := c.Send(t.Context(), "/", nil); !errors.Is(trip.Err, errTooLong) {
		t.Errorf("got %v after %d bytes", trip.Err, len(trip.Body))
	}
}

func TestArrivedGivesTheReadThatCompletedTheBytes(t *testing.T) {
	trip := RoundTrip{Arrivals: []Arrival{{10, 1}, {20, 2}}}
	for size, want := range map[int]time.Duration{1: 1, 10: 1, 11: 2, 99: 2} {
		if got := trip.Arrived(size); got != want {
			t.Errorf("Arrived(%d) = %d, want %d", size, got, want)
		}
	}
}
