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
		"ftp://host":                       `the URL must begin with http`,
		"http://me:secret@host":            "the URL holds a user name",
		"http://me:secret@host:port":       "the URL holds a user name or password",
		"http://host/v1?key=secret":        "the URL has a query",
		"http:///v1":                       `the URL has no host`,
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

func TestNoErrorShowsAPassword(t *testing.T) {
	for _, typed := range []string{
		"http://me:sword/fish@host", "http://me:12/sword@host", "http:/me:sword@host", "http//me:sword@host", "me:sword#1@host",
		"http://me:sword/@host", "host:sword", "sword://host", "http://host/%sword",
	} {
		if _, err := Parse(typed); err == nil || strings.Contains(strings.ReplaceAll(err.Error(), "password", ""), "sw") {
			t.Errorf("%s gives %v", typed, err)
		}
	}
}
