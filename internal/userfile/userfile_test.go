package userfile

import "testing"

func TestTextFollowsTheByteOrderMark(t *testing.T) {
	for saved, want := range map[string]string{
		"é\r\n":                 "é\r\n",
		"\xef\xbb\xbfé":         "é",
		"\xff\xfea\x00\xe9\x00": "aé",
		"\xfe\xff\x00a\x00\xe9": "aé",
		"\xe9":                  "\xe9", // no mark, so no guess
		"":                      "",
	} {
		if got, err := Text([]byte(saved)); err != nil || string(got) != want {
			t.Errorf("%q gives %q, %v; want %q", saved, got, err, want)
		}
	}
}
