// Package prompt rewrites chat requests for backends and templates that cannot take them as they are.
package prompt

import (
	"hash/fnv"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/chat"
	"github.com/toolhoist/toolhoist/parsers"
)

// Fixes is a set of changes to a request.
type Fixes uint16

// The changes, in the order in which they are made.
const (
	EmptyTools Fixes = 1 << iota
	MaxTokens
	ReasoningField
	NoReasoning
	DeveloperRole
	NullContent
	BrokenArguments
	ShortIDs
	OpeningUser
	LateSystem
	OneSystem
	PlainHistory
	NoSystem

	// Harmless are the changes that leave what the model reads as it was meant.
	Harmless = EmptyTools | DeveloperRole | NullContent | BrokenArguments
	// Slight are the changes that are worth a try when an error points to none, and the harmless ones do not help.
	Slight = NoReasoning | OpeningUser
	// ForToolless are the changes that a template without tools needs.
	ForToolless = Harmless | OneSystem | PlainHistory

	outsideHistory = EmptyTools | MaxTokens
)

// Fix describes one change.
type Fix struct {
	Name, Explanation string
	Set               Fixes // this change alone

	sign *regexp.Regexp // in the error of a backend that needs it; nil if none complains
	edit func(history) history
}

var fixes = []Fix{
	{"empty_tools", "an empty list of tools is left out", EmptyTools, regexp.MustCompile(`(?i)tools.*empty|empty.*tools`), nil},
	{"max_tokens", "max_completion_tokens is sent as max_tokens", MaxTokens, nil, nil},
	{"reasoning_field", "earlier reasoning_content is sent as reasoning", ReasoningField, nil, renameReasoning},
	{"no_history_reasoning", "earlier reasoning_content is left out", NoReasoning,
		regexp.MustCompile(`reasoning_content`), dropReasoning},
	{"developer_role", "developer messages are sent as system messages", DeveloperRole,
		regexp.MustCompile(`(?i)developer|(unexpected|unknown|invalid|unsupported).*role`), developerAsSystem},
	{"null_content", "null content is sent as an empty string", NullContent,
		regexp.MustCompile(`(?i)null|nonetype|<nil>|content`), fillContent},
	{"history_arguments", "arguments of earlier calls are made valid JSON", BrokenArguments,
		regexp.MustCompile(`(?i)arguments|expecting |unterminated`), fixArguments},
	{"short_ids", "ids of earlier calls are shortened to nine characters", ShortIDs,
		regexp.MustCompile(`(?i)\bids?\b|call_id`), shortenIDs},
	{"opening_user", "a conversation without a user's message is given one", OpeningUser,
		regexp.MustCompile(`(?i)no user (query|message)|(at least one|last) .*\buser\b`), openWithUser},
	{"late_system_message", "later system messages are put in the user's turn", LateSystem, nil, foldLateSystem},
	{"one_system_message", "system messages are joined into one at the beginning", OneSystem,
		regexp.MustCompile(`(?i)system|alternat|role`), joinSystem},
	{"plain_history", "earlier calls and results are sent as text, with the roles alternating", PlainHistory,
		regexp.MustCompile(`(?i)alternat|role.*tool|tool.*role|roles are supported|single tool.call`), plainHistory},
	{"no_system_message", "the system message is put in the first user message", NoSystem,
		regexp.MustCompile(`(?i)system.*(not supported|unsupported)|not support.*system|user and assistant roles`), foldSystem},
}

// All yields the changes in the set.
func (set Fixes) All() iter.Seq[Fix] {
	return func(yield func(Fix) bool) {
		for _, fix := range fixes {
			if set&fix.Set != 0 && !yield(fix) {
				return
			}
		}
	}
}

// SuggestedBy returns the changes that a backend's error message points to.
func SuggestedBy(message string) (set Fixes) {
	for _, fix := range fixes {
		if fix.sign != nil && fix.sign.MatchString(message) {
			set |= fix.Set
		}
	}
	return set
}

// Apply makes the changes in the set, and returns those that changed something. With none, it returns r itself.
func Apply(r *chat.Request, set Fixes) (*chat.Request, Fixes) {
	var made Fixes
	if set&EmptyTools != 0 && len(r.Tools) == 0 && r.Get("tools").Exists() && !r.Get("tools.0").Exists() {
		r, made = withoutTools(r), EmptyTools
	}
	if set&MaxTokens != 0 && r.TokenLimit && r.Get("max_tokens").Type == gjson.Null {
		if limit := r.Get("max_completion_tokens"); limit.Type == gjson.Number {
			r, made = r.Set("max_tokens", limit.Raw), made|MaxTokens
		}
	}
	set = possible(set&^outsideHistory, r.Messages)
	if set == 0 {
		return r, made
	}
	messages := readHistory(r)
	for fix := range set.All() {
		if edited := fix.edit(messages.clone()); !edited.equal(messages) {
			messages, made = edited, made|fix.Set
		}
	}
	if made&^outsideHistory != 0 {
		r = messages.into(r)
	}
	return r, made
}

// possible spares most requests the reading of their history, for the changes that every request to Ollama is given.
func possible(set Fixes, messages string) Fixes {
	if set == DeveloperRole|ReasoningField && !strings.Contains(messages, "developer") {
		set = ReasoningField
	}
	if set == ReasoningField && !strings.Contains(messages, "reasoning_content") {
		return 0
	}
	return set
}

