package proxy

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// What one caller sends, or makes the model say, must not change another caller's reply.

func saying(words string) string { return with(question, "messages.0.content", `"`+words+`"`) }

// answering is a backend with a reply for each last message. It gives the one for "Hi" to the proxy's own sample.
func answering(replies map[string]string) *script {
	return responding(func(request gjson.Result) fake.Reply {
		reply := replies[request.Get("messages.@reverse.0.content").Str]
		if stop := request.Get("stop").Str; stop != "" {
			reply, _, _ = strings.Cut(reply, stop)
		}
		return fake.Reply{Content: reply}
	})
}

func (p *running) awaitSample(backend *script) {
	p.eventually("the proxy's own sample", func() bool { return backend.last().Get("messages.0.content").Str == "Hi" })
}

func TestAClosingTagInOneReplyCostsNoOtherItsCall(t *testing.T) {
	backend := answering(map[string]string{"Hi": "Hello.", "Say it.": "Here:\n</think>\nThere.", "Go.": leakedCall + "Done."})
	p := proxyFor(t, backend, Backend{})
	p.ask(saying("Say it."))
	p.awaitSample(backend)
	p.ask(with(saying("Go."), "stream", "true")).is(t, calls("Done.", weatherCall))
}

func TestAStopWordRunsNoOtherCallersDraft(t *testing.T) {
	backend := answering(map[string]string{"Hi": "Hm.</think>Hello.", "Go.": leakedCall + " No, wait.</think>Better not."})
	p := proxyFor(t, backend, Backend{})
	p.ask(saying("Hi"))
	p.eventually("the open block to be known", func() bool { return p.ask(with(saying("Hi"), "stream", "true")).reasoning != "" })
	p.ask(with(saying("Hi"), "stop", `"</"`))
	p.ask(with(saying("Go."), "stream", "true")).is(t, says("Better not."))
}

func TestAnErrorThatQuotesOneCallerAdaptsNoOther(t *testing.T) {
	for _, planted := range []string{"does not support tools", "--tool-call-parser", "roles must alternate"} {
		backend := responding(func(request gjson.Result) fake.Reply {
			if request.Get("user").Exists() && request.Get("messages.#").Int() == 5 {
				return refusal(400, "unknown user: "+request.Get("user").Str)
			}
			return fake.Reply{Content: "Mild."}
		})
		p := proxyFor(t, backend, Backend{})
		body := with(question, "messages", secondTurn)
		p.ask(with(body, "user", `"`+planted+`"`))
		p.eventually("the proxy's own sample", func() bool { return len(backend.generations()) < len(backend.seen()) })
		p.ask(body).is(t, says("Mild."))
		sent := backend.generations()
		equal(t, planted, sent[len(sent)-1].Raw, body)
	}
}
