package inspect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/term"
)

// version is that of the JSON.
const version = 1

const (
	defaultLimit = 100
	maxMessages  = 30 // shown of a conversation
	maxMessage   = 4 << 10
)

// Proxy is how the browser has reached the proxy.
type Proxy struct {
	URL      url.URL
	NeedsKey bool
	// Viewer is the name of its key, which sees only its own requests. Without one, it sees all.
	Viewer string
}

// Answer serves a path below /inspect: /requests, /requests/N, /requests/N/curl or /requests/N/recording. Errors are
// *chat.Error.
func (in *Inspector) Answer(path string, query url.Values, proxy Proxy) (contentType string, body []byte, err error) {
	const plainText = "text/plain; charset=utf-8"
	if path == "/requests" {
		body, err = in.list(query, proxy.Viewer)
		return "application/json", body, err
	}
	number, form, _ := strings.Cut(strings.TrimPrefix(path, "/requests/"), "/")
	entries := in.latest(proxy.Viewer)
	at := slices.IndexFunc(entries, func(e *Entry) bool { return strconv.FormatInt(e.number, 10) == number })
	if at < 0 || !slices.Contains([]string{"", "curl", "recording"}, form) {
		return "", nil, chat.Errorf(http.StatusNotFound, "not_found", "there is no such request, or it is no longer kept")
	}
	r := entries[at].request()
	switch {
	case form == "":
		return "application/json", encode(r.detail()), nil
	case form == "curl" && r.canRepeat():
		return plainText, r.curl(proxy), nil
	case form == "recording" && r.canRecord():
		var lines bytes.Buffer
		_ = record.Write(&lines, r.Exchanges()...) // writes to memory
		return plainText, lines.Bytes(), nil
	}
	return "", nil, chat.Errorf(http.StatusConflict, "not_kept", "too little is kept of this request to save it")
}

func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // holds only strings, finite numbers and valid JSON
	return out.Bytes()
}

func (in *Inspector) list(query url.Values, viewer string) ([]byte, error) {
	limit := defaultLimit
	if query.Has("limit") {
		var err error
		limit, err = strconv.Atoi(query.Get("limit"))
		if err != nil || limit < 1 {
			return nil, chat.BadRequest(`"limit" must be a number from 1 up`)
		}
	}
	isOn := func(name string) bool { return query.Has(name) && query.Get(name) != "0" && query.Get(name) != "false" }
	wanted := filter{
		id: strings.TrimSpace(query.Get("request_id")), search: strings.ToLower(strings.TrimSpace(query.Get("search"))),
		model: query.Get("model"), key: query.Get("key"), onlyWrong: isOn("wrong"),
	}
	entries, shown, matched := in.latest(viewer), []any{}, 0
	var models, keys []string
	for _, e := range entries {
		r := e.request()
		models, keys = append(models, r.summary.Model), append(keys, r.Key)
		if !wanted.passes(r) {
			continue
		}
		matched++
		switch {
		case matched > limit:
		case isOn("brief"):
			shown = append(shown, r.summary)
		default:
			shown = append(shown, r.full())
		}
	}
	return encode(map[string]any{
		"version": version, "started": in.started, "kept": len(entries), "matched": matched,
		"models": distinct(models), "keys": distinct(keys), "requests": shown,
	}), nil
}

// distinct returns each name once, in order, without the empty one.
func distinct(names []string) []string {
	slices.Sort(names)
	return append([]string{}, slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })...)
}

// filter picks requests. An empty field picks all.
type filter struct {
	id        string // the whole request id
	search    string // in lower case: a part of the id, or of the last message as the list shows it
	model     string // that was asked for, or that an attempt went to
	key       string
	onlyWrong bool
}

func (f *filter) passes(r *request) bool {
	is := func(wanted, got string) bool { return wanted == "" || wanted == got }
	wentTo := slices.ContainsFunc(r.Attempts, func(a record.Attempt) bool { return a.Route == f.model })
	switch {
	case !is(f.id, r.RequestID), !is(f.key, r.Key), !is(f.model, r.summary.Model) && !wentTo:
		return false
	case f.onlyWrong && len(r.summary.Problems) == 0:
		return false
	}
	return f.search == "" || strings.Contains(strings.ToLower(r.RequestID+"\n"+r.summary.Last.Text), f.search)
}

type fullRequest struct {
	summary
	Attempts  []attempt        `json:"attempts"`
	Delivered *record.Delivery `json:"delivered"`
	Shortened bool             `json:"shortened,omitempty"`
}

type attempt struct {
	Route     string               `json:"route"`
	Timings   *record.Timings      `json:"timings"`
	Reasoning string               `json:"reasoning,omitempty"`
	Content   string               `json:"content"`
	Calls     []structured         `json:"calls,omitempty"`
	Finish    string               `json:"finish,omitempty"`
	Error     *record.Failure      `json:"error,omitempty"`
	Dropped   []record.DroppedCall `json:"dropped_calls,omitempty"`

	// These are only in a detailed request.
	Verdicts []verdict `json:"verdicts,omitempty"`
	Spans    []span    `json:"spans,omitempty"`
}

