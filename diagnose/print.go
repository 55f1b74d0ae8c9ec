package diagnose

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/toolhoist/toolhoist/internal/backend"
	"github.com/toolhoist/toolhoist/internal/term"
)

const pageWidth = 79

// SGR codes.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "32"
	yellow = "33"
)

var statusColours = map[status]string{passed: green, failed: red, warned: yellow, skipped: faint}

func columns(s string) int { return text.StringWidthWithoutEscSequences(s) }

// printer writes reports for people. The verdict comes last, where a terminal leaves it in view.
type printer struct {
	out    io.Writer
	colour bool
}

func newPrinter(out io.Writer) printer { return printer{out, term.Colour(out)} }

func (p printer) paint(code, s string) string {
	if !p.colour {
		return s
	}
	return "\x1b[" + code + "m" + s + "\x1b[0m"
}

func (p printer) paragraph(s string) {
	fmt.Fprintln(p.out, fill(strings.Fields(s), " ", "\n", pageWidth))
}

// block writes lines to be copied, and so never wraps them.
func (p printer) block(s string) {
	fmt.Fprintln(p.out, "  "+strings.ReplaceAll(s, "\n", "\n  "))
}

func (p printer) report(r *report, further bool) {
	if further {
		fmt.Fprintf(p.out, "\n%s\n", p.paint(faint, strings.Repeat("-", pageWidth)))
	}
	server := strings.TrimSpace(string(r.Backend) + " " + r.BackendVersion)
	if r.Backend == backend.Unknown {
		server = "server not recognised"
	}
	if r.Protocol != chatProtocol.name {
		server += "; protocol " + r.Protocol
	}
	p.paragraph(fmt.Sprintf("%s at %s (%s)", p.paint(bold, r.Model), r.URL, server))
	if r.remark != "" {
		p.paragraph(r.remark)
	}
	if r.Error != "" {
		p.paragraph("Not tested: " + r.Error)
		return
	}
	if r.Syntax != "" {
		p.paragraph("Its template writes " + r.Syntax + ".")
	}
	p.curls(r)
	p.table(r.Checks)
	p.verdict(r)
}

// curls leaves out the checks that fail just as the deciding one does, unless the output is verbose.
func (p printer) curls(r *report) {
	alike, shown := 0, map[string]bool{}
	for i, row := range r.Checks {
		isRepeat := i > 0 && (row.Raw.fault == r.Checks[0].Raw.fault || shown[row.Curl])
		switch {
		case row.Curl == "":
		case isRepeat && !r.allCurls:
			alike++
		default:
			shown[row.Curl] = true
			fmt.Fprintf(p.out, "\nTo repeat %q:\n", row.title)
			p.block(row.Curl)
		}
	}
	if alike > 0 {
		fmt.Fprintf(p.out, "%d more failed in the same way; -v and --json give a curl for each.\n", alike)
	}
}

func (p printer) table(rows []checkReport) {
	const titleWidth, rawWidth, proxiedWidth = 22, 6, 9
	const indent = titleWidth + rawWidth + proxiedWidth
	cell := func(o *outcome, width int) string {
		if o == nil {
			return strings.Repeat(" ", width)
		}
		word := string(o.Status)
		if o.Status == failed {
			word = "FAIL"
		}
		return p.paint(statusColours[o.Status], word) + strings.Repeat(" ", width-len(word))
	}
	fmt.Fprintf(p.out, "\n%s\n", p.paint(bold, fmt.Sprintf("%-*s%-*s%s", titleWidth, "check", rawWidth, "raw", "proxied")))
	unasked := 0
	for _, row := range rows {
		if row.Raw == skip("") && row.Proxied == nil {
			unasked++
			continue
		}
		detail := text.WrapSoft(row.detail(), pageWidth-indent)
		lines := strings.Split(detail, "\n")
		lines[0] = fmt.Sprintf("%-*s", titleWidth, row.title) + cell(&row.Raw, rawWidth) + cell(row.Proxied, proxiedWidth) +
			lines[0]
		for i, line := range lines {
			fmt.Fprintln(p.out, strings.TrimRight(strings.Repeat(" ", min(i, 1)*indent)+line, " "))
		}
	}
	if unasked > 0 {
		fmt.Fprintln(p.out, p.paint(faint, fmt.Sprintf("%d more are skipped until the weather test can pass.", unasked)))
	}
}

