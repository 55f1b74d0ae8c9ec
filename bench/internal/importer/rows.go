package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/task"
)

// mostMistakes is how many of a table's mistakes are listed.
const mostMistakes = 10

// addTable makes a scenario of each row, or of the rows that share an id.
func (s *suite) addTable(f file) error {
	rows, unknown, err := readTable(f.text)
	to := s.listed
	if to == nil && len(s.surfaces) == 1 {
		to = s.surfaces[0]
	}
	switch {
	case err != nil:
		return err
	case len(rows) == 0:
		return errors.New("there is no row below the header")
	case to == nil:
		return errors.New("a table needs the tools that it names: import a tool list too")
	case len(unknown) > 0:
		s.note("%s: left out the columns %s. Those that are read are %s.", f.path, strings.Join(unknown, ", "),
			strings.Join(columns, ", "))
	}
	var blank []int
	for _, r := range rows {
		if r.cells["tool"] == "" {
			blank = append(blank, r.number)
		}
	}
	if blank != nil {
		s.note("%s: the rows %v name no tool, and so expect no call.", f.path, blank)
	}
	var mistakes []error
	ids := to.defaultIDs(rows)
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && rows[n].continues(rows[0]) {
			n++
		}
		if err := to.addRows(rows[:n], ids[rows[0].number]); err != nil {
			mistakes = append(mistakes, err)
		}
		rows = rows[n:]
	}
	if len(mistakes) > mostMistakes {
		mistakes = append(mistakes[:mostMistakes:mostMistakes], fmt.Errorf("and %d more", len(mistakes)-mostMistakes))
	}
	return errors.Join(mistakes...)
}

// defaultIDs gives an id by row number that does not depend on the order of the rows. It is the first words of user, and
// where rows share those, also a digest of all its words, or failing that of the whole row.
func (s *surface) defaultIDs(rows []row) map[int]string {
	candidates := func(r row) []string {
		words := firstWords(r.cells["user"])
		with := func(text string) string { return fmt.Sprintf("%s_%.3x", words, sha256.Sum256([]byte(text))) }
		return []string{words, with(r.cells["user"]), with(fmt.Sprint(r.cells))}
	}
	claims := map[string]int{}
	for _, r := range rows {
		wanted := []string{r.cells["id"]}
		if r.cells["id"] == "" {
			wanted = candidates(r)
		}
		for _, id := range wanted {
			claims[id]++
		}
	}
	ids := map[int]string{}
	for _, r := range rows {
		for _, id := range candidates(r) {
			if ids[r.number] = id; claims[id] == 1 && !s.ids[id] {
				break
			}
		}
	}
	return ids
}

// continues reports whether the row is a further call of the same reply.
func (r row) continues(first row) bool {
	sameWords := r.cells["user"] == "" || r.cells["user"] == first.cells["user"]
	return r.cells["id"] != "" && r.cells["id"] == first.cells["id"] && sameWords
}

func (s *surface) addRows(rows []row, defaultID string) error {
	first := rows[0]
	if first.cells["user"] == "" {
		return fmt.Errorf("row %d: user is empty; to expect several calls, give their rows the same id", first.number)
	}
	var calls []*yaml.Node
	shared := map[string]string{}
	for _, r := range rows {
		call, err := s.callOf(r)
		if err == nil && call == nil && len(rows) > 1 {
			err = errors.New("it expects no call, but another row with its id does")
		}
		if err != nil {
			return fmt.Errorf("row %d: %w", r.number, err)
		}
		if call != nil {
			calls = append(calls, call)
		}
		for name, cell := range r.cells {
			shared[name] = cmp.Or(shared[name], cell)
		}
	}
	id := cmp.Or(shared["id"], unused(defaultID, s.ids))
	written := newMapping().setText("id", id).setText("group", shared["group"]).setText("user", shared["user"])
	expect(written, calls).set("says", phrases(shared["says"])).set("never_says", phrases(shared["never_says"]))
	var err error
	switch strings.ToLower(shared["must_pass"]) {
	case "true", "yes", "y", "x", "1":
		written.set("must_pass", plain("true"))
	case "false", "no", "n", "-", "0", "":
	default:
		err = fmt.Errorf("must_pass is yes or no, not %q", shared["must_pass"])
	}
	if err == nil {
		err = s.add(id, written)
	}
	if err != nil {
		return fmt.Errorf("row %d: %w", first.number, err)
	}
	return nil
}

// nothing holds the ways in which people leave a cell empty.
var nothing = []string{"", "none", "null", "-", "–", "—", "n/a", "na", "no call", "{}"}