type structured struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Kind      string `json:"kind,omitempty"` // as of a span
}

func (r *request) full() fullRequest {
	full := fullRequest{summary: r.summary, Attempts: []attempt{}, Delivered: r.Delivery(), Shortened: r.isShortened()}
	for i := range r.Attempts {
		a := &r.Attempts[i]
		full.Attempts = append(full.Attempts, attempt{
			Route: a.Route, Timings: a.Timings(), Reasoning: chat.View(a.Reasoning), Content: chat.View(a.Content),
			Calls: joinFragments(a.Fragments), Finish: a.Finish, Error: a.Failure, Dropped: a.Dropped,
		})
	}
	return full
}

// joinFragments puts together, for reading, the calls that a backend structured. A name begins a call.
func joinFragments(fragments []chat.CallFragment) []structured {
	var (
		calls     []structured
		arguments [][]byte
	)
	byIndex := map[int]int{}
	for _, f := range fragments {
		if _, begun := byIndex[f.Index]; !begun || f.Name != "" {
			byIndex[f.Index] = len(calls)
			calls, arguments = append(calls, structured{Name: f.Name}), append(arguments, nil)
		}
		at := byIndex[f.Index]
		arguments[at] = append(arguments[at], f.Arguments...)
	}
	for i := range calls {
		calls[i].Arguments = string(arguments[i])
	}
	return calls
}

type detailedRequest struct {
	Version int `json:"version"`
	fullRequest
	Path      string    `json:"path"`
	Messages  []message `json:"messages"`
	Earlier   int       `json:"earlier_messages"`
	Faults    []fault   `json:"faults,omitempty"` // one for each delivered call
	Trimmed   bool      `json:"trimmed,omitempty"`
	CanRepeat bool      `json:"has_curl"`
	CanRecord bool      `json:"has_recording"`
}

// detail adds what takes work, and so is done for one request at a time.
func (r *request) detail() detailedRequest {
	messages := gjson.Parse(r.Messages).Array()
	d := detailedRequest{
		Version: version, fullRequest: r.full(), Path: r.Path, Messages: []message{},
		Earlier: max(len(messages)-maxMessages, 0), Trimmed: r.trimmed, CanRepeat: r.canRepeat(), CanRecord: r.canRecord(),
	}
	for _, m := range messages[d.Earlier:] {
		d.Messages = append(d.Messages, readMessage(m, maxMessage))
	}
	tools := offeredTools(r.History)
	for i := range d.Attempts {
		shown, a := &d.Attempts[i], &r.Attempts[i]
		j := newJudge(r.History, a, tools)
		shown.Spans = mark(a, r.Messages, j.kindOf)
		for k, call := range shown.Calls {
			shown.Calls[k].Kind = kindNames[j.kindOfStructured(call)]
		}
		shown.Verdicts = j.verdicts
	}
	for _, call := range r.Delivered.Calls {
		d.Faults = append(d.Faults, tools.faultOf(call))
	}
	return d
}

func (r *request) isShortened() bool {
	return r.Delivered.Shortened || slices.ContainsFunc(r.Attempts, func(a record.Attempt) bool { return a.Shortened })
}

func (r *request) canRecord() bool {
	return r.Status != 0 && len(r.Attempts) > 0 && !r.trimmed && !r.isShortened()
}
func (r *request) canRepeat() bool {
	return json.Valid(r.Body) && bytes.HasPrefix(bytes.TrimSpace(r.Body), []byte("{"))
}

// curl writes a command that sends the request again. The body is a here-document, which has no limit of length and in which
// the shell expands nothing. No line of valid JSON can be its last word.
func (r *request) curl(proxy Proxy) []byte {
	body, _ := sjson.DeleteBytes(r.Body, "api_key")
	if r.OnSocket { // the same request, over HTTP
		body, _ = sjson.DeleteBytes(body, "type")
		body, _ = sjson.SetBytes(body, "stream", true)
	}
	proxy.URL.Path = r.Path
	var keys string
	for _, name := range r.KeyHeaders { // with a key of the proxy's own, Authorization is not among them
		scheme := ""
		if name == "Authorization" {
			scheme = "Bearer "
		}
		keys += fmt.Sprintf(` -H "%s: %s$TOOLHOIST_BACKEND_KEY"`, name, scheme)
	}
	if proxy.NeedsKey {
		keys += ` -H "Authorization: Bearer $TOOLHOIST_API_KEY"`
	}
	return fmt.Appendf(nil, "curl -sSgN %s%s -H 'Content-Type: application/json' --data-binary @- <<'JSON'\n%s\nJSON\n",
		term.Quote(proxy.URL.String()), keys, bytes.TrimSpace(body))
}
