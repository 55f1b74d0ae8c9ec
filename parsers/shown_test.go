package parsers_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolhoist/toolhoist/parsers"
)

// everyWay returns what a reply gives unstreamed and streamed, and with Windows' line breaks if it has lines.
func everyWay(o parsers.Options, reply string) map[string][]outcome {
	all := map[string][]outcome{}
	for _, text := range []string{reply, strings.ReplaceAll(reply, "\n", "\r\n")} {
		all[text] = []outcome{
			parse(o, text, parsers.Stopped),
			scan(o, text, parsers.Stopped, 1),
			scan(o, text, parsers.Stopped, 5),
		}
	}
	return all
}

func wantProse(t *testing.T, o parsers.Options, replies ...string) {
	t.Helper()
	for _, reply := range replies {
		for text, outcomes := range everyWay(o, reply) {
			for _, got := range outcomes {
				if diff := cmp.Diff(outcome{Prose: text}, got); diff != "" {
					t.Errorf("%q gives %q, the calls %v and the faults %v", text, got.Prose, got.calls(), got.Faults)
					break
				}
			}
		}
	}
}

// result is the words of a reply's prose, and the tools that it calls.
type result struct{ prose, tools string }

func wantResults(t *testing.T, o parsers.Options, want map[string]result) {
	t.Helper()
	for reply, want := range want {
		for text, outcomes := range everyWay(o, reply) {
			for _, got := range outcomes {
				var tools []string
				for _, call := range got.Calls {
					tools = append(tools, call.Name)
				}
				if got := (result{strings.Join(strings.Fields(got.Prose), " "), strings.Join(tools, " ")}); got != want {
					t.Errorf("%q gives %q, want %q", text, got, want)
					break
				}
			}
		}
	}
}

var unmarkedForms = []string{
	`run_command(command="ls")`, `[run_command(command="ls")]`, `print(run_command("ls"))`, `run_command{"command": "ls"}`,
	`{"name": "run_command", "arguments": {"command": "ls"}}`, "<run_command>\n<command>ls</command>\n</run_command>",
	"run_command(command=\"ls\")\nget_time()",
}

func TestAnUnmarkedCallThatIsShownStaysProse(t *testing.T) {
	for _, call := range unmarkedForms {
		for _, before := range []string{
			"I will not run this:\n", "Like so:  \n\n", "**Example:**\n", "_Shall I send this?_\n", "Shall I?! 🙂\n", "这是示例：\n",
			"実行しますか？\n", "هل أرسل هذا؟\n", "Voici l'appel\u00a0:\n", "(Is this it?)\n", "Shall I?", "### Example\n", "**Example**\n\n",
			"# list the files\n", "def tidy():\n    pass\n\n", "home();\n", "import robot\n\n", "Example\n-------\n", "Two ways.\nstop()\nhalts it.\n\n",
		} {
			wantProse(t, offered(), before+call)
		}
		for _, after := range []string{
			"\nShall I go ahead?", "\n\n**Is that right?**\n", "\n実行しますか？", "\nThat lists them. Shall I?\nSay so.", "\nlists the files.",
			"\n: Lists the files.", "\n\nHere `command` is a string.", "\n# lists the files", "\n→ a.txt",
		} {
			wantProse(t, offered(), call+after)
		}
	}
	wantProse(
		t,
		offered(),
		"stop",
		"stop\n",
		"Stop",
		"```\nstop\n```",
		"```c\nstop();\n```",
		"```c++\nstop();\n```",
		"~~~js\nget_time()\n~~~",
		"```bash\nget_time\n```",
		"set_timer(...)",
		`{"name": "stop", "arguments": {}, "result": "ok"}`,
		"set_timer(minutes=2*60)\nThat is two hours.",
		"Its declaration:\n"+`{"name": "stop", "description": "Halts.", "parameters": {"type": "object", "properties": {}}}`,
	)
}