var toolFields = []string{"tools", "tool_choice", "parallel_tool_calls"}

func withoutTools(r *chat.Request) *chat.Request { return r.Delete(toolFields...) }

func developerAsSystem(h history) history {
	for i, m := range h {
		if m.role() == "developer" {
			h[i] = m.set("role", `"system"`)
		}
	}
	return h
}

func renameReasoning(h history) history {
	for i, m := range h {
		if thought := m.get("reasoning_content"); thought.Str != "" && m.get("reasoning").Str == "" {
			h[i] = m.set("reasoning", thought.Raw).without("reasoning_content")
		}
	}
	return h
}

func dropReasoning(h history) history {
	for i, m := range h {
		h[i] = m.without("reasoning_content")
	}
	return h
}

// openWithUser serves an agent that speaks first.
func openWithUser(h history) history {
	if slices.ContainsFunc(h, func(m message) bool { return m.role() == "user" }) {
		return h
	}
	at := slices.IndexFunc(h, func(m message) bool { return !m.isSystem() })
	if at < 0 {
		at = len(h)
	}
	return slices.Insert(h, at, openingTurn)
}

func fillContent(h history) history {
	for i, m := range h {
		if m.get("content").Type == gjson.Null {
			h[i] = m.set("content", `""`)
		}
	}
	return h
}

func fixArguments(h history) history {
	for i, m := range h {
		h[i] = m.editCalls(func(call message) message {
			written := call.get("function.arguments")
			if fixed := ObjectFrom(written); fixed != written.Str {
				return call.set("function.arguments", chat.Quote(fixed))
			}
			return call
		})
	}
	return h
}

// ObjectFrom returns an earlier call's arguments as a JSON object. What cannot be read is kept as a string inside one.
func ObjectFrom(arguments gjson.Result) string {
	text := arguments.String()
	if call, _ := (*parsers.Toolset)(nil).Mend("call", text, parsers.Stopped); call != nil {
		if gjson.Valid(text) && gjson.Parse(text).IsObject() {
			return text
		}
		return call.Arguments
	}
	return `{"unreadable_arguments":` + chat.Quote(text) + `}`
}

// shortenIDs derives each new id from the old one, so that calls and results still pair up and prefixes stay cached.
func shortenIDs(h history) history {
	shorten := func(m message, path string) message {
		id := m.get(path)
		if !id.Exists() || shortID.MatchString(id.Str) {
			return m
		}
		hash := fnv.New64a()
		hash.Write([]byte(id.String()))
		return m.set(path, strconv.Quote(chat.IDFrom(hash.Sum64())))
	}
	for i, m := range h {
		h[i] = shorten(m, "tool_call_id").editCalls(func(call message) message { return shorten(call, "id") })
	}
	return h
}

var shortID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

// HasLateSystem reports whether any message but the first is a system message.
func HasLateSystem(r *chat.Request) bool {
	for index, m := range gjson.Parse(r.Messages).ForEach {
		if index.Num == 0 { // most requests are spared the reading of the others
			rest := r.Messages[m.Index+len(m.Raw):]
			// A search is fastest from a rare byte, so these are the ends of "system" and "developer".
			if !strings.Contains(rest, `ystem"`) && !strings.Contains(rest, `veloper"`) {
				return false
			}
		} else if message(m.Raw).isSystem() {
			return true
		}
	}
	return false
}

// systemLabel keeps instructions in a user's turn from passing for the user's own words.
const systemLabel = "From the system:\n"

// foldLateSystem serves templates that show only the first system message. Those at the beginning are joined. A later one
// joins the user's message after it, or else the one before it, or else becomes one. So it stays in its place as the
// conversation grows, and the prefix cache holds.
func foldLateSystem(h history) (folded history) {
	opening := 0
	for opening < len(h) && h[opening].isSystem() {
		opening++
	}
	if opening > 0 {
		folded = history{join(h[0].role(), h[:opening])}
	}
	var waiting history
	settle := func() {
		if len(waiting) == 0 {
			return
		}
		if last := len(folded) - 1; folded[last].isUsers() {
			folded, waiting = folded[:last], slices.Insert(waiting, 0, folded[last])
		}
		folded, waiting = append(folded, join("user", waiting)), nil
	}
	for _, m := range h[opening:] {
		switch {
		case m.isSystem():
			text, others := m.parts()
			waiting = append(waiting, newMessage("user", "").withText(systemLabel+text, others))
		case m.isUsers() && len(waiting) > 0:
			joined := join("user", append(waiting, m))
			folded, waiting = append(folded, m.set("content", joined.get("content").Raw)), nil
		case m.isResult(): // which must follow its call at once
			folded = append(folded, m)
		default:
			settle()
			folded = append(folded, m)
		}
	}
	settle()
	return folded
}

func joinSystem(h history) history {
	var system, rest history
	for _, m := range h {
		if m.isSystem() {
			system = append(system, m)
		} else {
			rest = append(rest, m)
		}
	}
	if len(system) == 0 {
		return h
	}
	return append(history{join("system", system)}, rest...)
}

func foldSystem(h history) history {
	h = joinSystem(h)
	switch {
	case len(h) == 0 || !h[0].isSystem():
		return h
	case len(h) > 1 && h[1].role() == "user":
		return append(history{join("user", h[:2])}, h[2:]...)
	}
	h[0] = join("user", h[:1])
	return h
}
