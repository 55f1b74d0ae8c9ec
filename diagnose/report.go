package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/chat"
)

// reportVersion changes when a field of the JSON report is removed or changes its meaning.
const reportVersion = 1

// verdict is what the deciding test found on the server itself. Scripts rely on its values.
type verdict string

const (
	verdictOK        verdict = "ok"
	verdictLeak      verdict = "leak"
	verdictRefused   verdict = "refused"
	verdictDropped   verdict = "tools_dropped"
	verdictNoCall    verdict = "no_call"
	verdictMalformed verdict = "malformed"
	verdictNoRoute   verdict = "no_route"
)

func verdictOf(f fault) verdict {
	return cmp.Or(map[fault]verdict{
		noFault: verdictOK, leaked: verdictLeak, refused: verdictRefused, toolsDropped: verdictDropped, noCall: verdictNoCall,
	}[f], verdictMalformed)
}

// report is the result for one model. All its text is safe to print.
type report struct {
	Version        int          `json:"version"`
	URL            string       `json:"url"`
	Protocol       string       `json:"protocol"`
	Model          string       `json:"model"`
	Backend        backend.Kind `json:"backend"`
	BackendVersion string       `json:"backend_version,omitempty"`
	Error          string       `json:"error,omitempty"` // why the model could not be tested, among several

	Verdict    verdict       `json:"verdict,omitempty"`
	AtFault    string        `json:"at_fault,omitempty"`
	Dialect    string        `json:"dialect"`
	Syntax     string        `json:"template_syntax,omitempty"`
	Summary    string        `json:"summary,omitempty"`
	Evidence   string        `json:"evidence,omitempty"`
	Caution    string        `json:"caution,omitempty"`
	Confidence string        `json:"confidence_caution,omitempty"`
	ServerFix  *serverFix    `json:"server_fix,omitempty"`
	ProxyFixes bool          `json:"proxy_fixes"`
	Serve      string        `json:"serve_command,omitempty"`
	Remedy     *remedy       `json:"remedy,omitempty"`
	Checks     []checkReport `json:"checks"`

	remark       string // on the endpoint
	proxySummary string
	allCurls     bool
}

// checkReport is one row of the report. Proxied is nil if the check was not repeated through the proxy.
type checkReport struct {
	Name    string   `json:"name"`
	Raw     outcome  `json:"raw"`
	Proxied *outcome `json:"proxied,omitempty"`
	Curl    string   `json:"curl,omitempty"`
	title   string
}

func (r *report) anyFailed() bool {
	return slices.ContainsFunc(r.Checks, func(row checkReport) bool { return row.Raw.Status == failed })
}

func (m *modelTest) heading() *report {
	t := m.target
	clean := t.client.secrets.line
	r := &report{
		Version: reportVersion, URL: t.client.URL.String(), Model: clean(m.model, longLine), Checks: []checkReport{},
		Backend: t.identity.Kind, BackendVersion: clean(t.identity.Version, shortLine), allCurls: t.options.Verbose,
		Protocol: t.client.protocol.name,
	}
	switch {
	case t.options.Demo:
		r.remark = "This is a scripted backend, not a model."
	case m.answeringModel() != m.model:
		r.remark = "llama-server ignores that name: its model is " + clean(m.answeringModel(), longLine) + "."
	}
	return r
}

// answeringModel names the model that really answers. A llama-server with one model takes any name for it.
func (m *modelTest) answeringModel() string {
	if m.target.identity.Kind == backend.LlamaCpp && len(m.target.listed) == 1 {
		return m.target.listed[0]
	}
	return m.model
}

