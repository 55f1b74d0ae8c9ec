package prompt

// Dialect is the one that WithTools asks for, and in which a plain history shows the model's earlier calls.
const Dialect = "hermes"
