package userfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// ErrNoNumber is Number's error for a text that is no number in any spelling.
var ErrNoNumber = errors.New("it is not a number")

var (
	// decimal has the sign, the whole part without its leading zeros, the fraction and the exponent.
	decimal = regexp.MustCompile(`^(?:\+|(-))?0*(\d*)(?:[.,](\d*))?([eE][-+]?\d+)?$`)
	// eitherWay is 1234 in London and 1.234 in Paris.
	eitherWay = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
	// grouped holds, under each separator of thousands, the spellings in which it can be nothing else.
	grouped = map[string]*regexp.Regexp{
		",": regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}((,\d{3})+|(,\d{3})*\.\d+)$`),
		".": regexp.MustCompile(`^[-+]?[1-9]\d{0,2}\.\d{3}((\.\d{3})+|(\.\d{3})*,\d+)$`),
		" ": regexp.MustCompile(`^[-+]?[1-9]\d{0,2}( \d{3})+([.,]\d+)?$`),
	}
	typeset = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "’", " ", "'", " ")
)

// Number spells as JSON a number as people and spreadsheets write it: "0730" is 730, "0,5" is 0.5, and "1.234,5" is 1234.5.
// It does not guess at "1,234".
func Number(text string) (string, error) {
	text = strings.TrimSpace(typeset.Replace(text))
	if eitherWay.MatchString(text) {
		return "", fmt.Errorf("%s could be %s or %s: write one of those", text, strings.Replace(text, ",", "", 1),
			strings.Replace(text, ",", ".", 1))
	}
	for separator, spelling := range grouped {
		if spelling.MatchString(text) {
			text = strings.ReplaceAll(text, separator, "")
			break
		}
	}
	parts := decimal.FindStringSubmatch(text)
	if parts == nil || !strings.ContainsAny(strings.TrimSuffix(text, parts[4]), "0123456789") {
		return "", ErrNoNumber
	}
	sign, whole, fraction, exponent := parts[1], parts[2], parts[3], parts[4]
	if whole == "" {
		whole = "0"
	}
	if fraction != "" {
		fraction = "." + fraction
	}
	return sign + whole + fraction + exponent, nil
}
