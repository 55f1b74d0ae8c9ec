package responses_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/api"
	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/store"
	"github.com/toolhoist/toolhoist/internal/store/storetest"
)

// The samples were written by the first release of their format, and are never written again. Each holds a named key's
// conversation, which began unstored on a socket, and one response of a caller with a backend's key.

func TestAFileOfVersion1Opens(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	if err := os.WriteFile(path, sample(t, "store-v1.db"), 0o600); err != nil {
		t.Fatal(err)
	}
	checkSample(t, path, "resp_MUKBKF5FITQGRNU7QVMZD53BAU", "msg_UL56Y5LH2RCIYSXUJK5NOZYJK4_0")
}

func TestAServerOfVersion1Opens(t *testing.T) {
	server := storetest.StartValkey(t)
	for line := range strings.Lines(string(sample(t, "store-v1.valkey.jsonl"))) {
		var command []any
		if err := json.Unmarshal([]byte(line), &command); err != nil {
			t.Fatal(err)
		}
		server.Do(command[0].(string), command[1:]...)
	}
	checkSample(t, server.URL, "resp_Y2LJFILX7YFMTDBPEJGFESP7RK", "msg_RC7YL2W6E3IERME7UT2URMWXIK_0")
}

func sample(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func checkSample(t *testing.T, address, response, item string) {
	t.Helper()
	p := protocolAt(t, address, store.Limits{Bytes: 1 << 20, Lifetime: 100 * 365 * 24 * time.Hour})
	request, _, err := p.Decode(api.Incoming{Key: "rover-1", Body: []byte(after(response, `"Thanks."`))})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the conversation", contents(request),
		`["Grüß dich.","Hallo.","Go to the dock.","On my way.","arrived","I am there.","Thanks."]`)
	equal(t, "its call", request.Get("messages.3.tool_calls.0.function.[name,arguments]").Raw, `["go_to","{\"place\":\"dock\"}"]`)

	fetched, err := p.SideRoutes()[0].Answer(api.Incoming{Key: "rover-1", Path: "/responses/" + response}, nil)
	body, _ := json.Marshal(fetched)
	equal(t, "the error", err, nil)
	equal(t, "the response", gjson.GetBytes(body, "[model,status,store,output.0.content.0.text]").Raw,
		`["voice","completed",true,"I am there."]`)

	request, _ = decode(t, p, `{"input":[{"id":"`+item+`"}]}`, chat.HeaderField{Name: "Authorization", Value: "Bearer sample"})
	equal(t, "the item", contents(request), `["Hello."]`)
}
