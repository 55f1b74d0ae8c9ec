package ros

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolhoist/toolhoist/internal/userfile"
)

// message is a .msg file, the goal of an action, or the request of a service.
type message struct {
	path, comment string
	members       []*member
}

// member is a field or a constant.
type member struct {
	dataType
	name, comment string
	value         string // JSON: a constant's value or a field's default; empty if there is none that JSON can hold
	line          int

	isConstant bool
	isOptional bool // it has a default, or is marked @optional
	afterGap   bool // an empty line parts it from the member before
}

// dataType is a type as it is written, such as string<=8[<=3].
type dataType struct {
	base      string // a primitive type, or a message's name with or without its package
	maxLength int    // of a string; 0 if unbounded

	isArray            bool
	minItems, maxItems int // maxItems is 0 if unbounded
}

const separator = "---"

var (
	separatorsIn = map[string]int{".msg": 0, ".srv": 1, ".action": 2}

	lineBreak   = regexp.MustCompile(`\r\n?|\n`)
	typePattern = regexp.MustCompile(
		`^((?:[a-z]\w*/(?:msg/)?)?[A-Za-z]\w*)(?:<=([1-9]\d{0,8}))?(\[(?:(<=)?([1-9]\d{0,8}))?\])?$`,
	)
	namePattern  = regexp.MustCompile(`^([A-Za-z]\w*)(?:\s*(=)\s*|\s+|$)`)
	typeAndRest  = regexp.MustCompile(`^(\S+)\s*(.*)$`)
	quotedOrHash = regexp.MustCompile(`[\s=\[,](?:` + quoted + `)|#`)

	// heading matches a comment that only names the part of the file, such as "goal definition" or "--- Request ---".
	heading = regexp.MustCompile(
		`(?i)^[^\pL\pN]*((define the |action |service )?(goal|request)( definition| fields| message)?)?[^\pL\pN]*$`,
	)
	licence = regexp.MustCompile(`(?i)^copyright\b|SPDX-License-Identifier|licen[sc]ed under|license agreement`)
)

// readMessage reads a file up to its first separator. The rest is the server's answer, which no call holds.
func readMessage(path string) (*message, error) {
	text, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	lines := lineBreak.Split(string(text), -1)
	var separators []int
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("%s: line %d is not UTF-8: save the file in that encoding", path, i+1)
		}
		if code, _, _ := strings.Cut(line, "#"); strings.TrimSpace(code) == separator {
			separators = append(separators, i)
		}
	}
	extension := strings.ToLower(filepath.Ext(path))
	if want := separatorsIn[extension]; len(separators) != want {
		return nil, fmt.Errorf("%s: a %s file has %d of the line %s, and this has %d",
			path, extension, want, separator, len(separators))
	}
	p := parser{message: message{path: path}}
	for i, line := range lines[:append(separators, len(lines))[0]] {
		if err := p.take(line, i+1); err != nil {
			return nil, fmt.Errorf("%s: line %d: %w", path, i+1, err)
		}
	}
	p.endParagraph()
	return &p.message, nil
}

// parser gives each comment its owner, as rosidl does. The file's opening comment is the message's. A comment at the margin
// belongs to the next member, and one after a member or indented below it to that member.
type parser struct {
	message
	paragraph []string // the comment lines since the last empty line or member
	earlier   []string // the paragraphs before that which have no owner yet

	pastOpening, afterGap, markedOptional bool
}

func (p *parser) take(line string, number int) error {
	code, comment, hasComment := cutComment(line)
	isIndented := code != ""
	code = strings.TrimSpace(code)
	if rest, marked := strings.CutPrefix(code, "@optional"); marked {
		code, p.markedOptional = strings.TrimSpace(rest), true
		if code == "" && !hasComment {
			return nil
		}
		isIndented = false
	}
	switch {
	case code != "":
		return p.declare(code, comment, number)
	case !hasComment:
		p.endParagraph()
		p.pastOpening, p.afterGap = true, true
	case isIndented && len(p.members) > 0:
		last := p.members[len(p.members)-1]
		last.comment = oneLine(last.comment, comment)
	default:
		p.paragraph = append(p.paragraph, comment)
	}
	return nil
}

