package settings

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolhoist/toolhoist/internal/secret"
)

// plainForms are the shapes that no issued key has. Keys have too many shapes to list those instead.
var plainForms = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`\pL?\p{Ll}{0,11}`,                   // a short word: always
	`-?[\d.]{1,7} ?[a-z]{0,2}`,           // an amount: 400ms
	`(?:\w+://)?[\w.\[\]:-]*:\d{1,5}`,    // an address: localhost:8080
	`\w+://[\w.:*-]+(?:/[a-z\d]{0,12})*`, // a URL with no more than a short path: https://host/v1
	`[^@=?\n]*\.[a-zA-Z]{1,5}`,           // a file with an extension: certs/ca.pem
	`(?:[.~]{0,2}/[\w.-]{1,32}){2,}/?`,   // a path: /etc/toolhoist/models
}, "|") + `)$`)

// MayBeKey reports whether something that a user typed may be a key or a password, wherever it was typed.
func MayBeKey(typed string) bool {
	if plainForms.MatchString(typed) {
		return false
	}
	_, err := os.Stat(typed)
	return err != nil
}

// Redact hides those of the typed values that may be keys, for an error from code that repeats what it was given.
func Redact(err error, typed ...string) error {
	return Hide(err, slices.DeleteFunc(slices.Clone(typed), func(text string) bool { return !MayBeKey(text) })...)
}

// Hide takes keys out of an error, where they may stand quoted as by %q, or in lower case.
func Hide(err error, keys ...string) error {
	var forms []string
	for _, key := range keys {
		for _, form := range []string{key, strings.ToLower(key)} {
			quoted := strconv.Quote(form)
			forms = append(forms, strings.TrimSpace(form), quoted[1:len(quoted)-1])
		}
	}
	secrets := secret.New(forms...)
	if err == nil || !secrets.In(err.Error()) {
		return err
	}
	return errors.New(secrets.Hide(err.Error()))
}
