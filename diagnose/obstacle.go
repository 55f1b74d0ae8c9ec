package diagnose

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"

	"github.com/toolhoist/toolhoist/internal/backend/direct"
	"github.com/toolhoist/toolhoist/internal/chat"
)

var (
	unknownModel = regexp.MustCompile(`(?is)\bmodel\b.*(not found|not exist|not available|unknown)|` +
		`(unknown|invalid|no such) model`)
	stillLoading = regexp.MustCompile(`(?i)loading model|model is (currently |still )?loading`)
)

// obstacle explains an answer that says nothing about tool calling because the server could not be asked.
func (t *target) obstacle(trip *direct.RoundTrip) error {
	if trip.Status == 0 {
		return t.unreachable(trip.Err)
	}
	message := chat.ErrorMessage(trip.Body)
	status := trip.Status
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	// nginx: "The plain HTTP request was sent to HTTPS port". Go: "Client sent an HTTP request to an HTTPS server."
	wantsTLS := strings.Contains(message, "HTTP request") && strings.Contains(message, "HTTPS")
	switch {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		return fmt.Errorf("%s redirects (%d) to %s. Redirects are not followed, so that a key stays with the URL "+
			"given: if you trust that address, test it instead",
			trip.URL, status, t.client.secrets.line(trip.Header.Get("Location"), longLine))
	case denied && t.client.secrets.Empty():
		return fmt.Errorf("the server wants a key (%s): give it with --key-env NAME or --key", t.answer(trip))
	case denied:
		return fmt.Errorf("the server refused the key (%s)", t.answer(trip))
	case status == http.StatusTooManyRequests:
		return fmt.Errorf("the server is limiting requests (%s): wait, or try --quick", t.answer(trip))
	case stillLoading.MatchString(message):
		return fmt.Errorf("the model is still loading (%s): try again in a moment", t.answer(trip))
	case status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout:
		return fmt.Errorf("the server, or what stands behind it, is not ready (%s)", t.answer(trip))
	case t.client.URL.Scheme == "http" && wantsTLS:
		return fmt.Errorf("%s speaks TLS: begin the URL with https://", t.client.URL.Host)
	}
	return nil
}

// misdirected explains a chat request that reached no model.
func (t *target) misdirected(r *reply, model string) error {
	switch {
	case r.Status/100 == 4 && unknownModel.MatchString(r.failure):
		choice := ""
		if len(t.listed) > 0 {
			choice = ". It has:" + t.modelList()
		}
		return fmt.Errorf("the server does not know the model %q (%s)%s",
			t.client.secrets.Hide(model), t.answer(r.RoundTrip), choice)
	case r.Status == http.StatusNotFound && !mentionsTools.MatchString(r.failure),
		r.Status == http.StatusMethodNotAllowed, r.notChat:
		return t.wrongPath(r.RoundTrip)
	}
	return nil
}

func (t *target) wrongPath(trip *direct.RoundTrip) error {
	hint := "check the path and the port"
	if t.client.URL.API != "/v1" {
		hint = "most servers have it at " + t.client.URL.Origin() + "/v1"
	}
	return fmt.Errorf("no OpenAI-compatible API was found at %s (%s): %s", trip.URL, t.answer(trip), hint)
}

// answer gives the status and the server's own words.
func (t *target) answer(trip *direct.RoundTrip) string {
	message := t.client.secrets.line(chat.ErrorMessage(trip.Body), longLine)
	switch {
	case strings.Contains(trip.Header.Get("Content-Type"), "html") && strings.HasPrefix(message, "<"):
		message = "a web page"
	case message == "":
		message = "no body"
	}
	return fmt.Sprintf("HTTP %d: %s", trip.Status, message)
}

// unreachable explains why a request got no answer, or only part of one.
func (t *target) unreachable(err error) error {
	address := t.client.URL.Address()
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("the host name %s cannot be resolved", t.client.URL.Hostname())
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		remedy := "use -k to test it anyway"
		if _, ok := errors.AsType[x509.UnknownAuthorityError](bad.Err); ok {
			remedy = "give its CA with --cacert FILE, or use -k to skip the check"
		}
		return fmt.Errorf("the TLS certificate of %s is not trusted (%s): %s",
			address, t.client.secrets.line(bad.Err.Error(), longLine), remedy)
	}
	dial, _ := errors.AsType[*net.OpError](err)
	switch {
	case dial != nil && dial.Op == "dial" && dial.Timeout():
		return fmt.Errorf("%s does not answer: check the address and any firewall", address)
	case strings.Contains(err.Error(), "TLS handshake timeout"): // net/http does not export this error
		return fmt.Errorf("%s does not answer a TLS handshake: if it speaks plain HTTP, begin the URL with http://", address)
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("connection refused: nothing is listening at %s. Is the server running, and on that port?", address)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%s does not speak TLS: begin the URL with http://", address)
	case timedOut(err):
		return fmt.Errorf("%s did not finish its answer in %s: if the model is slow or still loading, raise --max-time",
			address, t.client.Timeout)
	}
	return fmt.Errorf("the request to %s failed: %s", address, t.client.secrets.line(err.Error(), longLine))
}

func timedOut(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return ok && network.Timeout()
}