// endParagraph lets a later paragraph describe the message if the opening one was a licence or a heading.
func (p *parser) endParagraph() {
	text := p.paragraphText()
	p.paragraph = nil
	switch {
	case len(p.members) == 0 && licence.MatchString(text):
	case len(p.members) == 0 && p.comment == "":
		p.comment = text
	default:
		p.earlier = append(p.earlier, text)
	}
}

func (p *parser) declare(code, comment string, line int) error {
	m, err := parseMember(code)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(p.members, func(other *member) bool { return other.name == m.name }); at >= 0 {
		return fmt.Errorf("%s is already declared on line %d", m.name, p.members[at].line)
	}
	if !p.pastOpening {
		p.endParagraph()
	}
	m.comment = oneLine(append(p.earlier, p.paragraphText(), comment)...)
	m.line, m.afterGap, m.isOptional = line, p.afterGap, m.isOptional || p.markedOptional
	*p = parser{message: p.message, pastOpening: true}
	p.members = append(p.members, m)
	return nil
}

// cutComment splits a line at the first # that is not inside a quoted value.
func cutComment(line string) (code, comment string, found bool) {
	for _, at := range quotedOrHash.FindAllStringIndex(line, -1) {
		if line[at[0]] == '#' {
			return line[:at[0]], strings.Trim(line[at[0]:], "# "), true
		}
	}
	return line, "", false
}

func (p *parser) paragraphText() string {
	return oneLine(slices.DeleteFunc(slices.Clone(p.paragraph), heading.MatchString)...)
}

func oneLine(lines ...string) string {
	return strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
}

// parseMember reads "TYPE name", "TYPE name DEFAULT" or "TYPE NAME=VALUE".
func parseMember(code string) (*member, error) {
	code = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, code)
	parts := typeAndRest.FindStringSubmatch(code)
	named := namePattern.FindStringSubmatch(parts[2])
	if named == nil {
		return nil, fmt.Errorf("expected a type and a name, not %.80q", code)
	}
	t, err := parseType(parts[1])
	if err != nil {
		return nil, err
	}
	written := parts[2][len(named[0]):]
	m := &member{dataType: t, name: named[1], isConstant: named[2] != "", isOptional: written != ""}
	switch {
	case m.isConstant && m.name != strings.ToUpper(m.name):
		return nil, fmt.Errorf("%s is no constant's name, which is in upper case; a default is written without =", m.name)
	case !m.isConstant && written == "":
		return m, nil
	case !t.isPrimitive() || m.isConstant && t.isArray:
		return nil, fmt.Errorf("%s cannot have a value, as its type is %s", m.name, parts[1])
	}
	m.value, err = t.parseValue(written)
	if err != nil {
		return nil, fmt.Errorf("the value of %s: %w", m.name, err)
	}
	return m, nil
}

// formerTypes are those of ROS 1 that ROS 2 still reads.
var formerTypes = map[string]string{"time": timeType, "duration": durationType}

func parseType(written string) (dataType, error) {
	parts := typePattern.FindStringSubmatch(written)
	if parts == nil {
		return dataType{}, fmt.Errorf("%.80q is not a type", written)
	}
	t := dataType{base: cmp.Or(formerTypes[parts[1]], strings.Replace(parts[1], "/msg/", "/", 1)), isArray: parts[3] != ""}
	t.maxLength, _ = strconv.Atoi(parts[2]) // the pattern lets through only digits, or nothing for 0
	t.maxItems, _ = strconv.Atoi(parts[5])
	if parts[4] == "" {
		t.minItems = t.maxItems
	}
	_, name := splitType(t.base)
	switch {
	case t.maxLength > 0 && t.primitive().kind != "string":
		return t, fmt.Errorf("%q is not a type: only a string has a bound on its length", written)
	case !t.isPrimitive() && !unicode.IsUpper(rune(name[0])):
		return t, fmt.Errorf("%q is neither a primitive type, such as float64, nor a message's name", written)
	}
	return t, nil
}

// splitType gives an empty package for a message of the file's own.
func splitType(base string) (pkg, name string) {
	if pkg, name, found := strings.Cut(base, "/"); found {
		return pkg, name
	}
	return "", base
}