// formulaError is what a spreadsheet shows for a formula that failed, in English, German and French. In quotes it is text.
var formulaError = regexp.MustCompile(`(?:^|[^"'])(` +
	`#(?:DIV/0|REF|VALUE|NUM|NULL|SPILL|CALC|ERROR|WERT|BEZUG|ZAHL|VALEUR|NOMBRE)!|` +
	`#(?:NAME|NOM)\?|#(?:N/A|NV)\b|\bErr:5\d\d\b)`)

// callOf returns the call that a row expects, or nil.
func (s *surface) callOf(r row) (*yaml.Node, error) {
	for _, column := range columns {
		if found := formulaError.FindStringSubmatch(r.cells[column]); found != nil {
			return nil, fmt.Errorf("the column %s holds %s, a spreadsheet's error: mend its formula, and save the table again",
				column, found[1])
		}
	}
	name := r.cells["tool"]
	arguments, err := readArguments(r.cells["arguments"])
	if err != nil {
		return nil, fmt.Errorf(`the arguments are neither {"name": value} nor name=value: %w`, err)
	}
	offered := slices.ContainsFunc(s.Tools(), func(t task.Tool) bool { return t.Name == name })
	if !offered && slices.Contains(nothing, strings.ToLower(name)) {
		if arguments != nil {
			return nil, errors.New("there are arguments but no tool")
		}
		if name == "" && r.cells["tolerance"] != "" { // such as a row of totals
			return nil, errors.New("there is a tolerance but no tool: write none there, or remove the row")
		}
		return nil, nil
	}
	call := newMapping().setText("tool", name).set("arguments", s.Typed(name, arguments))
	if tolerance, given := r.cells["tolerance"]; given {
		call.set("tolerance", plain(tolerance))
	}
	return call.Node, s.checkCall(call)
}

var (
	// argumentName finds each name in `room=hall, level: 3`.
	argumentName = regexp.MustCompile(`(?:^|[,;\n])\s*"?([\pL_][\pL\pN_.-]*)"?\s*[=:]\s*`)
	// autocorrected undoes what a spreadsheet does to JSON that is typed into a cell.
	autocorrected = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "\u00a0", " ",
		"{‘", "{'", " ‘", " '", "’:", "':", "’,", "',", "’}", "'}")
)

// readArguments returns a mapping, or nil for an empty cell.
func readArguments(cell string) (*yaml.Node, error) {
	if slices.Contains(nothing, strings.ToLower(cell)) {
		return nil, nil
	}
	if !json.Valid([]byte(cell)) {
		cell = autocorrected.Replace(cell)
	}
	if strings.HasPrefix(cell, "{") {
		return parse(cell) // as YAML, which takes Python's dictionaries too
	}
	arguments := newMapping()
	for cell != "" {
		at := argumentName.FindStringSubmatchIndex(cell)
		if at == nil || at[0] > 0 {
			return nil, fmt.Errorf("%.40q has no name", cell)
		}
		value, rest, err := readValue(cell[at[1]:])
		if err != nil {
			return nil, err
		}
		arguments.Content = append(arguments.Content, text(cell[at[2]:at[3]]), value) // set would leave out tags=[]
		cell = rest
	}
	arguments.Style = yaml.FlowStyle
	return arguments.Node, nil
}

// readValue reads up to the next name that is not inside the value's quotes or brackets.
func readValue(text string) (value *yaml.Node, rest string, err error) {
	var ends []int
	for _, at := range argumentName.FindAllStringIndex(text, -1) {
		if at[0] > 0 {
			ends = append(ends, at[0])
		}
	}
	for _, end := range append(ends, len(text)) {
		source := strings.TrimSpace(text[:end])
		if source == "" || !strings.ContainsAny(source[:1], `"'[{`) {
			return plain(source), text[end:], nil
		}
		value, err = parse(source)
		if err == nil {
			return value, text[end:], nil
		}
	}
	return nil, "", err
}

// phrases reads "sorry|afraid, stairs" as one of the first two words, and the third.
func phrases(cell string) *yaml.Node {
	all := sequence()
	for _, part := range strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune(",;\n", r) }) {
		choice := sequence()
		for word := range strings.SplitSeq(part, "|") {
			choice.Content = append(choice.Content, text(strings.TrimSpace(word)))
		}
		if len(choice.Content) == 1 {
			choice = choice.Content[0]
		}
		all.Content = append(all.Content, choice)
	}
	all.Style = yaml.FlowStyle
	return all
}
