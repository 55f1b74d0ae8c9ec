package chat

// Native is what a request says on Ollama's own route and Chat Completions cannot, such as options.num_ctx and keep_alive.
// Ollama reloads the model for any request that lacks those, and its OpenAI route overrides the model's own temperature.
type Native struct {
	Body string // a JSON object: the whole request, if the client speaks Ollama's API
	// Messages is the translation of Body's messages, if it has any. While a request still has these, Ollama gets Body's.
	Messages string
}