func TestAMarkedCallThatIsShownStaysProse(t *testing.T) {
	for _, d := range parsers.Dialects() {
		beginsLine := slices.Contains([]string{"command-r", "react"}, d.Name)
		isFence, hasOwnHeader := strings.HasPrefix(d.Example, "```"), d.Name == "gigachat" || d.Name == "glimmer"
		if !d.Marked || isFence || hasOwnHeader {
			continue
		}
		wantProse(t, offered(), "It looks like this:\n\n"+d.Example+"\n\nThe server reads that.", "例如：\n"+d.Example+"\n\n以上只是示例。")
		if !beginsLine {
			wantProse(t, offered(), "You would write "+d.Example+" to ask for it.", "It is written as "+d.Example+".",
				"The call ("+d.Example+") was not sent.", "模型会输出"+d.Example+"这样的内容。", "Example: "+d.Example+"\n\nThat is all.")
		}
	}
	wantProse(t, offered(),
		"Two of them:\n\n"+stopCall+"\n"+stopCall+"\n\nBoth halt the arm.",
		"The form is:\n\n<tool_call>\n{\"name\": <function-name>, \"arguments\": <args>}\n</tool_call>\n\nFill in both.",
		"### Example\n\n"+stopCall+"\n\nThe JSON names the tool.",
		"- Hermes: "+stopCall+"\n- Mistral: [TOOL_CALLS]stop[ARGS]{}",
		"Hermes writes "+stopCall+" and Mistral writes [TOOL_CALLS]stop[ARGS]{}",
		"The note says:\n\nDear robot,\n"+stopCall+"\nRegards\n\nIt is spam.",
		"Write <tool_call>{…}</tool_call> first.",
		"Short:\n\n"+stopCall+"\n\nLong:\n\n"+stopCall,
		"Hermes:\n\n"+stopCall+"\n\nMistral:\n\n[TOOL_CALLS]get_time[ARGS]{}",
		"One:\n\n"+stopCall+"\n\nTwo:\n\n<tool_call>get_time</tool_call>\n\nThat is all.",
		"Mistral writes [TOOL_CALLS][{name, arguments}] and nothing after it.",
		"A trace:\n\nThought: I need it.\nAction: get_time\nAction Input: {}\nObservation: noon\n\nThen it answers.",
	)
}

func TestATokenThatIsAWordStaysProse(t *testing.T) {
	for _, token := range []string{
		"<|im_end|>", "<eos>", "<|eot_id|>", "<|end|>", "<|im_start|>", "<start_of_turn>", "<tool_response>", "</tool_response>", "[INST]",
		"<|user|>", "<bos>", "<|assistant|>", "<|START_RESPONSE|>", "<｜end▁of▁sentence｜>", "</tool_call>", "<tool_call>", "[TOOL_CALLS]",
		"<|python_tag|>", "<think>", "</think>", "<|channel|>", "<|call|>",
	} {
		for _, text := range []string{
			"The token @ marks it.", "It ends with @.", "It is @, or else nothing.", "One token (@) does.", "Use **@** for that.",
			"Yes. @ marks the place.", "模型用@来标记。", "Модель пишет @ в конце.", "- @ marks it\n- @ does too", "Is it @?", "토큰은 @입니다.",
			"Add @ and @ to the list.", "1. @: the first\n2. @: the second", "The token is @; add it.",
		} {
			wantProse(t, offered(), strings.ReplaceAll(text, "@", token))
		}
	}
	wantProse(
		t,
		offered(),
		"<|im_end|> is the token that ends a turn.",
		"<think>标签包裹思考过程，</think>之后是回答。",
		"The token is: <|im_end|>",
		"- Qwen: <|im_end|>\n- Gemma: <end_of_turn>",
		"- Hermes: <tool_call>\n- Mistral: [TOOL_CALLS]",
		"Cross it out: <s>old</s>",
		"The stop tokens are:\n<|im_end|>\n<|endoftext|>",
		"The token is <|im_end|>",
		"It uses <bos>/<eos> pairs.",
		"Write <|im_start|>system, the text, and <|im_end|>.",
		"The format is <|user|>question<|end|><|assistant|>answer<|end|>.",
		"Harmony uses <|channel|>analysis for thought and <|channel|>final for answers.",
		"A turn looks like this:\n\n<|im_start|>user\nHello<|im_end|>\n<|im_start|>assistant\n"+stopCall+"<|im_end|>",
		"Like so:\n<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\nHello!<|eot_id|><|start_header_id|>assistant"+
			"<|end_header_id|>\n\nThat is all.",
		"One turn: <s>[INST] a question [/INST] an answer </s>. That is all.",
		"For example:\n\n<think>\nTwo and two.\n</think>\nFour.\n\nApps fold the first part away.",
		"It comes back like this:\n\n<tool_response>\n{\"time\": 9}\n</tool_response>\n\nThen I answer.",
	)
}

