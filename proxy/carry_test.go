package proxy

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

// step is one message of a conversation, in no protocol's words. Its texts are marks, each of which is used once.
type step struct {
	role, text, thought string
	calls               []madeCall
}

// madeCall is a call in a conversation, with its result.
type madeCall struct{ id, place, result string }

// mark matches a text of a random conversation, whose letter says who may have it.
var mark = regexp.MustCompile(`[suatcr]#\d+`)

// randomConversation returns its marks in order too.
func randomConversation(random *rand.Rand) (steps []step, marks []string) {
	text := func(kind string) string {
		marks = append(marks, fmt.Sprint(kind, "#", len(marks)))
		return marks[len(marks)-1] + []string{"", ` "q" \`, "\n\n", " 東京 😀", " </think> <b>", " \x01"}[random.IntN(6)]
	}
	maybe := func(kind string) string {
		if random.IntN(3) == 0 {
			return ""
		}
		return text(kind)
	}
	systems := func() {
		for random.IntN(4) == 0 {
			steps = append(steps, step{role: "system", text: text("s")})
		}
	}
	user := func() {
		systems()
		steps = append(steps, step{role: "user", text: text("u")})
		systems()
	}
	for range random.IntN(4) {
		user()
		for range random.IntN(3) {
			turn := step{role: "assistant", thought: maybe("t"), text: maybe("a"), calls: make([]madeCall, 1+random.IntN(3))}
			for i := range turn.calls {
				turn.calls[i] = madeCall{id: fmt.Sprint("call_", len(marks)), place: text("c")}
			}
			for i := range turn.calls {
				turn.calls[i].result = text("r")
			}
			steps = append(steps, turn)
			systems()
		}
		if random.IntN(4) > 0 {
			steps = append(steps, step{role: "assistant", thought: maybe("t"), text: text("a")})
		}
	}
	user()
	return steps, marks
}

// members is a JSON object of a request.
type members = map[string]any

func marshal(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func inChat(s step) []members {
	list := []members{{"role": s.role, "content": s.text, "reasoning_content": s.thought}}
	var made []members
	for _, c := range s.calls {
		function := members{"name": "get_weather", "arguments": marshal(members{"location": c.place})}
		made = append(made, members{"id": c.id, "type": "function", "function": function})
		list = append(list, members{"role": "tool", "tool_call_id": c.id, "content": c.result})
	}
	list[0]["tool_calls"] = made
	return list
}

func inOllama(s step) []members {
	list := []members{{"role": s.role, "content": s.text, "thinking": s.thought}}
	var made []members
	for _, c := range s.calls {
		made = append(made, members{"function": members{"name": "get_weather", "arguments": members{"location": c.place}}})
		list = append(list, members{"role": "tool", "content": c.result})
	}
	list[0]["tool_calls"] = made
	return list
}

func inResponses(s step) (list []members) {
	if s.thought != "" {
		list = append(list, members{"type": "reasoning", "summary": []members{{"type": "summary_text", "text": s.thought}}})
	}
	if s.text != "" {
		list = append(list, members{"role": strings.Replace(s.role, "system", "developer", 1), "content": s.text})
	}
	for _, c := range s.calls {
		arguments := marshal(members{"location": c.place})
		list = append(list, members{"type": "function_call", "call_id": c.id, "name": "get_weather", "arguments": arguments})
	}
	for _, c := range s.calls {
		list = append(list, members{"type": "function_call_output", "call_id": c.id, "output": c.result})
	}
	return list
}

func inMessages(s step) []members {
	blocks, results := []members{{"type": "text", "text": s.text}}, []members{}
	if s.thought != "" {
		blocks = append([]members{{"type": "thinking", "thinking": s.thought, "signature": "a"}}, blocks...)
	}
	for _, c := range s.calls {
		blocks = append(
			blocks,
			members{"type": "tool_use", "id": c.id, "name": "get_weather", "input": members{"location": c.place}},
		)
		results = append(results, members{"type": "tool_result", "tool_use_id": c.id, "content": c.result})
	}
	list := []members{{"role": s.role, "content": blocks}}
	if len(results) > 0 {
		list = append(list, members{"role": "user", "content": results})
	}
	return list
}

// clientProtocol says how to ask in one protocol.
type clientProtocol struct {
	path, field, tools string
	write              func(step) []members
}

var clientProtocols = []clientProtocol{
	{"/v1/chat/completions", "messages", tools, inChat},
	{"/api/chat", "messages", tools, inOllama},
	{"/v1/responses", "input", `[{"type":"function","name":"get_weather"}]`, inResponses},
	{"/v1/messages", "messages", `[{"name":"get_weather","input_schema":{"type":"object"}}]`, inMessages},
}

var greeting = []step{{role: "user", text: "Hi"}}

// request takes further members as with does.
func (c clientProtocol) request(steps []step, pairs ...string) string {
	var list []members
	for _, s := range steps {
		list = append(list, c.write(s)...)
	}
	return with(with(`{"model":"m","stream":false}`, c.field, marshal(list), "tools", c.tools), pairs...)
}

func (c clientProtocol) ask(p *running, steps []step, pairs ...string) result {
	p.t.Helper()
	got := p.do(http.MethodPost, c.path, c.request(steps, pairs...))
	if got.status != http.StatusOK {
		p.t.Fatalf("%s: status %d: %s", c.path, got.status, got.raw)
	}
	return got
}

// firstSystemOnly renders as the templates do that show no other system message.
func firstSystemOnly(request gjson.Result) string {
	rendered := request.Get("tools").Raw
	for i, m := range request.Get("messages").Array() {
		if i == 0 || m.Get("role").Str != "system" {
			rendered += m.Raw
		}
	}
	return rendered
}

// shownTexts lists the marks that such a template shows, and fails the test for one in the wrong place or with its text changed.
func shownTexts(t *testing.T, request gjson.Result, steps []step) (marks []string) {
	t.Helper()
	var all strings.Builder
	read := func(text, kinds string) {
		all.WriteString(text)
		for _, found := range mark.FindAllString(text, -1) {
			marks = append(marks, found)
			if !strings.Contains(kinds, found[:1]) {
				t.Errorf("%s stands where only %q may", found, kinds)
			}
		}
	}
	var open []gjson.Result
	for i, m := range request.Get("messages").Array() {
		role := m.Get("role").Str
		if role == "system" && i > 0 {
			continue
		}
		if role == "tool" {
			equal(t, "the result's call", m.Get("tool_call_id").Str, open[0].Get("id").Str)
			open = open[1:]
		} else {
			equal(t, "calls without a result", len(open), 0)
			open = m.Get("tool_calls").Array()
		}
		read(m.Get("[reasoning_content,thinking].0").Str, "t")
		read(m.Get("content").Str, map[string]string{"system": "s", "user": "us", "assistant": "a", "tool": "r"}[role])
		for _, arguments := range m.Get("tool_calls.#.function.arguments").Array() {
			read(gjson.Get(arguments.String(), "location").Str, "c")
		}
	}
	for _, s := range steps {
		contains(t, all.String(), s.text, s.thought)
		for _, c := range s.calls {
			contains(t, all.String(), c.place, c.result)
		}
	}
	return marks
}

func TestRandomConversationsArriveWholeAndInOrder(t *testing.T) {
	llama := asLlama(replying(fake.Reply{Content: "Mild."}), firstSystemOnly)
	own := newNativeOllama(`["completion","tools"]`, ollamaSaying("Mild."))
	toLlama, toOllama := proxyFor(t, llama, Backend{}), proxyFor(t, own, Backend{ThinkOpen: true})
	for _, protocol := range clientProtocols {
		for seed := range uint64(100) {
			steps, marks := randomConversation(rand.New(rand.NewPCG(seed, 25)))
			protocol.ask(toLlama, steps)
			equal(t, "on llama-server", shownTexts(t, llama.last(), steps), marks)
			if protocol.path == "/v1/responses" || protocol.path == "/v1/messages" {
				protocol.ask(toOllama, steps)
				equal(t, "on Ollama", shownTexts(t, own.lastChat(), steps), marks)
			}
			if t.Failed() {
				t.Fatalf("%s, seed %d: %s", protocol.path, seed, protocol.request(steps))
			}
		}
	}
}

func (o *nativeOllama) lastChat() (last gjson.Result) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, request := range o.loads {
		if request.Get("tools").Exists() && !request.Get("_debug_render_only").Bool() {
			last = request
		}
	}
	return last
}

// counting is a server of no known kind, which shows its prompt only by the count of its tokens.
func counting(render func(gjson.Result) string) *script {
	return responding(func(request gjson.Result) fake.Reply {
		return fake.Reply{Status: http.StatusOK, Content: fmt.Sprintf(
			`{"choices":[{"message":{"content":"Mild."}}],"usage":{"prompt_tokens":%d}}`, len(render(request))/4)}
	})
}

func TestLateSystemMessagesMoveOnlyWhereTheyWouldVanish(t *testing.T) {
	steps := []step{{role: "user", text: "Hi"}, {role: "assistant", text: "Yes?"}, {role: "system", text: "Smile."}, greeting[0]}
	whole := func(request gjson.Result) string { return request.Raw }
	for name, c := range map[string]struct {
		backend *script
		moves   bool
	}{
		"rendered whole":  {asLlama(replying(fake.Reply{Content: "Mild."}), whole), false},
		"rendered partly": {asLlama(replying(fake.Reply{Content: "Mild."}), firstSystemOnly), true},
		"counted whole":   {counting(whole), false},
		"counted partly":  {counting(firstSystemOnly), true},
		"never counted":   {counting(func(gjson.Result) string { return "" }), false},
	} {
		p, protocol := proxyFor(t, c.backend, Backend{}), clientProtocols[0]
		for range 2 {
			got := protocol.ask(p, steps)
			if !c.moves {
				equal(t, name, c.backend.last().Raw, protocol.request(steps))
				continue
			}
			equal(t, name, c.backend.last().Get("messages.#.content").Raw, `["Hi","Yes?","From the system:\nSmile.\n\nHi"]`)
			equal(t, name, got.report.Get("adapted").Raw, `["late_system_message"]`)
		}
		if probes := len(c.backend.seen()) - len(c.backend.generations()); probes > 3 {
			t.Errorf("%s: %d probes", name, probes)
		}
	}
}

func TestEarlierCallsBecomeTextOnlyWhereTheyWouldVanish(t *testing.T) {
	steps := []step{greeting[0], {role: "assistant", calls: []madeCall{{id: "call_1", place: "Oslo", result: "4 degrees"}}}}
	for _, shown := range []bool{true, false} {
		backend := replying(fake.Reply{Content: "Mild."}).
			route("/props", fixed(fmt.Sprintf(`{"build_info":"b1","chat_template_caps":{"supports_tool_calls":%t}}`, shown)))
		for _, protocol := range clientProtocols {
			proxy := proxyFor(t, backend, Backend{})
			protocol.ask(proxy, steps)
			sent := backend.last()
			equal(t, protocol.path+": tools", sent.Get("tools").Exists(), true)
			equal(t, protocol.path+": structured", sent.Get("messages.1.tool_calls").Exists(), shown)
			equal(t, protocol.path+": as text", strings.Contains(sent.Get("messages.1.content").Str, "Oslo"), !shown)
			contains(t, sent.Get("messages.2.content").Str, "4 degrees")
		}
	}
}

func TestALateSystemMessageKeepsThePrefix(t *testing.T) {
	backend := asLlama(replying(fake.Reply{Content: "Mild."}), firstSystemOnly)
	p := proxyFor(t, backend, Backend{})
	for seed := range uint64(30) {
		steps, _ := randomConversation(rand.New(rand.NewPCG(seed, 1)))
		clientProtocols[2].ask(p, steps)
		whole := backend.last().Get("messages").Raw
		for i, s := range steps {
			if s.role == "assistant" { // the client has asked with all before it
				clientProtocols[2].ask(p, steps[:i])
				contains(t, whole, strings.TrimSuffix(backend.last().Get("messages").Raw, "]"))
			}
		}
	}
}

func TestARefusedFieldIsLeftOutButNeverTheSalt(t *testing.T) {
	backend := responding(func(request gjson.Result) fake.Reply {
		for _, name := range []string{"top_k", "cache_salt"} {
			if request.Get(name).Exists() {
				return refusal(http.StatusBadRequest, "Unrecognized request argument supplied: "+name)
			}
		}
		return fake.Reply{Content: "Mild."}
	})
	p, protocol := proxyFor(t, backend, Backend{}), clientProtocols[3]
	got := protocol.ask(p, greeting, "top_k", "5", "min_p", "0.1")
	equal(t, "adapted", got.report.Get("adapted").Raw, `["field_left_out"]`)
	equal(t, "fields", backend.last().Get("[top_k,min_p]").Raw, "[0.1]")
	p.eventually("one request to be enough", func() bool {
		soFar := len(backend.generations())
		protocol.ask(p, greeting, "top_k", "6")
		return len(backend.generations())-soFar == 1
	})
	contains(t, p.do(http.MethodPost, protocol.path, protocol.request(greeting, "cache_salt", `"a"`)).Error, "cache_salt")
}

func TestThinkingOnAndItsBudgetReachTheServer(t *testing.T) {
	const asked = "[chat_template_kwargs.enable_thinking,chat_template_kwargs.date,thinking_budget_tokens,thinking_token_budget]"
	llama, vllm := asLlama(replying(fake.Reply{Content: "Hi."}), firstSystemOnly), asVLLM(replying(fake.Reply{Content: "Hi."}))
	for backend, budget := range map[*script]string{llama: "thinking_budget_tokens", vllm: "thinking_token_budget"} {
		p := proxyFor(t, backend, Backend{Thinking: "off", ThinkOpen: true})
		clientProtocols[1].ask(p, greeting, "think", "true", "chat_template_kwargs", `{"date":"today"}`)
		equal(t, "think", backend.last().Get(asked).Raw, `[true,"today"]`)
		clientProtocols[3].ask(p, greeting, "thinking", `{"type":"enabled","budget_tokens":1024}`)
		equal(t, "thinking", backend.last().Get(asked).Raw, "[true,1024]")
		equal(t, budget, backend.last().Get(budget).Raw, "1024")
	}
}

func TestABudgetThatVLLMWouldRefuseInTheStreamIsLeftOut(t *testing.T) {
	const objection = `{"error":{"message":"thinking_token_budget is set but reasoning_config is not configured.","code":400}}`
	backend := asVLLM(&script{ServeMux: chatOnly(func(w http.ResponseWriter, _ *http.Request, request gjson.Result) {
		switch {
		case !request.Get("thinking_token_budget").Exists():
			fake.Reply{Content: "Mild."}.Send(w, request)
		case request.Get("stream").Bool():
			push(w, "data: "+objection+"\n\n")
		default:
			fake.Reply{Status: http.StatusBadRequest, Content: objection}.Send(w, request)
		}
	})})
	p := proxyFor(t, backend, Backend{ThinkOpen: true})
	got := clientProtocols[3].ask(p, greeting, "stream", "true", "thinking", `{"type":"enabled","budget_tokens":1024}`)
	contains(t, got.raw, "Mild", "message_stop", "field_left_out")
}

func TestTranslatedRequestsKeepOllamasOwnTemperature(t *testing.T) {
	own := newNativeOllama(`["completion","tools"]`, ollamaSaying("Mild."))
	p := proxyFor(t, own, Backend{ThinkOpen: true})
	for _, protocol := range clientProtocols[2:] {
		protocol.ask(p, greeting, "top_k", "5")
		equal(t, protocol.path, own.lastChat().Get("options").Raw, `{"top_k":5}`)
		protocol.ask(p, greeting, "temperature", "0.2")
		equal(t, protocol.path, own.lastChat().Get("options").Raw, `{"temperature":0.2}`)
	}
}

func TestARetryDoesNotDoubleThePrompt(t *testing.T) {
	reply := func(content string, prompt int) fake.Reply {
		return fake.Reply{
			Status: http.StatusOK,
			Content: fmt.Sprintf(`{"choices":[{"message":{"content":%q},"finish_reason":"stop"}],`+
				`"usage":{"prompt_tokens":%d,"completion_tokens":10,"total_tokens":%d}}`, content, prompt, prompt+10),
		}
	}
	for _, protocol := range clientProtocols {
		backend := replying(
			reply(`<tool_call>{"name": "get_weather", "arguments": {"location": }}</tool_call>`, 1000),
			reply(`{"name": "get_weather", "arguments": {"location": "Tokyo"}}`, 1020),
		)
		got := protocol.ask(proxyFor(t, backend, Backend{Retries: 1}), greeting)
		equal(t, protocol.path, gjson.Get(got.raw, "[usage.prompt_tokens,usage.input_tokens,prompt_eval_count]").Raw, "[1020]")
		equal(t, protocol.path, got.report.Get("usage").Raw, `{"prompt_tokens":2020,"completion_tokens":20,"total_tokens":2040}`)
	}
}

func TestAQuorumReportsOnePrompt(t *testing.T) {
	ask := with(question, "model", `"voice"`)
	got := quorumOf(t, Quorum{}, member(leakedCall), member(leakedCall), dying()).ask(ask)
	got.is(t, calls("", weatherCall))
	prompt := got.usage.Get("prompt_tokens").Int()
	equal(t, "counted", prompt > 0, true)
	equal(t, "the sum", got.report.Get("usage.prompt_tokens").Int(), 2*prompt)
}

func TestOllamasClientFindsTheRoot(t *testing.T) {
	base := serveBackend(t, replying(fake.Reply{}))
	for _, config := range []Config{{Backend: Backend{URL: base}}, {Models: map[string]Backend{"m": {URL: base}}}} {
		p := serve(t, config)
		equal(t, "HEAD /", p.do(http.MethodHead, "/", "").status, http.StatusOK)
		equal(t, "HEAD elsewhere", p.do(http.MethodHead, "/other", "").status == http.StatusOK, false)
	}
}
