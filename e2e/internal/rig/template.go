//go:build e2e

package rig

// Parts of chat templates, in Jinja that both llama-server and vLLM take.
const (
	// ListsTools goes in front of ChatML.
	ListsTools = "{% if tools %}<|im_start|>system\nYou may call these tools:\n" +
		"{% for t in tools %}{{ t | tojson }}\n{% endfor %}<|im_end|>\n{% endif %}"
	// ChatML writes the messages, and opens the assistant's turn.
	ChatML = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content or '' }}" +
		"{% for c in m.tool_calls or [] %}<tool_call>\n" +
		`{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}` + "\n</tool_call>{% endfor %}" +
		"<|im_end|>\n{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
	// OpensThought follows ChatML.
	OpensThought = "{% if add_generation_prompt %}{{ '<think>\\n' }}" +
		"{% if enable_thinking is false %}{{ '\\n</think>\\n\\n' }}{% endif %}{% endif %}"
	// DemandsUser refuses a conversation without a user's message, as Qwen3.5's template does.
	DemandsUser = "{% if not messages | selectattr('role', 'equalto', 'user') | list %}" +
		"{{ raise_exception('No user query found in messages.') }}{% endif %}"
)
