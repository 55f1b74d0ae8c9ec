package endpoint

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for typed, want := range map[string]string{
		"localhost:8080":                   "http://localhost:8080/v1 localhost:8080 ",
		":8080/":                           "http://127.0.0.1:8080/v1 127.0.0.1:8080 ",
		"HTTP://host/v1/":                  "http://host/v1 host:80 ",
		"https://host/v1/chat/completions": "https://host/v1 host:443 ",
		"http://host/v1/models":            "http://host/v1 host:80 ",
		"http://host/chat/completions":     "http://host host:80 ",
		"http://[::1]:1/openai/v1":         "http://[::1]:1/openai/v1 [::1]:1 /openai",
		"http://host/a%2Fb/v1beta/openai/": "http://host/a%2Fb/v1beta/openai host:80 /a%2Fb/v1beta/openai",
		"":                                 "the URL is empty",
		"ftp://host":                       `the URL "ftp://host" must begin with http`,
		"http://me:secret@host":            "the URL holds a user name",
		"http://me:secret@host:port":       "the URL cannot be read",
		"http://host/v1?key=secret":        "the URL has a query",
		"http:///v1":                       `the URL "http:///v1" has no host`,
	} {
		u, err := Parse(typed)
		if got := u.String() + " " + u.Address() + " " + u.Root; err == nil && got != want {
			t.Errorf("%q gives %q, want %q", typed, got, want)
		}
		if err != nil && (!strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%q gives the error %q, want %q", typed, err, want)
		}
	}
}