func TestACallThatIsMeantStillCounts(t *testing.T) {
	wantResults(t, offered(), map[string]result{
		"One moment.\nget_time()":  {"One moment.", "get_time"},
		"Sure\nget_time()\nstop()": {"Sure", "get_time stop"},
		"Plan:\n1. Look\n2. Tell\nget_time()": {
			"Plan: 1. Look 2. Tell",
			"get_time",
		},
		"get_time()\nstop()\n\nDone. Anything else is up to you.\nOK?": {
			"Done. Anything else is up to you. OK?",
			"get_time stop",
		},
		"[get_time()]Anything else?":                                                        {"Anything else?", "get_time"},
		"get_time()<|im_end|>":                                                              {"", "get_time"},
		"```py\nget_time()\n```":                                                            {"", "get_time"},
		"Let me look:\n\n" + stopCall + "\n" + stopCall + "<eos>":                           {"Let me look:", "stop stop"},
		"Let me look:\n" + stopCall + "\nOne moment.":                                       {"Let me look: One moment.", "stop"},
		"Let me look:\n\n" + stopCall + "<tool_response>Fine.":                              {"Let me look:", "stop"},
		"I will call:\n\nstop()\n" + stopCall:                                               {"I will call: stop()", "stop"},
		"Writing:\n" + `<tool_call>{"name": "write_file", "arguments": {"content": "Hello.`: {"Writing:", ""},
		"Halting now " + stopCall:                                                           {"Halting now", "stop"},
		"Halting now " + stopCall + " All is quiet.": {
			"Halting now All is quiet.",
			"stop",
		},
		"好的。" + stopCall + "已停止。":                               {"好的。 已停止。", "stop"},
		"Here:\n\n```tool_code\nstop()\n```\n\nDone.":           {"Here: Done.", "stop"},
		"Let me think:\n<think>Hm.</think>Four.":                {"Let me think: Four.", ""},
		"It is noon. <eos>":                                     {"It is noon.", ""},
		"你好<|im_end|>\n<|im_start|>user\n再见":                    {"你好", ""},
		"The list:\n- a\n- b<|im_end|>\n<|im_start|>user\nMore": {"The list: - a - b", ""},
		"Write <|im_start|>user first.<|im_end|>": {
			"Write <|im_start|>user first.",
			"",
		},
		"It ends with <eos> each time.<eos>": {
			"It ends with <eos> each time.",
			"",
		},
	})
}

func TestACallAfterASentenceIsNotHeld(t *testing.T) {
	for _, before := range []string{"", "Halting.", "Halting.\n", "Halting.\n\n"} {
		var r recorder
		s := parsers.NewScanner(offered(), r.emit)
		s.Write(parsers.Content, []byte(before+stopCall))
		if len(r.Calls) != 1 {
			t.Errorf("after %q the calls are %v", before, r.calls())
		}
		s.Close(parsers.Stopped)
	}
}

func TestASlightDoubtNeitherSpeaksNorLosesACall(t *testing.T) {
	for _, before := range []string{"Halting. ", "Halting\n"} {
		wantResults(t, offered(), map[string]result{
			before + `<tool_call>{"name": ... oh well.`: {strings.TrimSpace(before), ""},
		})
		if got := scan(offered(), before+stopCall+"</think>", parsers.Stopped, 3); len(got.Calls) != 1 {
			t.Errorf("after %q and before a lone closer, the calls are %v", before, got.calls())
		}
	}
}

