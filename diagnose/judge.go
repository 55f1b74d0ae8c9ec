package diagnose

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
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
	leakedReasoning       // a reasoning block stands in content
	unfit                 // the model's call does not fit the tools
	unreadable            // markup stands in content, and no call can be read from it
	broken                // the server's response is not valid
	swallowed             // the model wrote something that never came out
	toolsDropped
	refused
	leaked
)

// outcome is the result of a check on the server, or through the proxy.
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

var mentionsTools = regexp.MustCompile(`(?i)tool|function`)

// parserFailed reports whether the server's own parser failed on what the model wrote.
func (r *reply) parserFailed() bool {
	failure := &chat.Error{Status: r.Status, Message: r.failure, Body: r.Body}
	if r.Status/100 == 2 { // an error event, which comes after the status has been sent
		failure.Status = http.StatusInternalServerError
	}
	// llama-server says "Failed to parse tool call arguments as JSON" of an earlier call too, before it asks the model.
	aboutHistory := hasBrokenArguments(r.Request) && backend.ObjectsToForm(failure)
	return backend.ParserFailed(failure) && !aboutHistory
}

// hasBrokenArguments reports whether a call in a request's history has arguments that are not JSON, such as "".
func hasBrokenArguments(request []byte) bool {
	all := gjson.GetBytes(request, "messages.#.tool_calls.#.function.arguments|@flatten").Array()
	return slices.ContainsFunc(all, func(a gjson.Result) bool { return a.Type == gjson.String && !gjson.Valid(a.Str) })
}

// refusesTools reports whether the error is one that servers are known to give when they take no tools.
func (r *reply) refusesTools() bool {
	return r.Status/100 != 2 && backend.Refusal(r.Body) != backend.Native
}

// judge grades one reply. Only what stands in tool_calls can pass; the text is read to explain a failure.
func (rn *runner) judge(c *check, r *reply) outcome {
	result, isError := rn.judgeError(r)
	if !isError {
		result = c.expect(r)
		// A leak is reported once. It fails a further check only if the model did what that check is about.
		alreadyKnown := result.Status == warned && rn.deciding.fault == leaked
		delivered := delivery(c, r)
		if delivered.Status == passed && !c.mayBeEmpty && rn.swallowed(r) {
			delivered = fail(swallowed, "more tokens were written than came out")
		}
		// A call of another tool than was demanded is rightly withheld.
		withheld := result.fault == ignoredChoice && delivered.fault == swallowed
		excused := alreadyKnown || withheld || result.Status == skipped
		if delivered.Status == failed && !excused {
			result = delivered
		}
	}
	result.reply = r
	result.Detail = rn.client.secrets.line(result.Detail, longLine)
	return result
}

// swallowed reports whether the token count shows a call that the server's parser took, as after prose or reasoning.
func (rn *runner) swallowed(r *reply) bool {
	kind := rn.test.target.identity.Kind
	endedWithoutCall := len(r.calls) == 0 && r.finish == chat.Stop
	// Through the proxy, the count is that of all its attempts, and covers the markup that it removed.
	if rn.proxied || !kind.Quirks().Swallows || !endedWithoutCall {
		return false
	}
	request := &chat.Request{Body: r.Request, Model: rn.test.model}
	tokens := r.usage.Get("completion_tokens").Int()
	return rn.client.Server().Swallowed(rn.test.ctx, kind, request, []byte(r.reasoning+r.content), tokens)
}

func (rn *runner) judgeError(r *reply) (result outcome, isError bool) {
	message := rn.client.secrets.line(r.failure, 2*shortLine)
	switch {
	case timedOut(r.Err):
		return fail(broken, fmt.Sprintf("no whole reply in %s", rn.client.Timeout)), true
	case r.Err != nil:
		return fail(broken, "the connection broke"), true
	case r.Status == http.StatusTooManyRequests:
		return skip("the server is limiting requests (HTTP 429)"), true
	case r.Status/100 != 2:
		kind := refused
		unrelated := r.Status/100 == 5 && !r.refusesTools() && !mentionsTools.MatchString(r.failure) // "out of memory"
		if r.parserFailed() || unrelated {
			kind = broken
		}
		return fail(kind, fmt.Sprintf("HTTP %d: %s", r.Status, message)), true
	case r.failure != "":
		return fail(broken, "an error in place of the reply: "+message), true
	}
	return outcome{}, false
}

// delivery grades what the server made of the model's words, whatever they were.
func delivery(c *check, r *reply) outcome {
	text := r.text
	// A stray marker decides the verdict only where it looks like an attempt at the call: <|invoke|>get_weather.
	attemptsCall := len(r.calls) == 0 && text.namesTool
	strayCounts := !c.quotesMarkers && (!c.decides || attemptsCall)
	// Some servers leave the finish reason out of a whole reply, which harms no client if there is something in it.
	needsFinish := r.streamed || len(r.calls) == 0 && r.content == ""
	switch {
	case len(text.calls) > 0 && text.inReasoning:
		return fail(leaked, "the call was left in the reasoning")
	case len(text.calls) > 0:
		return fail(leaked, "the call leaked as text")
	case text.halfCall && r.cut():
		return fail(leaked, "half a call leaked as text")
	case text.halfCall:
		return fail(unreadable, "the text holds a call that cannot be read")
	case text.reasoningInContent && c.judgesReasoning:
		return fail(leakedReasoning, "reasoning leaked as text")
	case text.stray != "" && strayCounts:
		return fail(unreadable, "markup in the text: "+text.stray)
	case r.streamed && !isStream(r.RoundTrip):
		return fail(broken, "a stream was asked for and none came")
	case r.finish == "" && needsFinish:
		return fail(broken, "the reply ended with no finish reason")
	}
	for _, call := range r.calls {
		defect := call.defect()
		if defect != "" {
			return fail(broken, defect)
		}
	}
	empty := len(r.calls) == 0 && strings.TrimSpace(r.content) == "" && !r.cut()
	tokens := r.usage.Get("completion_tokens").Int()
	tokensLost := empty && r.reasoning == "" && tokens > 3 // an empty turn costs a token or two
	switch {
	case len(r.calls) == 0 && r.finish == "tool_calls":
		return fail(swallowed, "finish reason tool_calls, and no call")
	case tokensLost && !c.mayBeEmpty:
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
