//go:build e2e

package inspector_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/toolhoist/toolhoist/e2e/internal/chromium"
	"github.com/toolhoist/toolhoist/e2e/internal/rig"
	"github.com/toolhoist/toolhoist/internal/backend/fake"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/proxy"
)

func TestMain(m *testing.M) { rig.Main(m) }

const driving = `{"model":"m","messages":[{"role":"user","content":"Go."}],"tools":[{"type":"function","function":{"name":"drive",` +
	`"parameters":{"type":"object","properties":{"speed":{"type":"number","maximum":2}}}}}]}`

func leak(name, arguments string) string {
	return `<tool_call>{"name": "` + name + `", "arguments": ` + arguments + "}</tool_call>\n"
}

// afterAsking opens the page on one request, whose id is "asked".
func afterAsking(t *testing.T, settings proxy.Backend, reply fake.Reply, body string) *chromium.Tab {
	t.Helper()
	settings.URL = replying(t, reply)
	origin := serve(t, proxy.Config{Backend: settings})
	post(t, origin+chatPath, body, "X-Request-Id", "asked")
	b := chromium.Open(t, origin+"/inspect")
	b.ShowsOnly(".facts code", "asked")
	return b
}

func TestOnlyADeliveredCallIsGreen(t *testing.T) {
	slow, fast, unknown := leak("drive", `{"speed": 1}`), leak("drive", `{"speed": 9}`), leak("fly", "{}")
	b := afterAsking(t, proxy.Backend{Strict: true}, fake.Reply{Content: slow + fast + unknown}, driving)
	b.ShowsOnly("#wrote pre .call", strings.TrimSpace(slow))
	b.Shows("#wrote pre .dropped", `"speed": 9`)
	b.Shows("#wrote pre .dropped", "fly")
	b.Shows("#wrote .rows", "drive: misfit, ")
	b.Shows("#wrote .rows", "fly: the request offers no such tool")
	is(t, b, `new Set([".call", ".dropped"].map(kind => getComputedStyle(wrote.querySelector("pre " + kind)).color)).size`, "2")
	look(t, b, "dropped")

	structured := json.RawMessage(`{"index":0,"function":{"name":"drive","arguments":"{\"speed\":9}"}}`)
	b = afterAsking(t, proxy.Backend{Strict: true}, fake.Reply{Calls: []json.RawMessage{structured}}, driving)
	b.Shows("#wrote .block.dropped", "structured by the backend")
	b.ShowsOnly("#wrote .block.call", "")
}

func TestAMisfitSaysWhatMissedAndAnUnknownToolIsFlagged(t *testing.T) {
	b := afterAsking(t, proxy.Backend{}, fake.Reply{Content: leak("drive", `{"speed": 9}`) + leak("fly", "{}")}, driving)
	b.ShowsOnly("#got .flawed .label", "drive · misfit|fly · unknown tool")
	b.Shows("#got .why", "speed")
	b.Shows("#got .why", "2")
	b.Shows("#list .tag.warn", "unknown tool")
	b.Shows("#did", "fly went out, although")
	b.ShowsOnly("#wrote pre .call, #got .call", "")
	look(t, b, "flawed")
}

func TestASavedRecordingWithholdsWhatWasWithheld(t *testing.T) {
	call := leak("drive", `{"speed": 1}`)
	unsure := fake.Reply{Content: call, Tokens: []chat.Token{{Text: call, Logprob: -0.693}}}
	b := afterAsking(t, proxy.Backend{MinConfidence: 0.9}, unsure, driving)
	b.Shows("#wrote .rows", "drive: low confidence")
	b.ShowsOnly("#wrote pre .call", "")
	saved := rig.WriteFile(t, "saved.jsonl", string(download(t, b, "#save-recording", "asked.jsonl")))
	parsed := rig.MustRun(t, rig.Command(t, rig.Binary(t), "parse", "--json", saved))
	if !strings.Contains(parsed, `"tool_calls":[]`) || !strings.Contains(parsed, "low_confidence") {
		t.Errorf("the recording is parsed as %s", parsed)
	}
}

