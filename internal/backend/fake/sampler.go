package fake

import (
	"math"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// Sampler is a backend that works its logprobs out from logits, in the ways that real servers do. For each token of its
// script the model would rather have written "Well", or else "Hm", if Doubt is above 0.
type Sampler struct {
	// Script returns the reply's tokens.
	Script func(request gjson.Result) []string
	// Doubt is how far the logit of "Well" lies above that of the token.
	Doubt float64

	Masks   bool // a grammar rules the other tokens out before the logprobs are taken, as on vLLM
	Tempers bool // the temperature comes before them too, unless it is 0, as on SGLang; its default is 0.6
	Logits  bool // they are not made into logprobs at all
	Drafts  bool // only the first token is measured, as on llama-server under speculative decoding
}

func (s Sampler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := readRequest(r)
	tokens := s.Script(request)
	if request.Get("max_tokens").Int() == 1 {
		tokens = []string{"Hi"}
		if request.Get("response_format").Exists() {
			tokens = []string{"{"}
		}
	}
	var content []object
	for i, token := range tokens {
		entry := object{"token": token, "logprob": 0, "top_logprobs": []object{}}
		if i == 0 || !s.Drafts {
			alternatives := s.alternatives(request, token)
			entry["logprob"], entry["top_logprobs"] = alternatives[0]["logprob"], alternatives
		}
		content = append(content, entry)
	}
	w.Header().Set("Content-Type", "application/json")
	write(w, "", object{"model": request.Get("model").Str, "choices": []object{{
		"index": 0, "message": object{"role": "assistant", "content": strings.Join(tokens, "")}, "finish_reason": "stop",
		"logprobs": object{"content": content},
	}}})
}

// alternatives begin with the token itself.
func (s Sampler) alternatives(request gjson.Result, token string) (list []object) {
	logits := []float64{10, 10 + s.Doubt, 9 + s.Doubt}
	hasGrammar := request.Get("response_format").Exists() || request.Get("tool_choice").Str == "required" ||
		request.Get("tools.0.function.strict").Bool()
	if s.Masks && hasGrammar {
		logits[1], logits[2] = math.Inf(-1), math.Inf(-1)
	}
	temperature := 1.0
	if asked := request.Get("temperature"); s.Tempers && !asked.Exists() {
		temperature = 0.6
	} else if s.Tempers && asked.Num > 0 {
		temperature = asked.Num
	}
	var sum float64
	for _, logit := range logits {
		sum += math.Exp(logit / temperature)
	}
	if s.Logits {
		sum = 1
	}
	for i, text := range []string{token, "Well", "Hm"} {
		list = append(list, object{"token": text, "logprob": max(logits[i]/temperature-math.Log(sum), -9999)})
	}
	return list
}
