package proxy

import (
	"testing"

	"github.com/toolhoist/toolhoist/internal/backend/fake"
)

func TestAFlatCallArrivesInTheClientsShape(t *testing.T) {
	const nested = `[{"type":"function","function":{"name":"go","parameters":{"type":"object","required":["to"],
		"properties":{"to":{"type":"object","properties":{"x":{"type":"number"}},"required":["x"]}}}}}]`
	bothWays(t, with(question, "tools", nested), func(t *testing.T, body string) {
		backend := replying(fake.Reply{Content: `<tool_call>{"name": "go", "arguments": {"x": 2}}</tool_call>`})
		proxyFor(t, backend, Backend{Flatten: "lift", Strict: true}).ask(body).is(t, calls("", `go{"to":{"x":2}}`))
		equal(t, "the required parameters", backend.last().Get("tools.0.function.parameters.required").Raw, `["x"]`)

		proxyFor(t, backend, Backend{}).ask(body).is(t, calls("", `go{"x":2}`))
		equal(t, "the required parameters by default", backend.last().Get("tools.0.function.parameters.required").Raw, `["to"]`)
	})
}