func TestASelectionSurvivesWhileAReplyGrows(t *testing.T) {
	pieces := make(chan string, 8)
	origin := serve(
		t,
		proxy.Config{Backend: proxy.Backend{URL: backend(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != chatPath {
				http.NotFound(w, r)
				return
			}
			for piece := range pieces {
				fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\n", chat.Quote(piece))
				w.(http.Flusher).Flush()
			}
			fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
		}))}},
	)
	var client sync.WaitGroup
	defer client.Wait()
	finish := sync.OnceFunc(func() { close(pieces) })
	defer finish()
	client.Go(func() { post(t, origin+chatPath, question("m", "Count.")) })
	pieces <- "One, two"
	b := chromium.Open(t, origin+"/inspect")
	for pane, next := range map[string]string{"#got pre": ", and on", "#wrote pre span": ", and more"} {
		b.Shows(pane, "One, two")
		b.Evaluate(
			fmt.Sprintf(
				`(text => getSelection().setBaseAndExtent(text, 5, text, 8))(document.querySelector(%q).firstChild)`,
				pane,
			),
		)
		pieces <- next
		b.Shows(pane, next)
		is(t, b, "getSelection()", "two")
	}
	pieces <- ".\n" + leak("set_light", "{}")
	finish()
	b.Shows("#got .call", "set_light")
	post(t, origin+chatPath, question("m", "A newer one."))
	b.Shows(headlines, "A newer one.")
	is(t, b, "getSelection()", "two")
}

func TestALongReplyLeavesEveryPaneInReach(t *testing.T) {
	long := strings.Repeat("The corridor goes on, and so does this sentence.\n", 4200)
	b := afterAsking(t, proxy.Backend{}, fake.Reply{Content: long + leak("drive", "{}"), Piece: 8000}, driving)
	b.Shows("#got .call", "drive")
	is(
		t,
		b,
		`["#got .call", "#did", "#timeline"].filter(pane => document.querySelector(pane).getBoundingClientRect().top > innerHeight)`,
		"",
	)
	b.Shows("#wrote .label", "characters")
	is(t, b, `document.querySelector("#got pre").textContent.length > 200000`, "true")
	look(t, b, "long")
}

func TestRightToLeftTextKeepsItsOrder(t *testing.T) {
	reply := fake.Reply{
		Content: "נוסע אל Dock עכשיו!\n" + leak("set_light", `{"rooms": ["מטבח", "סלון"], "אל": 7, "then": "غرفة"}`),
	}
	b := afterAsking(t, proxy.Backend{}, reply, question("m", "סע אל Dock בבקשה!"))
	b.Shows("#got .call", "סלון")
	// It gives the words as they stand on the screen, from the left, or from the line above.
	const order = `((selector, ...words) => {
		const places = words.map(word => {
			const texts = document.createTreeWalker(document.querySelector(selector), NodeFilter.SHOW_TEXT);
			while (texts.nextNode() && !texts.currentNode.data.includes(word));
			const range = new Range(), at = texts.currentNode.data.indexOf(word);
			range.setStart(texts.currentNode, at);
			range.setEnd(texts.currentNode, at + 1);
			return {word, box: range.getBoundingClientRect()};
		});
		const above = (a, b) => Math.abs(a.top - b.top) > 8 ? a.top - b.top : 0;
		return places.sort((a, b) => above(a.box, b.box) || a.box.left - b.box.left).map(place => place.word).join(" ");
	})`
	for _, call := range []string{"#wrote pre .call", "#got .call pre"} {
		is(t, b, order+`("`+call+`", "מטבח", "סלון", "אל", "7", "غرفة")`, "מטבח סלון אל 7 غرفة")
	}
	for _, sentence := range []string{"#wrote pre", "#got .prose pre"} { // which is read from the right
		is(t, b, order+`("`+sentence+`", "נוסע", "Dock", "עכשיו", "!")`, "! עכשיו Dock נוסע")
	}
	for _, headline := range []string{"#detail h2", headlines} {
		is(t, b, order+`("`+headline+`", "סע", "Dock", "בבקשה", "!")`, "! בבקשה Dock סע")
	}
	look(t, b, "right-to-left")
}

func TestTheSavedCurlHasAPlaceForTheBackendsKey(t *testing.T) {
	model := fake.Demo()
	origin := serve(
		t,
		proxy.Config{Backend: proxy.Backend{URL: backend(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer sk-private" {
				http.Error(w, "no key", http.StatusUnauthorized)
				return
			}
			model.ServeHTTP(w, r)
		}))}},
	)
	post(t, origin+chatPath, question("demo", "Good morning!"), "Authorization", "Bearer sk-private", "X-Request-Id", "asked")
	b := chromium.Open(t, origin+"/inspect")
	command := string(download(t, b, "#save-curl", "asked.sh"))
	shell := rig.Command(t, "sh", rig.WriteFile(t, "saved.sh", command))
	shell.Env = append(shell.Env, "TOOLHOIST_BACKEND_KEY=sk-private", "no_proxy=*")
	if said := rig.MustRun(t, shell); strings.Contains(command, "sk-private") || !strings.Contains(said, "[DONE]") {
		t.Errorf("%s\ngives %.200s", command, said)
	}
}
