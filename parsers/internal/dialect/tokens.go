package dialect

import (
	"slices"
	"strings"

	"github.com/toolhoist/toolhoist/parsers/internal/cursor"
	"github.com/toolhoist/toolhoist/parsers/internal/marker"
)

// The tokens of turns and messages. No dialect owns them, as any model may write any.

// The marks and the HTML elements within which markup is only quoted.
var (
	quoteMarks = []pair{
		{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}, {"„", "“"}, {"«", "»"}, {"»", "«"}, {"「", "」"}, {"『", "』"},
	}
	quotingElements = []string{"code", "pre", "kbd", "samp", "tt", "blockquote", "details", "textarea", "script", "CODE", "PRE"}
)

// plainTags are ordinary XML, whose closing tags would be markers on their own.
var plainTags = []string{
	"<parameter>", "<parameter ", "<invoke>", "<invoke ", "<function ", "<s>", "<think ", "<thinking ", "<thought ",
}

// turnEnds are the tokens with which a model ends its turn or a message.
var turnEnds = []string{
	"<eos>", "<turn|>", "<end_of_turn>", "<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|return|>",
	"<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|eom|>", "<seed:eos>", "<｜end▁of▁sentence｜>", "[e~[", "<|end_of_msg|>",
	"<|close|>message<|sep|>", "<|END_OF_TURN_TOKEN|>", "<EOS_TOKEN>", "<SPECIAL_12>", "<|eos|>", "<end_of_sentence>",
	"<|assistant_end|>", "<|message_sep|>", "<|endofturn|>", "<|end_of_turn|>", "<|role_end|>", "<|calls|>", "<|flush|>",
	"<|plamo:tag|>", "<|content_model_end_sampling|>",
}

// htmlTurnEnds are also HTML, and so end a turn only as the very last thing.
var htmlTurnEnds = []string{"</s>"}

// resultOpeners are the markers that begin a tool's result.
var resultOpeners = []string{
	"<tool_response>", "<|tool_response>", "<start_function_response>", "<|observation|>", "<tool_result>",
	"<｜tool▁outputs▁begin｜>", "<｜tool▁output▁begin｜>", "[TOOL_RESULTS]", "<|tool_response_start|>", "<|tool_response|>",
	"<TOOL_RESPONSE>", "<|START_TOOL_RESULT|>", "<function_results>", "<｜DSML｜function_results>", "<tool_responses>",
	"<tool_response:opensource>", "<|tool_response:start|>", "```tool_output", "function result<|role_sep|>",
}

// BeginsWithResult reports whether a text begins with the marker of a tool's result.
func BeginsWithResult(text string) bool {
	return slices.ContainsFunc(resultOpeners, func(opener string) bool { return strings.HasPrefix(text, opener) })
}

// userTurns are the markers that begin a turn of the user or the system.
var userTurns = []string{
	"<|user|>", "<|system|>", "<｜User｜>", "[INST]", "<|im_user|>", "<|im_system|>", "<|USER_TOKEN|>",
	"<|SYSTEM_TOKEN|>", "<|user_start|>", "user<|role_sep|>",
}

// turnResidues are what is left of another's turn without its tokens. They count only directly after a call.
var turnResidues = []string{"user\n", "User:", "tool\n", "ipython\n", "Observation:", "## Return of "}

// roleHeaders are the markers that a role follows, each with what may follow the role.
var roleHeaders = []pair{
	{"<|im_start|>", "<|im_sep|>"}, {"<start_of_turn>", ""}, {"<|turn>", ""}, {"]~b]", ""}, {"<seed:bos>", ""},
	{"<|start_header_id|>", "<|end_header_id|>"}, {"<|header_start|>", "<|header_end|>"}, {"<SPECIAL_11>", ""},
	{"<|start_of_role|>", "<|end_of_role|>"}, {"<|im_assistant|>", "<|im_middle|>"}, {"<|begin|>", ""},
}

var (
	ownRoles     = []string{"assistant", "model", "ai"}
	foreignRoles = []string{"user", "system", "developer", "tool", "ipython", "function", "environment", "human"}
)

// IsOwnRole reports whether a role, in small letters, is the model's.
func IsOwnRole(role string) bool { return slices.Contains(ownRoles, role) }

// IsForeignRole reports whether a role, in small letters, is that of someone other than the model.
func IsForeignRole(role string) bool {
	return slices.Contains(foreignRoles, role) || strings.HasPrefix(role, "tool_")
}

// AtForeignRole reports whether such a role comes next.
func AtForeignRole(c *cursor.Cursor) bool { return c.At(foreignRoles...) }

// thoughtMessages begin a message of reasoning.
var thoughtMessages = []string{"<|think|>", "<|content_thinking|>"}

// messageClosers close a call, and a message of any other kind too.
var messageClosers = []string{"<|end_message|>"}

// answerOpeners begin the answer.
var answerOpeners = []string{
	"<|START_RESPONSE|>", "<|START_TEXT|>", "<|open|>response<|sep|>", "<|content_text|>", "<|content|>",
}

// strays are the other tokens that are never prose.
var strays = []string{
	"<bos>", "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<|assistant|>", "<｜Assistant｜>", "<|assistant_start|>",
	"<|START_OF_TURN_TOKEN|>", "<|CHATBOT_TOKEN|>", "<|END_RESPONSE|>", "<|END_TEXT|>", "<|close|>response<|sep|>",
	">>>all\n", "[END FINAL RESPONSE]",
}

// resultClosers are stray where no result was opened.
var resultClosers = []string{
	"</tool_response>", "<tool_response|>", "<end_function_response>", "[/TOOL_RESULTS]", "<|tool_response_end|>",
	"</TOOL_RESPONSE>", "<｜tool▁output▁end｜>", "<｜tool▁outputs▁end｜>",
}

// frames are the ordinary texts that some models put at the start of an answer or around it.
var frames = []marker.Frame{
	{Open: "<response>", Close: "</response>", At: marker.AnswerStart, AfterReasoning: true},
	{Open: "<answer>", Close: "</answer>", At: marker.AnswerStart, AfterReasoning: true},
	{Open: "助手：", At: marker.AnswerStart, WithTools: true},
	{Open: "all\n", At: marker.ReplyStart, WithTools: true},
	{Open: "thought\n", At: marker.ReplyStart},
	{Open: "thought\r\n", At: marker.ReplyStart},
}
