package examples

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

// hugeTool has n required properties. Half refer to a definition of their own, and half to one with n choices.
func hugeTool(n int) string {
	var properties, required, definitions, choices []string
	for i := range n {
		target := map[bool]string{true: "big", false: fmt.Sprint("d", i)}[i%2 == 0]
		properties = append(properties, fmt.Sprintf(`"p%d":{"$ref":"#/$defs/%s"}`, i, target))
		required = append(required, fmt.Sprintf(`"p%d"`, i))
		definitions = append(definitions, fmt.Sprintf(`"d%d":{"type":"string"}`, i))
		choices = append(choices, fmt.Sprintf(`"choice %d"`, i))
	}
	return fmt.Sprintf(`[{"name":"fill","parameters":{"properties":{%s},"required":[%s],"$defs":{%s,"big":{"enum":[%s]}}}}]`,
		strings.Join(properties, ","), strings.Join(required, ","), strings.Join(definitions, ","), strings.Join(choices, ","))
}

func TestWhatIsShownGrowsNoFasterThanTheSchema(t *testing.T) {
	tools := hugeTool(2000)
	set := new(Source).For(t.Context(), request(tools, ""))
	if size := len(set.Instruction) + len(set.Grammar); size > 32*len(tools) {
		t.Errorf("%d bytes of tools give %d bytes to show", len(tools), size)
	}
}

func TestASetIsNotFinishedOrKeptForAClientThatHasLeft(t *testing.T) {
	left, leave := context.WithCancel(t.Context())
	leave()
	source, r := new(Source), request(booking, "")
	abandoned, whole := source.For(left, r), source.For(t.Context(), r)
	if len(abandoned.Instruction) >= len(whole.Instruction) || source.For(t.Context(), r) != whole {
		t.Errorf("for the client that left: %q; for the next: %q", abandoned.Instruction, whole.Instruction)
	}
}

func BenchmarkHugeSchema(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		r := request(hugeTool(n), "")
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				new(Source).For(b.Context(), r)
			}
		})
	}
}
