package chat

// Native is a request as a client of Ollama's own API wrote it. It has fields that Chat Completions cannot say, such as
// options.num_ctx and keep_alive, and Ollama reloads the model for any request that lacks them.
type Native struct {
	Body string // a JSON object
	// Messages is the translation of its messages. While a request still has these, Ollama gets the client's own.
	Messages string
}
