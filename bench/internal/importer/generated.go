package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/toolhoist/toolhoist/bench/internal/generate"
)

// addGenerated adds scenarios for the imported tools, or else for the suite's only surface.
func (s *suite) addGenerated(ctx context.Context, o generate.Options) error {
	target := s.listed
	if target == nil && len(s.surfaces) == 1 {
		target = s.surfaces[0]
	}
	if target == nil {
		return errors.New("--generate needs one set of tools: --import a tool list or ROS 2 interfaces, or give --mcp")
	}
	result, err := generate.Scenarios(ctx, target.Tools(), o)
	if err != nil {
		return err
	}
	counts := map[string]int{}
	for i, made := range result.Scenarios {
		subject, id := cmp.Or(made.Tool, made.Group), ""
		for id == "" || target.ids[id] {
			counts[subject]++
			id = fmt.Sprintf("generated_%s_%d", subject, counts[subject])
		}
		var calls []*yaml.Node
		if made.Tool != "" {
			arguments, err := parse(made.Arguments)
			if err != nil {
				return err
			}
			arguments.Style = yaml.FlowStyle
			calls = append(calls, newMapping().setText("tool", made.Tool).set("arguments", arguments).Node)
		}
		written := expect(newMapping().setText("id", id).setText("group", made.Group).setText("user", made.User), calls)
		if i == 0 {
			title := fmt.Sprintf("These %d scenarios were generated, with seed %d. Edit them to say what your users say.",
				len(result.Scenarios), o.Seed)
			written.HeadComment = comment(title) + "\n" + comment(result.Origin)
		}
		if err := target.add(id, written); err != nil {
			return fmt.Errorf("the generated scenario %s: %w", id, err)
		}
	}
	s.note("Generated %d scenarios. %s", len(result.Scenarios), result.Origin)
	s.notes = append(s.notes, result.Notes...)
	return nil
}
