package turn

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/prompt"
	"github.com/toolhoist/toolhoist/parsers"
)

// FollowUp helps a model that talks where it should call, as in "The light is off." It asks the model, apart from its
// persona, which call the user's words need. That can draw out a call, so it needs a minimum of confidence.
type FollowUp struct {
	Tools []string // that it may call; any if empty
	First bool     // it is sent before the model speaks, and not after a reply that only announced an act
}

// tools returns those that a follow-up to this request may call. A nil FollowUp allows none.
func (f *FollowUp) tools(r *chat.Request, guarded []string) []parsers.Tool {
	if f == nil {
		return nil
	}
	wantsOtherwise := r.ToolChoice.Required || r.JSONFormat || r.Choices > 1
	if !r.WantsCalls() || wantsOtherwise || r.LastRole() != "user" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Tools), func(t parsers.Tool) bool {
		listed := len(f.Tools) == 0 || slices.Contains(f.Tools, t.Name)
		return !listed || !r.ToolChoice.Allows(t.Name) || slices.Contains(guarded, t.Name)
	})
}

// announces reports whether prose may claim an act. Only a plain, affirmative statement does. Whatever asks, negates or
// apologises may be the model's choice not to act, however it is worded: "I don't think that is safe." The follow-up
// cannot judge that, since it must not read words that may repeat a tool's result.
func announces(prose []byte) bool {
	return chat.Visible(prose) > 0 && !prompt.Asks(chat.View(prose)) && !holdsBack.Match(prose)
}

var holdsBack = regexp.MustCompile(`(?i)n['’]t\b|\bn['’]\pL|` +
	`(^|[^\pL\pM])(` + strings.Join(strings.Fields(negationWords), "|") + `)([^\pL\pM]|$)|` +
	strings.Join(strings.Fields(negationAffixes), "|"))

// negationWords negate, refuse or apologise, a line for each group of languages.
const negationWords = `
	no not never cannot nope unable sorry afraid unfortunately refuse decline unsafe dangerous rather
	nicht nie kein\pL* nein leider gefährlich niet geen nee helaas inte ikke ingen nej nei ei
	ne pas non jamais désolée? não nunca desculpe siento peligroso perigoso dispiace nu
	не нет ні нельзя извините nemohu nelze nem δεν όχι hayır değil üzgünüm
	không chưa lỗi tidak bukan maaf hindi नहीं मत لا لن لم ليس آسف לא אין`

// negationAffixes do so inside a word, or in a script without spaces.
const negationAffixes = `不 没 沒 无法 無法 抱歉 ません ない 申し訳 없 않 못 죄송 ไม่ نمی`
