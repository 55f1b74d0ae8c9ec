package task

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
)

// Confidence is what the proxy measured of a call, delivered or not.
type Confidence struct {
	Name        string  `json:"name"`
	Probability float64 `json:"probability"`
	Delivered   bool    `json:"delivered"`
	FollowUp    bool    `json:"follow_up,omitempty"`
}

// Tokens are stored as pairs of a text and its logprob: [["Hi", -0.0312], ["!", 0]].
type Tokens []chat.Token

// MarshalJSON keeps five decimals, which is more than the report shows of their product.
func (t Tokens) MarshalJSON() ([]byte, error) {
	pairs := make([][2]any, len(t))
	for i, token := range t {
		pairs[i] = [2]any{token.Text, json.Number(strconv.FormatFloat(math.Round(token.Logprob*1e5)/1e5+0, 'f', -1, 64))}
	}
	return json.Marshal(pairs)
}

// UnmarshalJSON reads the pairs.
func (t *Tokens) UnmarshalJSON(text []byte) error {
	*t = nil
	for _, pair := range gjson.ParseBytes(text).Array() {
		if pair.Get("0").Type != gjson.String || pair.Get("1").Type != gjson.Number {
			return errors.New("each of a reply's tokens is a text and a number")
		}
		*t = append(*t, chat.Token{Text: pair.Get("0").Str, Logprob: pair.Get("1").Num})
	}
	return nil
}