func (m *modelTest) report() *report {
	r := m.heading()
	r.Verdict, r.Dialect = m.verdict, m.dialect()
	r.Syntax = m.target.client.secrets.line(m.syntax.String(), longLine)
	for _, c := range m.checks {
		raw, ran := m.raw.outcomes[c]
		if !ran {
			raw = skip("")
		}
		row := checkReport{Name: c.name, title: c.title, Raw: raw}
		if raw.Status == failed {
			row.Curl = m.target.curl(raw.reply.RoundTrip)
		}
		if m.proxied != nil {
			if proxied, ran := m.proxied.outcomes[c]; ran {
				row.Proxied = &proxied
			}
		}
		r.Checks = append(r.Checks, row)
	}
	r.Remedy = m.findRemedy()
	m.reportProxy(r)
	m.explain(r)
	r.Caution, r.Confidence = m.contextCaution(), m.confidenceCaution()
	r.ServerFix = fixFor(m.target.identity.Kind, m.family(), r.Model, m.needs())
	m.explainProtocol(r)
	return r
}

// dialect names the syntax in which the model writes calls, if that was seen.
func (m *modelTest) dialect() string {
	seen := m.evidence.text.dialect
	if seen != "" || m.proxied == nil || m.verdict == verdictOK {
		return seen
	}
	// With the tools in the proxy's own prompt, the model writes the syntax that the prompt asks for, not its own.
	note := m.proxied.deciding.reply.proxyNote
	if slices.ContainsFunc(note.Get("adapted").Array(), func(a gjson.Result) bool { return a.Str == "tools_in_prompt" }) {
		return ""
	}
	return m.target.client.secrets.line(note.Get("recovered.0.dialect").Str, shortLine)
}

func (m *modelTest) family() family { return familyOf(m.dialect(), m.answeringModel()) }

func (m *modelTest) needs() needs {
	deciding := m.raw.deciding
	n := needs{
		accept:    deciding.fault == refused && deciding.Mode == "",
		render:    m.raw.outcomes[promptCheck].fault == toolsDropped,
		parse:     deciding.fault == leaked || deciding.fault == swallowed || deciding.reply.parserFailed(),
		reasoning: slices.ContainsFunc(m.raw.replies, func(r *reply) bool { return r.text.reasoningInContent }),
	}
	if deciding.fault == refused {
		refusal := chat.BackendError(deciding.reply.Status, deciding.reply.Body)
		n.schema, n.stream = backend.RefusesSchema(refusal), backend.RefusesStreamedTools(refusal)
	}
	n.modelReasons = slices.ContainsFunc(m.raw.replies, (*reply).reasons) ||
		m.proxied != nil && slices.ContainsFunc(m.proxied.replies, (*reply).reasons)
	if n.parse && m.target.identity.Kind == backend.Ollama && !m.raw.silent {
		n.parserInUse = m.target.client.Server().OllamaParser(m.ctx, m.model)
	}
	return n
}

// reportProxy claims for the proxy only what was seen to work.
func (m *modelTest) reportProxy(r *report) {
	if m.proxied == nil {
		return
	}
	var fixed int
	var left []string
	for _, row := range r.Checks {
		wasFailed := row.Raw.Status == failed
		switch {
		case wasFailed && row.Proxied != nil && row.Proxied.Status == passed:
			fixed++
		case wasFailed, row.Proxied != nil && row.Proxied.Status == failed:
			left = append(left, row.title)
		}
	}
	switch {
	case m.proxied.deciding.Status != passed || fixed == 0:
		r.proxySummary = "The proxy did not fix it."
		if m.verdict == verdictOK {
			r.proxySummary = "The proxy did not fix what failed."
		}
		ignoredTools := m.proxied.outcomes[promptCheck].Status == passed && m.proxied.deciding.fault == noCall
		if m.blocked() && ignoredTools && r.Remedy == nil {
			r.proxySummary += " It put the tools in the prompt and the model still made no call: try a model " +
				"that was trained to call tools."
		}
		return
	case len(left) > 0:
		r.proxySummary = fmt.Sprintf("The proxy fixed %d of the failed checks, but not: %s.", fixed, strings.Join(left, "; "))
	case fixed == 1:
		r.ProxyFixes, r.proxySummary = true, "The failed check passed through the proxy."
	default:
		r.ProxyFixes, r.proxySummary = true, fmt.Sprintf("All %d failed checks passed through the proxy.", fixed)
	}
	if len(m.target.client.givenHeader) > 0 {
		r.proxySummary += " The agent has to send the headers given with -H."
	}
	r.proxySummary += " Run this, and point the agent at http://127.0.0.1:8484/v1:"
	r.Serve = m.target.serveCommand(m.proxySettings)
}

