package record

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func recordedLine(t *testing.T, reply string) string {
	t.Helper()
	var line bytes.Buffer
	if err := Write(&line, &Exchange{ID: "recorded-1", Reply: reply}); err != nil {
		t.Fatal(err)
	}
	return line.String()
}

func replies(exchanges []Exchange) (list []string) {
	for _, x := range exchanges {
		list = append(list, x.Reply)
	}
	return list
}

func TestOnlyTheTornExchangeIsLost(t *testing.T) {
	first, torn, last := recordedLine(t, "one"), recordedLine(t, "café "+string(opening)), recordedLine(t, "three")
	for cut := 1; cut < len(torn)-1; cut++ {
		for _, text := range []string{
			first + torn[:cut] + "\n" + last, first + torn[:cut] + last, torn[:cut] + first + last, first + last + torn[:cut],
		} {
			exchanges, lines, err := Salvage([]byte(text))
			keepsTheRest := slices.Equal(replies(exchanges), []string{"one", "three"})
			if !IsRecording([]byte(text)) || err != nil || len(lines) != 1 || !keepsTheRest {
				t.Fatalf("%s\ngives %q, torn lines %v, error %v", text, replies(exchanges), lines, err)
			}
		}
	}
	for _, edited := range []string{`{"id": "by hand", "reply": `, strings.Replace(last, "}\n", ",}\n", 1)} {
		if _, _, err := Salvage([]byte(first + edited)); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%s gives %v", edited, err)
		}
	}
}

func TestFileGoesOnInANewLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.jsonl")
	if err := os.WriteFile(path, []byte("torn"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, written := range []string{"one\n", "tw", "three\n"} {
		if _, err := file.Write([]byte(written)); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != "torn\none\ntw\nthree\n" {
		t.Errorf("the file holds %q", got)
	}
}