// detail explains the raw result, and the proxied one where that differs.
func (row checkReport) detail() string {
	describe := func(o outcome) string {
		if o.Mode != "" && o.Status != passed {
			return o.Mode + ": " + o.Detail
		}
		return o.Detail
	}
	raw := describe(row.Raw)
	switch {
	case row.Proxied == nil || describe(*row.Proxied) == raw:
		return raw
	case raw == "":
		return describe(*row.Proxied)
	case row.Proxied.Status != passed:
		return raw + "; proxied: " + describe(*row.Proxied)
	}
	return raw
}

func (p printer) verdict(r *report) {
	colour, headline := red, map[string]string{
		"server": "The server is at fault.", "model": "The model is at fault.", "unknown": "The cause is not certain.",
	}[r.AtFault]
	if r.Verdict == verdictOK {
		colour, headline = bold+";"+green, "Tool calling works."
	}
	fmt.Fprintf(p.out, "\n%s\n", p.paint(colour, "Verdict: "+string(r.Verdict)+". "+headline))
	p.paragraph(r.Summary)
	if r.Evidence != "" {
		// The bar keeps the model's words from passing for the report's own.
		for line := range strings.Lines(strings.ReplaceAll(r.Evidence, "\t", "    ")) {
			for part := range strings.SplitSeq(text.WrapSoft(strings.TrimSuffix(line, "\n"), pageWidth-4), "\n") {
				fmt.Fprintln(p.out, strings.TrimRight("  "+p.paint(faint, "|")+" "+part, " "))
			}
		}
	}
	if r.Caution != "" {
		p.remedy("Long conversations:", r.Caution, "")
	}
	if r.Confidence != "" {
		p.remedy("Under --min-confidence:", r.Confidence, "")
	}
	if r.ServerFix != nil {
		p.remedy("On the server (not tested):", r.ServerFix.Advice, strings.Join(r.ServerFix.Lines, "\n"))
	}
	if r.proxySummary != "" {
		p.remedy("With the proxy (tested):", r.proxySummary, r.Serve)
	}
	if r.Remedy != nil {
		p.remedy("With a setting of the proxy (tested):", r.Remedy.Advice, r.Remedy.Serve)
	}
}

func (p printer) remedy(heading, advice, lines string) {
	fmt.Fprintf(p.out, "\n%s\n", p.paint(bold, heading))
	p.paragraph(advice)
	if lines != "" {
		p.block(lines)
	}
}

// overview ends the reports on several models with a line for each.
func (p printer) overview(reports []*report) {
	fmt.Fprintf(p.out, "\n%s\n", p.paint(bold, fmt.Sprintf("%-15s%-13s%s", "verdict", "proxy fixes", "model")))
	for _, r := range reports {
		colour, fixes := red, "no"
		switch {
		case r.ProxyFixes:
			fixes = "yes"
		case r.Serve != "":
			fixes = "in part"
		case r.Error != "" || r.Verdict == verdictOK && r.proxySummary == "":
			fixes = "-"
		}
		if r.Verdict == verdictOK {
			colour = green
		}
		verdict := p.paint(colour, fmt.Sprintf("%-15s", cmp.Or(r.Verdict, "not tested")))
		fmt.Fprintf(p.out, "%s%-13s%s\n", verdict, fixes, r.Model)
	}
}

// progress keeps one line of status on a terminal, and writes nothing elsewhere.
type progress struct{ terminal io.Writer }

func newProgress(log io.Writer, verbose bool) *progress {
	if verbose || !term.Is(log) {
		return &progress{io.Discard}
	}
	return &progress{log}
}

func (p *progress) show(status string) {
	fmt.Fprintf(p.terminal, "\r\x1b[K%s", text.Snip(status+" ...", pageWidth-1, "..."))
}

func (p *progress) clear() { fmt.Fprint(p.terminal, "\r\x1b[K") }
