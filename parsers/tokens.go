package parsers

// The tokens of turns and messages. No dialect owns them, as any model may write any.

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
