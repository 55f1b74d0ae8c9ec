package userfile

import (
	"errors"
	"testing"
)

func TestNumber(t *testing.T) {
	for text, want := range map[string]string{
		"0730": "730", "000": "0", "-0,50": "-0.50", "0,125": "0.125", "+5": "5", "−2": "-2", ",5": "0.5", "5.": "5",
		"1.234": "1.234", "1234,567": "1234.567", "1.234,5": "1234.5", "1,234.5": "1234.5", "1,234,567": "1234567",
		"1.234.567": "1234567", "1\u202f234,5": "1234.5", "1'234": "1234", "1,5E+03": "1.5E+03",
	} {
		if got, err := Number(text); got != want || err != nil {
			t.Errorf("%q: got %q, %v, want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-", ".", "e5", "1,2,3", "1 2", "30%", "07:30", "1.2.3", "NaN", "#DIV/0!"} {
		if got, err := Number(text); !errors.Is(err, ErrNoNumber) {
			t.Errorf("%q: got %q, %v, want no number", text, got, err)
		}
	}
	if _, err := Number("1,234"); err == nil || errors.Is(err, ErrNoNumber) {
		t.Errorf("an ambiguous number gave %v", err)
	}
}
