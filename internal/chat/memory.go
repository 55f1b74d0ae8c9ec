package chat

// CodeOverloaded is the code of the proxy's own refusal, when one of its limits is reached.
const CodeOverloaded = "overloaded"

// Memory is a request's share of the proxy's budget. Its methods are safe for concurrent use, and return an *Error when the
// budget is spent.
type Memory interface {
	// Expand counts the client's request at the size that it has with all that it refers to, such as a stored history.
	Expand(size int) error
	// Keep counts a request's body, unless that very copy has been counted.
	Keep(body []byte) error
	// Buffer counts the longest line of a reply that is being read.
	Buffer(size int) error
	// Retain counts a copy of the model's text that stays until the reply ends, whether or not the text has gone on.
	Retain(size int) error
}

// Retain counts a copy of a reply's text against the request's share of memory, if it has one.
func (r *Request) Retain(size int) error {
	if r.Memory == nil {
		return nil
	}
	return r.Memory.Retain(size)
}
