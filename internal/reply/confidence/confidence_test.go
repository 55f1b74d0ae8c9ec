package confidence

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// reply reads tokens that are parted by |. One that ends in ~P has that probability, and the others are certain.
func reply(written string) *Reply { return replyTo("", written) }

func replyTo(asked, written string) *Reply {
	var tokens []chat.Token
	for token := range strings.SplitSeq(written, "|") {
		text, odds, _ := strings.Cut(token, "~")
		p, err := strconv.ParseFloat(odds, 64)
		if err != nil {
			p = 1
		}
		tokens = append(tokens, chat.Token{Text: text, Logprob: math.Log(p)})
	}
	return NewReply(tokens, asked)
}

func TestMeasure(t *testing.T) {
	const hermes = `<tool_call>~0.5|{"name": "|go~0.8|", "arguments": {"to": "|hall~0.5|"}}|</tool_call>~0.1|~0.1`
	toHall := func(before string) Call { return Call{Name: "go", Arguments: `{"to":"hall"}`, Before: before} }
	for name, test := range map[string]struct {
		written string
		call    Call
		want    float64
	}{
		"from the opener to the last value": {hermes, toHall(""), 0.2},
		"after prose that names the tool":   {"I~0.1| go~0.1| now.~0.1|\n~0.1|" + hermes, toHall("I go now."), 0.2},
		"after reasoning":                   {"<think>|Use~0.1| go.~0.1|</think>~0.1|" + hermes, toHall("Use go."), 0.2},
		"after prose with a token missing":  {"好~0.1|我去~0.1|" + hermes, toHall("好的我去"), 0.2},
		"before prose":                      {hermes + "|The~0.1| hall~0.1", toHall(""), 0.2},
		"in Python's syntax":                {`[~0.5|Go~0.8|(to='|hall~0.5|')]|~0.1`, toHall(""), 0.2},
		"forced":                            {`{"~0.001|name": "|go~0.8|", "arguments":| {~0.1|"to": "|hall~0.5|"}}~0.1`, Call{"go", `{"to":"hall"}`, "", true, false}, 0.4},
		"a number, and not its bracket":     {`go|(|by|=|3~0.5|)~0.5`, Call{Name: "go", Arguments: `{"by":3}`}, 0.5},
		"with the arguments in another order": {
			`go|(|b|=|2~0.5|,|a|=|1~0.5|)`, Call{Name: "go", Arguments: `{"a":1,"b":2}`}, 0.25,
		},
		"free text with other escapes": {
			`say|('|it~0.5|\'s~0.5| a~0.5| fine~0.5|\nday~0.5|')`, Call{Name: "say", Arguments: `{"text":"it's a fine\nday"}`}, 0.5,
		},
	} {
		if got, ok := reply(test.written).Measure(test.call); !ok || math.Abs(got-test.want) > 1e-9 {
			t.Errorf("%s: got %v, %v; want %v", name, got, ok, test.want)
		}
	}
}

func TestFreeTextCostsTheSameAtAnyLength(t *testing.T) {
	for _, length := range []int{1, 5, 50, 5000} {
		written := `write~0.9|(text="|` + strings.Repeat("word ~0.7|", length) + `")`
		got, _ := reply(written).Measure(Call{Name: "write", Arguments: `{"text":"` + strings.Repeat("word ", length) + `"}`})
		if math.Abs(got-0.63) > 1e-6 {
			t.Errorf("%d words: got %v", length, got)
		}
	}
}

func TestTheUsersOwnWordsAreCertainInFreeText(t *testing.T) {
	const asked = "Add buy oat milk, for Ann or Zoë."
	for written, want := range map[string]float64{
		"Buy~0.25| oat~0.25| milk~0.25": 1,
		"milk~0.25|,~0.25| Zoë~0.25":    math.Cbrt(0.25),
		"oat~0.25| cakes~0.25":          0.5,
		"get~0.25| bread~0.25":          0.25,
		"oat~0.25| milk~0.25|y~0.25":    math.Cbrt(0.25 * 0.25), // another word, though it begins with theirs
		"Ann~0.25":                      0.25,                   // a choice between two that they named
	} {
		text := strings.NewReplacer("~0.25", "", "|", "").Replace(written)
		got, _ := replyTo(asked, `add|(text="|`+written+`|")`).Measure(Call{Name: "add", Arguments: `{"text":"` + text + `"}`})
		if math.Abs(got-want) > 1e-9 {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestEachCallHasItsOwnTokens(t *testing.T) {
	r := reply(`<c>|go~0.5|(to="hall")|</c>|Then~0.1|<c>~0.9|go|(to="|den~0.9|")|</c>`)
	first, _ := r.Measure(Call{Name: "go", Arguments: `{"to":"hall"}`})
	second, _ := r.Measure(Call{Name: "go", Arguments: `{"to":"den"}`, Before: "Then"})
	if math.Abs(first-0.5) > 1e-9 || math.Abs(second-0.81) > 1e-9 {
		t.Errorf("got %v and %v", first, second)
	}
}

func TestTokensThatDoNotSpellTheNameMeasureNothing(t *testing.T) {
	for _, written := range []string{"", `<tool_call>|",| {"|city`, "get_date|()"} {
		if got, ok := reply(written).Measure(Call{Name: "get_time", Arguments: "{}"}); ok {
			t.Errorf("%q: got %v", written, got)
		}
	}
}

func TestAnyTokensGiveAProbability(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"go", "to", "a b", `"`, "}", "", " ", "\n", "</think>", "é"[:1], "1"}
	some := func(between string) (text string) {
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))] + between
		}
		return text
	}
	for range 5000 {
		r := replyTo(some(" "), some("~0.5|"))
		for range 3 {
			arguments := `{"to":` + chat.Quote(some("")) + `,"a":[1,` + chat.Quote(some("")) + `]}`
			if p, _ := r.Measure(Call{"go", arguments, some(""), random.IntN(2) == 0, random.IntN(2) == 0}); !(p >= 0 && p <= 1) {
				t.Fatalf("got %v for %q", p, r.text)
			}
		}
	}
}
