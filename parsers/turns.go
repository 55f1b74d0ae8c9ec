package parsers

import (
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
)

// turnEnds are the tokens with which a model ends its turn or a message.
var turnEnds = []string{
	"<eos>", "<turn|>", "<end_of_turn>", "<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|end|>", "<|return|>",
	"<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|eom|>", "<seed:eos>", "<｜end▁of▁sentence｜>", "[e~[", "<|end_of_msg|>",
	"<|close|>message<|sep|>", "<|END_OF_TURN_TOKEN|>", "<EOS_TOKEN>", "<SPECIAL_12>", "<|eos|>", "<end_of_sentence>",
	"<|assistant_end|>", "<|message_sep|>", "<|endofturn|>", "<|end_of_turn|>", "<|role_end|>", htmlEnd,
}

// htmlEnd is also HTML, and so ends a turn only as the very last thing.
const htmlEnd = "</s>"

// resultOpeners are the markers that begin a tool's result.
var resultOpeners = []string{
	"<tool_response>", "<|tool_response>", "<start_function_response>", "<|observation|>", "<tool_result>",
	"<｜tool▁outputs▁begin｜>", "<｜tool▁output▁begin｜>", "[TOOL_RESULTS]", "<|tool_response_start|>", "<|tool_response|>",
	"<TOOL_RESPONSE>", "<|START_TOOL_RESULT|>", "<function_results>", "<｜DSML｜function_results>", "<tool_responses>",
	"<tool_response:opensource>", "<|tool_response:start|>", "```tool_output", "function result<|role_sep|>",
}

// userTurns are the markers that begin a turn of the user or the system.
var userTurns = []string{
	"<|user|>", "<|system|>", "<｜User｜>", "[INST]", "<|im_user|>", "<|im_system|>", "<|USER_TOKEN|>",
	"<|SYSTEM_TOKEN|>", "<|user_start|>", "user<|role_sep|>",
}

// turnResidues are what is left of another's turn without its tokens. They count only directly after a call.
var turnResidues = []string{"user\n", "User:", "tool\n", "ipython\n", "Observation:", "## Return of "}

// resultResidue is what Gemma's result begins with after its token. An offered tool's name must follow.
const resultResidue = "response:"

// roleHeaders are the markers that a role follows, each with what may follow the role.
var roleHeaders = []pair{
	{"<|im_start|>", "<|im_sep|>"}, {"<start_of_turn>", ""}, {"<|turn>", ""}, {"]~b]", ""}, {"<seed:bos>", ""},
	{"<|start_header_id|>", "<|end_header_id|>"}, {"<|header_start|>", "<|header_end|>"}, {"<SPECIAL_11>", ""},
	{"<|start_of_role|>", "<|end_of_role|>"}, {"<|im_assistant|>", "<|im_middle|>"},
}

var (
	ownRoles     = []string{"assistant", "model", "ai"}
	foreignRoles = []string{"user", "system", "developer", "tool", "ipython", "function", "environment", "human"}
)

// strays are the other tokens that are never prose.
var strays = []string{
	"<bos>", "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<|assistant|>", "<｜Assistant｜>", "<|assistant_start|>",
	"<|START_OF_TURN_TOKEN|>", "<|CHATBOT_TOKEN|>", "<|START_RESPONSE|>", "<|END_RESPONSE|>", "<|START_TEXT|>",
	"<|END_TEXT|>", "<|open|>response<|sep|>", "<|close|>response<|sep|>", "<|content_text|>", ">>>all\n",
}

// resultClosers are stray where no result was opened.
var resultClosers = []string{
	"</tool_response>", "<tool_response|>", "<end_function_response>", "[/TOOL_RESULTS]", "<|tool_response_end|>",
	"</TOOL_RESPONSE>", "<｜tool▁output▁end｜>", "<｜tool▁outputs▁end｜>",
}

// frame is ordinary text that some models put at the start of an answer or around it.
type frame struct {
	pair
	at             uint16
	afterReasoning bool // it is a frame only where reasoning came first
	withTools      bool // it is a frame only where tools were offered
}

var frames = []frame{
	{pair: pair{"<response>", "</response>"}, at: answerStart, afterReasoning: true},
	{pair: pair{"<answer>", "</answer>"}, at: answerStart, afterReasoning: true},
	{pair: pair{open: "助手："}, at: answerStart, withTools: true},
	{pair: pair{open: "all\n"}, at: replyStart, withTools: true},
	{pair: pair{open: "thought\n"}, at: replyStart},
	{pair: pair{open: "thought\r\n"}, at: replyStart},
}

