package responses_test

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/api/responses"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/store"
	"github.com/toolhoist/toolhoist/internal/store/storetest"
)

func after(id, input string) string {
	return fmt.Sprintf(`{"previous_response_id":%q,"input":%s}`, id, input)
}

func isKept(p responses.Protocol, id string, header ...chat.HeaderField) bool {
	_, _, err := p.Decode(api.Incoming{Body: []byte(after(id, `"x"`)), Header: header})
	return err == nil
}

func TestCallersAreKeptApart(t *testing.T) {
	p := newProtocol(t, 1<<20)
	reply := answer(t, p, `{"input":"Hi"}`, says("A secret."))
	stranger := chat.HeaderField{Name: "Authorization", Value: "Bearer other"}
	equal(t, "kept", []bool{isKept(p, reply.Get("id").Str), isKept(p, reply.Get("id").Str, stranger)}, []bool{true, false})

	reference := `{"input":[{"type":"item_reference","id":` + reply.Get("output.0.id").Raw + `},{"role":"user","content":"x"}]}`
	own, _ := decode(t, p, reference)
	equal(t, "the caller's", contents(own), `["A secret.","x"]`)
	_, _, err := p.Decode(api.Incoming{Body: []byte(reference), Header: chat.Header{stranger}})
	equal(t, "the stranger's", strings.Contains(fmt.Sprint(err), "was not stored"), true)
}

func TestAFullStoreDropsWhatWasUsedLongestAgo(t *testing.T) {
	const limit = 100_000
	p, long := newProtocol(t, limit), strings.Repeat("a", 10_000)
	idle := answer(t, p, `{"input":"Idle"}`, says(long)).Get("id").Str
	active := answer(t, p, `{"input":"First"}`, says(long)).Get("id").Str
	for range 30 {
		answer(t, p, `{"input":"Other"}`, says(long))
		active = answer(t, p, after(active, `"More"`), says("Yes.")).Get("id").Str
		if size := p.Store.Size(); size > limit {
			t.Fatalf("the store holds %d bytes", size)
		}
	}
	request, _ := decode(t, p, after(active, `"Last"`))
	equal(t, "the active conversation", request.Get("[messages.#,messages.0.content]").Raw, `[63,"First"]`)
	equal(t, "the idle one is kept", isKept(p, idle), false)

	tooLong := answer(t, p, `{"input":"x"}`, says(strings.Repeat("a", limit))).Get("id").Str
	equal(t, "kept after one that cannot fit", []bool{isKept(p, tooLong), isKept(p, active)}, []bool{false, true})
}

func TestAResponseExpiresAfterItsLastUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProtocol(t, 1<<20)
		id := answer(t, p, `{"input":"Hi"}`, says("Hello.")).Get("id").Str
		for range 3 {
			time.Sleep(59 * time.Minute)
			equal(t, "kept while in use", isKept(p, id), true)
		}
		time.Sleep(61 * time.Minute)
		equal(t, "bytes, without a further request", p.Store.Size(), 0)
		equal(t, "kept", isKept(p, id), false)
	})
}

func TestReferencesCannotGrowARequestPastTheLimit(t *testing.T) {
	p := newProtocol(t, 2<<20)
	id := answer(t, p, `{"input":"Hi"}`, says(strings.Repeat("a", 1<<20))).Get("output.0.id").Raw
	_, _, err := p.Decode(api.Incoming{Body: []byte(`{"input":[` + strings.Repeat(`{"id":`+id+`},`, 99) + `{"id":` + id + `}]}`)})
	if failure, _ := errors.AsType[*chat.Error](err); failure == nil || failure.Status != http.StatusRequestEntityTooLarge {
		t.Errorf("the error is %v", err)
	}
}

func TestOutputThatIsSentBackIsNotDoubled(t *testing.T) {
	const (
		call   = `{"type":"function_call","call_id":"c1","name":"f","arguments":"{}"}`
		result = `{"type":"function_call_output","call_id":"c1","output":"R"}`
	)
	p := newProtocol(t, 1<<20)
	id := answer(t, p, `{"input":"Hi"}`, says("One moment."), calls("f", "{}")).Get("id").Str
	for input, want := range map[string]string{
		result: `[["Hi","One moment.","R"],1]`,
		`{"role":"assistant","content":"One moment."},` + call + "," + result: `[["Hi","One moment.","R"],1]`,
		`{"role":"assistant","content":"One"},` + call + "," + result:         `[["Hi","One","R"],1]`,
		`{"role":"assistant","content":"Hold on."},` + result:                 `[["Hi","One moment.\nHold on.","R"],1]`,
	} {
		request, _ := decode(t, p, after(id, "["+input+"]"))
		equal(t, input, request.Get("[messages.#.content,messages.1.tool_calls.#]").Raw, want)
	}
}

func TestUnstoredResponsesLastAsLongAsTheirSocket(t *testing.T) {
	p := newProtocol(t, 1<<20)
	socket := p.Socket(api.Incoming{})
	create := func(on *responses.Socket, members string) (string, error) {
		message, _ := responses.ReadMessage([]byte(`{"type":"response.create",` + members + `}`))
		creation, err := on.Decode(message, nil)
		if err != nil {
			return "", err
		}
		encode(creation.Encoder, says("Yes."))
		return creation.ID, nil
	}
	unstored, _ := create(socket, `"store":false,"input":"One"`)
	next := `"input":"Two","previous_response_id":"` + unstored + `"`
	if _, err := create(p.Socket(api.Incoming{}), next); err == nil || isKept(p, unstored) {
		t.Error("it can be continued away from its socket")
	}
	stored, err := create(socket, next)
	if err != nil {
		t.Fatal(err)
	}
	before := p.Store.Size()
	socket.Close()
	request, _ := decode(t, p, after(stored, `"Three"`))
	equal(t, "the stored one's history", contents(request), `["One","Yes.","Two","Yes.","Three"]`)
	equal(t, "bytes were freed", p.Store.Size() < before, true)
}

// BenchmarkTwentiethTurn decodes and answers a turn whose history is in each store, or else in the request.
func BenchmarkTwentiethTurn(b *testing.B) {
	words := strings.Repeat("word ", 40)
	turn := func(b *testing.B, p responses.Protocol, body string) string {
		_, encoder, err := p.Decode(api.Incoming{Body: []byte(body)})
		if err != nil {
			b.Fatal(err)
		}
		return gjson.Get(encode(encoder, says(words)), "id").Str
	}
	b.Run("unstored", func(b *testing.B) {
		earlier := strings.Repeat(`{"role":"user","content":"`+words+`"},{"role":"assistant","content":"`+words+`"},`, 19)
		p, body := newProtocol(b, 1<<20), `{"store":false,"input":[`+earlier+`{"role":"user","content":"`+words+`"}]}`
		for b.Loop() {
			turn(b, p, body)
		}
	})
	for _, kind := range []string{"memory", "file", "valkey"} {
		b.Run(kind, func(b *testing.B) {
			address := "memory"
			switch kind {
			case "file":
				address = filepath.Join(b.TempDir(), "store.db")
			case "valkey":
				address = storetest.StartValkey(b).URL
			}
			p, id := protocolAt(b, address, store.Limits{Bytes: 1 << 20, Lifetime: time.Hour}), ""
			for range 19 {
				id = turn(b, p, after(id, `"`+words+`"`))
			}
			for b.Loop() {
				turn(b, p, after(id, `"`+words+`"`))
			}
		})
	}
}