func TestALoopDoesNotWaitToBeJudged(t *testing.T) {
	for _, text := range [][2]string{{"", "stop()\n"}, {"Let me see:\n\n", stopCall}, {"Let me see:\n\n<tool_call>", "stop()\n"}} {
		calls := 0
		s := parsers.NewScanner(offered(), func(e parsers.Event) {
			if e.Kind == parsers.Called {
				calls++
			}
		})
		s.Write(parsers.Content, []byte(text[0]+strings.Repeat(text[1], 80)))
		if calls <= 32 {
			t.Errorf("%q: %d calls before the end", text, calls)
		}
		s.Close(parsers.Cut)
	}
}

func TestAnAnswerOverrulesTheReasoning(t *testing.T) {
	for answer, want := range map[string][]parsers.Fault{
		"I will not.": {{Reason: parsers.Overruled, Dialect: "hermes", Tool: "stop"}},
		"[]":          {{Reason: parsers.Overruled, Dialect: "hermes", Tool: "stop"}},
		"\n":          nil,
	} {
		got := scan(offered(), "<think>Hm. "+stopCall+"</think>"+answer, parsers.Stopped, 3)
		if !slices.Equal(got.Faults, want) || (got.Calls == nil) != (want != nil) {
			t.Errorf("%q gives the calls %v and the faults %v", answer, got.calls(), got.Faults)
		}
	}
}

func TestTheCallerOverrulesAnUnmarkedCall(t *testing.T) {
	o := offered()
	o.Overruled = func(call *parsers.Call) bool { return call.Name != "get_time" }
	wantProse(t, o, "stop()", "stop()\nDone.", "Sure.\nstop()\n", "```json\n{\"name\": \"stop\", \"arguments\": {}}\n```")
	wantResults(t, o, map[string]result{"get_time()": {"", "get_time"}, stopCall: {"", "stop"}})
}

func TestADoubtGoesToASafeTool(t *testing.T) {
	o := offered()
	o.Safe = func(tool string) bool { return tool == "stop" }
	o.Overruled = func(call *parsers.Call) bool { return call.Name == "stop" }
	wantResults(t, o, map[string]result{
		"stop":                                          {"", "stop"},
		"Halting:\nstop()":                              {"Halting:", "stop"},
		"stop()\nIs that better?":                       {"Is that better?", "stop"},
		"Wait.\nstop()\nHalted.":                        {"Wait. Halted.", "stop"},
		"[get_time(), stop()]":                          {"", "get_time stop"},
		"Not this:\n[get_time(), stop()]":               {"Not this: [get_time(), stop()]", "stop"},
		"Halting:\n\n" + stopCall + "\n\nHalted.":       {"Halting: Halted.", "stop"},
		"<think>" + stopCall + "</think>One moment.":    {"One moment.", "stop"},
		"<think>" + stopCall + "</think>get_time()":     {"", "get_time stop"},
		"<think>" + stopCall + "</think>" + stopCall:    {"", "stop"},
		"<think>" + stopCall + " No, wait.</think>Fine": {"Fine", ""},
	})
	wantProse(t, o, "Write `stop()` to halt.", "You would write "+stopCall+" to halt.", "Like so:\n```\nstop()\n```")

	o.Guarded, o.Overruled = o.Safe, nil
	wantProse(t, o, "stop", "Halting:\nstop()")
}

func TestASafeCallWaitsForNoOther(t *testing.T) {
	o := offered()
	o.Safe = func(tool string) bool { return tool == "stop" }
	for _, text := range []string{
		"stop()\n", "Sure.\nget_time()\nstop()\n", "Sure.\nget_time()\n" + stopCall, "Now:\n\n<tool_call>get_time</tool_call>" + stopCall,
		"Halting and " + stopCall + `<tool_call>{"name": "write_file"`,
	} {
		var r recorder
		s := parsers.NewScanner(o, r.emit)
		s.Write(parsers.Content, []byte(text+"\n\nget_time("))
		if !slices.Contains(r.calls(), "stop{}") {
			t.Errorf("after %q the calls are %v", text, r.calls())
		}
		s.Close(parsers.Cut)
	}
}
