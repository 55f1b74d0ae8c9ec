package importer

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// row is one of a table, with its cells under their columns' names.
type row struct {
	number int // as a spreadsheet shows it
	cells  map[string]string
}

var columns = []string{"user", "tool", "arguments", "id", "group", "says", "never_says", "must_pass", "tolerance"}

func columnName(cell string) string {
	name := strings.Join(strings.Fields(strings.ToLower(strings.NewReplacer("-", " ", "_", " ").Replace(cell))), "_")
	if name == "args" {
		return "arguments"
	}
	return name
}

// readTable finds the header, which also tells the delimiter, below any title. It returns the rows that are not blank
// and the columns that it does not know.
func readTable(text []byte) (rows []row, unknown []string, err error) {
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	for _, delimiter := range ",;\t|" {
		records, err := readRecords(text, delimiter)
		at := slices.IndexFunc(records, rawRow.isHeader)
		switch {
		case at < 0:
			continue
		case err != nil:
			return nil, nil, err
		}
		return records[at].name(records[at+1:])
	}
	return nil, nil, errors.New("no row names the columns user and tool; a table needs those, and may have " +
		strings.Join(columns[2:], ", "))
}

// rawRow is a row before the header has named its cells.
type rawRow struct {
	number int
	cells  []string
}

// readRecords returns those before a mistake too.
func readRecords(text []byte, delimiter rune) (records []rawRow, err error) {
	folded := 0 // line breaks inside cells, which are no rows
	for line := 1; len(text) > 0; {
		cells, size, err := readRecord(text, delimiter)
		if errors.Is(err, io.EOF) {
			break
		}
		line += len(text) - len(bytes.TrimLeft(text, "\n"))
		if err != nil {
			return records, fmt.Errorf("row %d: a cell's opening quote has no closing one at the cell's end", line-folded)
		}
		records = append(records, rawRow{line - folded, cells})
		folded += strings.Count(strings.Join(cells, ""), "\n")
		line, text = line+bytes.Count(bytes.TrimLeft(text[:size], "\n"), []byte("\n")), text[size:]
	}
	return records, nil
}

// readRecord lets a quote stand inside a cell that was typed without quotes around it, as in {"level": 1}. It does not
// allow that from the start, because an unclosed quote would then swallow the rows below it.
func readRecord(text []byte, delimiter rune) (cells []string, size int64, err error) {
	for _, lazy := range []bool{false, true} {
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, lazy, delimiter != '\t'
		cells, err = reader.Read()
		size = reader.InputOffset()
		if !errors.Is(err, csv.ErrBareQuote) {
			break
		}
	}
	return cells, size, err
}

func (r rawRow) isHeader() bool {
	has := func(name string) bool {
		return slices.ContainsFunc(r.cells, func(cell string) bool { return columnName(cell) == name })
	}
	return has("user") && has("tool")
}

// splitNumber is the start of a row's rest in which "level=0,5" has become two cells.
var splitNumber = regexp.MustCompile(`^[^,]*\d,\d+,`)

// name puts the cells of records under the names in the header r.
func (r rawRow) name(records []rawRow) (rows []row, unknown []string, err error) {
	names := make([]string, len(r.cells))
	for i, cell := range r.cells {
		name := columnName(cell)
		switch {
		case slices.Contains(columns, name) && slices.Contains(names, name):
			return nil, nil, fmt.Errorf("row %d: there are two columns named %s", r.number, name)
		case slices.Contains(columns, name):
			names[i] = name
		case name != "":
			unknown = append(unknown, strings.TrimSpace(cell))
		}
	}
	for _, below := range records {
		if at := slices.Index(names, "arguments"); at >= 0 && len(below.cells) > len(names) {
			if split := below.cells[at] + "," + strings.Join(below.cells[at+1:], ","); splitNumber.MatchString(split) {
				return nil, nil, fmt.Errorf("row %d has a decimal comma outside quotes: quote the arguments", below.number)
			}
		}
		cells := map[string]string{}
		for i, cell := range below.cells {
			cell = strings.TrimSpace(cell)
			switch {
			case cell == "":
			case i >= len(names):
				return nil, nil, fmt.Errorf("row %d has more cells than the header: quote a cell that holds the delimiter",
					below.number)
			case names[i] == "":
			case !utf8.ValidString(cell):
				return nil, nil, fmt.Errorf("row %d is not UTF-8: save the table as CSV UTF-8", below.number)
			default:
				cells[names[i]] = norm.NFC.String(cell)
			}
		}
		if len(cells) > 0 && len(below.cells) <= slices.Index(names, "tool") { // such as a footnote
			return nil, nil, fmt.Errorf("row %d ends before the column tool: write none there, or remove the row", below.number)
		}
		if len(cells) > 0 && !below.isHeader() { // joined files repeat their header
			rows = append(rows, row{below.number, cells})
		}
	}
	return rows, unknown, nil
}
