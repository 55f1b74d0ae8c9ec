package bfcl

import (
	"regexp"
	"strconv"
	"strings"
)

// language is that of a category. In Java and JavaScript every argument is a string of source code. The readers here
// accept what BFCL's do and no more, since a better one would give other scores: to them, "a,b" in a list is two items.
type language struct {
	name string
	read func(source, typeName, itemTypeName string) any // what cannot be read stays a string
}

var (
	python     = language{name: "Python 3"}
	java       = language{"Java", readJava}
	javaScript = language{"JavaScript", readJavaScript}
)

const (
	digits  = `-?\d+`
	decimal = digits + `(?:\.\d+)?`
	// scientific is a decimal with perhaps an exponent.
	scientific = decimal + `(?:[eE][+-]?\d+)?`
)

func anchored(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

// The spellings of each type's literals.
var (
	javaLiterals = map[string]*regexp.Regexp{
		"byte": anchored(digits), "short": anchored(digits), "integer": anchored(digits), "long": anchored(digits + `[lL]`),
		"float": anchored(scientific + `[fF]`), "double": anchored(scientific), "boolean": anchored(`true|false`),
	}
	javaScriptLiterals = map[string]*regexp.Regexp{
		"integer": anchored(digits), "Bigint": anchored(digits + `n`), "float": anchored(decimal),
		"Boolean": anchored(`true|false`),
	}
)

func readLiteral(spellings map[string]*regexp.Regexp, source, typeName string) any {
	if spellings[typeName] == nil || !spellings[typeName].MatchString(source) {
		return source
	}
	value := readUntyped(strings.TrimRight(source, "lLfFn"), "")
	if kinds[typeName] == float {
		return numeric(value)
	}
	return value
}

// readUntyped reads a boolean, a number, or a string in one of these quotes.
func readUntyped(source, quotes string) any {
	if inner, quoted := unquote(source, quotes); quoted {
		return inner
	}
	if n, err := strconv.ParseInt(source, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseFloat(source, 64); err == nil {
		return n
	}
	if source == "true" || source == "false" {
		return source == "true"
	}
	return source
}

func unquote(source, quotes string) (inner string, quoted bool) {
	if source == "" || !strings.Contains(quotes, source[:1]) || !strings.HasSuffix(source, source[:1]) {
		return source, false
	}
	return withoutEnds(source), true
}

func withoutEnds(source string) string {
	runes := []rune(source)
	if len(runes) < 2 {
		return ""
	}
	return string(runes[1 : len(runes)-1])
}

func readEach(sources []string, read func(string) any) []any {
	items := []any{}
	for _, source := range sources {
		items = append(items, read(strings.TrimSpace(source)))
	}
	return items
}

// firstGroups returns the first group of every match.
func firstGroups(pattern *regexp.Regexp, source string) (groups []string) {
	for _, match := range pattern.FindAllStringSubmatch(source, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

var (
	javaArray  = regexp.MustCompile(`new\s+\w+\[\]\s*\{(.*?)\}`)
	javaAsList = regexp.MustCompile(`new\s+ArrayList<\w*>\(Arrays\.asList\((.+?)\)\)`)
	javaList   = regexp.MustCompile(`(?s)new\s+ArrayList<\w*>\(\)(?:\s*\{\{(.+?)\}\})?`)
	javaAdd    = regexp.MustCompile(`add\((.+?)\)`)
	javaMap    = regexp.MustCompile(`(?s)new\s+HashMap<.*?>\s*\(\)(?:\s*\{(.*?)\})?`)
	javaPut    = regexp.MustCompile(`put\("(.*?)",\s*(.*?)\)`)
)

func readJava(source, typeName, itemTypeName string) any {
	item := func(source string) any {
		if typeName == "ArrayList" && (itemTypeName == "String" || itemTypeName == "char") {
			return withoutEnds(source)
		}
		return readJava(source, itemTypeName, "")
	}
	switch {
	case typeName == "Array" && javaArray.MatchString(source):
		var sources []string
		for part := range strings.SplitSeq(firstGroups(javaArray, source)[0], ",") {
			if strings.TrimSpace(part) != "" {
				sources = append(sources, part)
			}
		}
		return readEach(sources, item)
	case typeName == "ArrayList" && javaAsList.MatchString(source):
		return readEach(strings.Split(firstGroups(javaAsList, source)[0], ","), item)
	case typeName == "ArrayList" && javaList.MatchString(source):
		return readEach(firstGroups(javaAdd, firstGroups(javaList, source)[0]), item)
	case typeName == "HashMap" && javaMap.MatchString(source):
		members := map[string]any{}
		for _, put := range javaPut.FindAllStringSubmatch(firstGroups(javaMap, source)[0], -1) {
			members[put[1]] = readJavaUntyped(strings.TrimSpace(put[2]))
		}
		return members
	}
	return readLiteral(javaLiterals, source, typeName)
}

func readJavaUntyped(source string) any {
	for _, suffixed := range []string{"long", "float"} {
		if javaLiterals[suffixed].MatchString(source) {
			return readLiteral(javaLiterals, source, suffixed)
		}
	}
	return readUntyped(source, `"`)
}

const (
	scriptQuotes = `"'`
	scriptRows   = `\s*\[.*?\]\s*(?:,\s*\[.*?\]\s*)*`
)

var (
	scriptTable  = regexp.MustCompile(`^(?:\[` + scriptRows + `\]|new\s+Array\(` + scriptRows + `\))`)
	scriptRow    = regexp.MustCompile(`\[\s*\[?(.*?)\]`)
	scriptArray  = regexp.MustCompile(`^(?:\[(.*?)\]|new\s+Array\((.*?)\))`)
	scriptObject = regexp.MustCompile(`^\{(.*?)\}`)
	scriptKey    = regexp.MustCompile(`([^:]+):\s*`)
	scriptNext   = regexp.MustCompile(`,[^,]+:`) // the comma before the next key
)

func readJavaScript(source, typeName, itemTypeName string) any {
	switch typeName {
	case "String":
		inner, _ := unquote(source, scriptQuotes)
		return inner
	case "array":
		return readScriptArray(strings.TrimSpace(source), itemTypeName)
	case "dict":
		return readScriptObject(strings.TrimSpace(source))
	}
	return readLiteral(javaScriptLiterals, source, typeName)
}

func readScriptArray(source, itemTypeName string) any {
	untyped := func(source string) any { return readUntyped(source, scriptQuotes) }
	table, flat := scriptTable.FindString(source), scriptArray.FindStringSubmatch(source)
	switch {
	case table != "":
		return readEach(firstGroups(scriptRow, table), func(row string) any { return readEach(strings.Split(row, ","), untyped) })
	case flat == nil:
		return source
	case strings.TrimSpace(flat[1]+flat[2]) == "":
		return []any{}
	case itemTypeName == "":
		return readEach(strings.Split(flat[1]+flat[2], ","), untyped)
	}
	return readEach(strings.Split(flat[1]+flat[2], ","), func(item string) any { return readJavaScript(item, itemTypeName, "") })
}

func readScriptObject(source string) any {
	object := scriptObject.FindStringSubmatch(source)
	if object == nil {
		return source
	}
	members := map[string]any{}
	for rest := object[1]; scriptKey.MatchString(rest); {
		at := scriptKey.FindStringSubmatchIndex(rest)
		key, value := strings.Trim(strings.TrimSpace(rest[at[2]:at[3]]), scriptQuotes), rest[at[1]:]
		rest = ""
		next := scriptNext.FindStringIndex(value)
		if next != nil {
			value, rest = value[:next[0]], value[next[0]+1:]
		}
		value = strings.TrimSpace(value)
		if strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") {
			members[key] = readScriptArray(value, "")
		} else {
			members[key] = readUntyped(strings.TrimSpace(strings.Trim(value, scriptQuotes)), scriptQuotes)
		}
	}
	return members
}
