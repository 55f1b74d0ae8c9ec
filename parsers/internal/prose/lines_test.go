package prose

import "testing"

func TestEndingOf(t *testing.T) {
	for want, lines := range map[Ending][]string{
		Open:     {"", "Sure", "stop()", "Done :)", "Sure 🙂", "x = 5;"},
		Stop:     {"Done.", "Done! 🎉", "好的。", "ठीक है।", `He said "no."`, "(It is.)", "Wait…"},
		Colon:    {"This:", "**This:**  \r", "例如：", "Voici\u00a0:", "This: 👇"},
		Question: {"Yes?", "Yes?!", "(Yes?)", "_Yes?_", "いい？", "「いい？」", "هل؟", "Ναι\u037e", "Yes? ❤️"},
	} {
		for _, line := range lines {
			if got := EndingOf([]byte(line)); got != want {
				t.Errorf("%q ends as %d, want %d", line, got, want)
			}
		}
	}
}