// explain says in words what happened and who is at fault.
func (m *modelTest) explain(r *report) {
	deciding, seen := m.raw.deciding, m.evidence
	shown, where := seen.content, "content"
	if seen.text.inReasoning {
		shown, where = seen.reasoning, "the reasoning"
	}
	r.AtFault = "server"
	switch deciding.fault {
	case noFault:
		r.AtFault, r.Summary, shown = "", m.explainOK(r), ""
	case leaked:
		r.Summary = fmt.Sprintf("The model wrote a call in the %s dialect, and the server left it in %s:", r.Dialect, where)
		repairs := seen.text.repairs
		if len(repairs) > 0 {
			r.Summary = strings.TrimSuffix(r.Summary, ":") + ". It needs mending (" + strings.Join(repairs, ", ") +
				"), so the server's own parser may not be enough:"
		}
	case refused:
		r.Summary, shown = "It refuses a request with tools, so the model is never asked:", m.target.answer(seen.RoundTrip)
		r.Checks[0].Raw.Detail = fmt.Sprintf("refused with HTTP %d", seen.Status)
	case toolsDropped:
		r.Summary = "It accepts the tools and leaves them out of the prompt, so the model never sees them. The reply was:"
	case swallowed:
		r.Summary = "The model wrote something that the server's parser threw away: " + deciding.Detail + "."
		if seen != deciding.reply {
			r.Summary = "The model wrote a call, and the server's parser threw it away. With the parser off, the reply is:"
		}
	case noCall:
		r.AtFault, r.Summary = m.explainNoCall(r)
	case unreadable:
		r.AtFault = "unknown"
		r.Summary = "The reply holds markup from which no call can be read. Either the model wrote it badly, or it is a " +
			"syntax that neither the server nor toolhoist knows:"
	case unfit:
		r.AtFault, r.Summary, shown = "model", "The server delivered its call, but "+deciding.Detail+".", ""
	default:
		r.Summary, shown = "No client can use its response: "+deciding.Detail+".", ""
	}
	if deciding.Mode != "" && deciding.Status == failed {
		r.Summary = "This happens only " + deciding.Mode + ". " + r.Summary
	}
	if m.raw.silent {
		r.Summary = "The server stopped answering, so not every check was run. " + r.Summary
	}
	r.Evidence = m.target.client.secrets.text(shown, excerpt)
	if r.Evidence == "" && strings.HasSuffix(r.Summary, ":") {
		r.Evidence = "(nothing)"
	}
}

func (m *modelTest) explainOK(r *report) string {
	var failures []string
	for _, row := range r.Checks {
		if row.Raw.Status == failed {
			failures = append(failures, row.title)
		}
	}
	if len(failures) > 0 {
		return "These checks failed, which matters if the agent relies on them: " + strings.Join(failures, "; ") + "."
	}
	return "No check failed."
}

func (m *modelTest) explainNoCall(r *report) (atFault, summary string) {
	advice := "no proxy will help. Use a model that was trained to call tools. The reply was:"
	if r.Remedy != nil {
		advice = "the proxy's defaults do not help. The setting below did. The reply was:"
	}
	wasReasoning := m.evidence.reasons() || m.syntax.OpenAtEnd(m.prompt) || m.evidence.content == ""
	switch {
	case r.Serve != "":
		return "unknown", "No call came from the server, and one came through the proxy. The server may have swallowed " +
			"it, or the model may call only now and then. The reply was:"
	case m.evidence.cut() && wasReasoning:
		return "unknown", "The token cap ended the reply before any call. Raise it, with --max-tokens or in the request, " +
			"or switch thinking off."
	case m.raw.outcomes[promptCheck].Status != passed:
		return "unknown", "The model made no call, and the server does not show whether the tools reached its prompt. If " +
			"they did, " + advice
	}
	r.proxySummary = ""
	return "model", "It had the tools in its prompt and made no call, so " + advice
}
