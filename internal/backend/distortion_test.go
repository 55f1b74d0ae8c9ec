package backend

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestDrafts(t *testing.T) {
	const (
		measured = `{"token":"a","logprob":0,"top_logprobs":[{"token":"a","logprob":0}]}`
		empty    = `{"token":"b","logprob":0,"top_logprobs":[]}`
		absent   = `{"token":"b","logprob":0}`
	)
	for tokens, want := range map[string]bool{
		measured + "," + measured: false,
		measured + "," + empty:    true,
		measured + "," + absent:   true, // as Ollama passes it on
		empty + "," + empty:       true, // without the first token
		absent + "," + absent:     false,
		empty + `,{"token":"c","logprob":-0.1,"top_logprobs":[]}`: false,
		measured + `,{"token":"","logprob":0,"top_logprobs":[]}`:  false,
	} {
		var drafts Drafts
		drafts.Add(gjson.Parse("[" + tokens + "]"))
		if drafts.Seen(Unknown) != want {
			t.Errorf("%s: seen is %t", tokens, !want)
		}
	}
}

func TestDraftsInAStream(t *testing.T) {
	// In a stream, m is a piece of text with its logprobs, and b one that is bare.
	for _, c := range []struct {
		kind   Kind
		stream string
		want   bool
	}{
		{LlamaCpp, "mmm", false},
		{LlamaCpp, "mmb", false},
		{LlamaCpp, "mbm", true}, // a draft from the prompt, such as an argument's value
		{LlamaCpp, "bbb", true},
		{Ollama, "mbm", true},
		{Ollama, "bbb", false},
		{Unknown, "mbm", false},
	} {
		var drafts Drafts
		for _, piece := range c.stream {
			if piece == 'm' {
				drafts.Add(gjson.Parse(`[{"token":"a","logprob":0,"top_logprobs":[{"token":"a","logprob":0}]}]`))
			}
			drafts.AddText()
		}
		if drafts.Seen(c.kind) != c.want {
			t.Errorf("%s on %s: seen is %t", c.stream, c.kind, !c.want)
		}
	}
}
