package diagnose

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend"
)

// status is the result of a check.
type status string

const (
	passed  status = "pass"
	failed  status = "fail" // the reply was not delivered as a client needs it
	warned  status = "warn" // it was, but the model did not do what the check asked, or was slow
	skipped status = "skip"
)

// fault says in which way a check failed. The order is that of precedence, when the two modes fail differently.
type fault int

const (
	noFault         fault = iota
	noCall                // prose where the deciding test needs a call
	otherFault            // of one check's own
	ignoredChoice         // tool_choice had no effect
	spokenReasoning       // a reasoning block stands in content
	unfit                 // the model's call does not fit the tools
	unreadable            // markup stands in content, and no call can be read from it
	broken                // the server's response is not valid
	swallowed             // the model wrote something that never came out
	toolsDropped
	refused
	leaked
)

// outcome is the result of a check on one side.
type outcome struct {
	Status status `json:"status"`
	Detail string `json:"detail,omitempty"`
	Mode   string `json:"mode,omitempty"` // set if only one mode had this result
	fault  fault
	reply  *reply // the evidence
}

func pass(detail string) outcome { return outcome{Status: passed, Detail: detail} }
func warn(detail string) outcome { return outcome{Status: warned, Detail: detail} }
func skip(detail string) outcome { return outcome{Status: skipped, Detail: detail} }

func fail(f fault, detail string) outcome { return outcome{Status: failed, Detail: detail, fault: f} }

func (o outcome) severity() int {
	return map[status]int{skipped: 0, passed: 1, warned: 2, failed: 3}[o.Status] + int(o.fault)
}

// worse combines the outcomes of the two modes.
func worse(unstreamed, streamed outcome) outcome {
	worst, other, mode := unstreamed, streamed, "unstreamed"
	if streamed.severity() > unstreamed.severity() {
		worst, other, mode = streamed, unstreamed, "streamed"
	}
	if worst.Status != other.Status {
		worst.Mode = mode
	}
	return worst
}

var (
	mentionsTools = regexp.MustCompile(`(?i)tool|function`)
	parserFailure = regexp.MustCompile(`(?i)failed to parse input|match the expected .*format|error parsing tool|` +
		`xml syntax error|failed to parse (json|xml)`)
)

// judge grades one reply. Only what stands in tool_calls can pass; the text is read to explain a failure.
func (s *side) judge(c *check, r *reply) outcome {
	result, isError := s.judgeError(r)
	if !isError {
		result = c.expect(r)
		// A leak is reported once. It fails a further check only if the model did what that check is about.
		alreadyKnown := result.Status == warned && s.deciding.fault == leaked
		lost := delivery(c, r)
		// A call of another tool than was demanded is rightly withheld.
		withheld := result.fault == ignoredChoice && lost.fault == swallowed
		if lost.Status == failed && !alreadyKnown && !withheld && result.Status != skipped {
			result = lost
		}
	}
	result.reply = r
	result.Detail = s.client.secrets.line(result.Detail, longLine)
	return result
}

func (s *side) judgeError(r *reply) (result outcome, isError bool) {
	message := s.client.secrets.line(r.failure, 2*shortLine)
	switch {
	case timedOut(r.err):
		return fail(broken, fmt.Sprintf("no whole reply in %s", s.client.http.Timeout)), true
	case r.err != nil:
		return fail(broken, "the connection broke"), true
	case r.status == http.StatusTooManyRequests:
		return skip("the server is limiting requests (HTTP 429)"), true
	case r.status/100 != 2:
		kind := refused
		if parserFailure.MatchString(r.failure) ||
			r.status/100 == 5 && backend.Refusal(r.body) == backend.Native && !mentionsTools.MatchString(r.failure) {
			kind = broken
		}
		return fail(kind, fmt.Sprintf("HTTP %d: %s", r.status, message)), true
	case r.failure != "":
		return fail(broken, "an error in place of the reply: "+message), true
	}
	return outcome{}, false
}

// delivery grades what the server made of the model's words, whatever they were.
func delivery(c *check, r *reply) outcome {
	text := r.text
	switch {
	case len(text.calls) > 0 && text.inReasoning:
		return fail(leaked, "the call was left in the reasoning")
	case len(text.calls) > 0:
		return fail(leaked, "the call leaked as text")
	case text.halfCall && r.cut():
		return fail(leaked, "half a call leaked as text")
	case text.halfCall:
		return fail(unreadable, "the text holds a call that cannot be read")
	case text.spokenThought && c.judgesReasoning:
		return fail(spokenReasoning, "reasoning leaked as text")
	case text.stray != "" && !c.quotesMarkers && (!c.decides || len(r.calls) == 0 && text.namesTool):
		return fail(unreadable, "markup in the text: "+text.stray)
	case r.streamed && !r.isStream():
		return fail(broken, "a stream was asked for and none came")
	case r.finish == "" && (r.streamed || len(r.calls) == 0 && r.content == ""):
		return fail(broken, "the reply ended with no finish reason")
	}
	for _, call := range r.calls {
		if defect := call.defect(); defect != "" {
			return fail(broken, defect)
		}
	}
	empty := len(r.calls) == 0 && strings.TrimSpace(r.content) == "" && !r.cut()
	tokens := r.usage.Get("completion_tokens").Int()
	switch {
	case len(r.calls) == 0 && r.finish == "tool_calls":
		return fail(swallowed, "finish reason tool_calls, and no call")
	case empty && !c.mayBeEmpty && r.reasoning == "" && tokens > 3: // an empty turn costs a token or two
		return fail(swallowed, fmt.Sprintf("%d tokens were written and none came out", tokens))
	}
	return pass("")
}

// defect says why no client could run the call.
func (c call) defect() string {
	switch {
	case c.name == "":
		return "a call without a name"
	case c.notString:
		return "arguments came as an object, not as a JSON string"
	case !gjson.Valid(c.arguments) || !gjson.Parse(c.arguments).IsObject():
		return "arguments are not a JSON object: " + cmp.Or(c.arguments, `""`)
	case c.id == "":
		return "a call without an id"
	}
	return ""
}

func (c call) String() string { return c.name + c.arguments }