func (fs *fieldScanner) frameAnswer(m *marker) bool {
	switch f := m.frame; {
	case m.text == f.close:
		if fs.wrapper != m.text {
			return false
		}
		fs.wrapper = ""
	case f.afterReasoning && !fs.s.reasoned, f.withTools && (fs.s.options.Tools.empty() || fs.thinking):
		return false
	case f.close != "":
		fs.wrapper = f.close
	}
	fs.dropMarkup()
	return true
}

// onlyEndFollows reads white space and end tokens, and reports whether that is all that is left.
func (fs *fieldScanner) onlyEndFollows() bool {
	for fs.c.SkipSpace() != cursor.EOF {
		if m := markers.Take(&fs.c, anywhere); m == nil || m.kind != turnEnd || !fs.c.MayRewind() {
			return false
		}
	}
	return true
}

func (fs *fieldScanner) endTurn(m *marker) bool {
	if (m.text == htmlEnd && !fs.afterCall || fs.inKeptCall) && !fs.c.Ahead(fs.onlyEndFollows) ||
		fs.thinking && !fs.inHarmony && fs.inSentence() {
		return false
	}
	if fs.thinking && fs.inHarmony && fs.style == nil {
		fs.dropMarkup()
		fs.setThinking(false)
		return true
	}
	fs.dropMarker()
	fs.turnEnded, fs.fence = !fs.inHarmony || m.text != "<|end|>", 0
	return true
}

// dropUnknownToken removes a token of the form <|name|> that no table lists, if nothing is said after it.
func (fs *fieldScanner) dropUnknownToken() bool {
	const shortest, longest = 3, 40
	c := &fs.c
	if len(c.Span(tokenBytes, longest)) < shortest || c.TakeAny("|>", "｜>") == "" || fs.prev == ' ' && !fs.afterCall ||
		!fs.afterCall && !c.Ahead(fs.onlyEndFollows) {
		return false
	}
	fs.dropMarker()
	return true
}

var tokenBytes = cursor.NewSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_/:▁")

// readRole reads the header of a turn. The model's own is removed.
func (fs *fieldScanner) readRole(m *marker) bool {
	c := &fs.c
	if fs.inSentence() {
		return false
	}
	c.Try(func() bool { return c.Skip(cursor.Blanks) && c.At(foreignRoles...) })
	before := c.Pos()
	role := strings.ToLower(c.Span(roleBytes, longestName))
	switch {
	case slices.Contains(foreignRoles, role), strings.HasPrefix(role, "tool_"):
		c.Take(m.close)
		fs.endWithForeignTurn()
		return true
	case slices.Contains(ownRoles, role), c.Peek() == cursor.EOF && !c.Stopped():
		c.Take(m.close)
	default:
		c.MoveTo(before)
	}
	atStart := fs.atStart
	fs.dropMarker()
	fs.atStart = atStart
	return true
}

var roleBytes = cursor.LettersAnd("_")

func (fs *fieldScanner) beginForeignTurn(m *marker) bool {
	c := &fs.c
	switch {
	case fs.inSentence(), m.text == resultResidue && !fs.resultResidue():
		return false
	case m.result && fs.thinking && !fs.s.provisional.endsInDraft():
		return false // the model is thinking about a result that it was given
	case m.result && fs.s.options.KeepCallMarkup && !c.Ahead(fs.onlyEndFollows):
		return false
	}
	fs.endWithForeignTurn()
	return true
}

// resultResidue reads an offered tool's name and what follows it in the residue of a Gemma or harmony result.
func (fs *fieldScanner) resultResidue() bool {
	c := &fs.c
	opener := c.Bytes(fs.start, c.Pos())
	next := " to=assistant"
	if string(opener) == resultResidue {
		next = "{"
	}
	return fs.s.options.Tools.skipName(c) && c.Take(next)
}

// endWithForeignTurn ends the reply at the marker that has been read, and reports if the model writes on.
func (fs *fieldScanner) endWithForeignTurn() {
	c, s := &fs.c, fs.s
	fs.dropMarkup()
	if fs.inOpenBlock() {
		s.provisional.endAt(fs.start)
	}
	s.conclude(Stopped)
	fs.discarding = true
	for c.SkipSpace() != cursor.EOF {
		watch := c.WatchEnd()
		if markers.Take(c, anywhere) == nil {
			if !watch.Hit() && !s.invented {
				s.emit(Event{Kind: Invented})
			}
			break
		}
	}
	fs.ignoreRest = true
}
