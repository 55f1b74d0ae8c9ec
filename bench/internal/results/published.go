package results

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/toolhoist/toolhoist/bench/internal/task"
	"github.com/toolhoist/toolhoist/proxy"
)

const publishedSource = "EdgeVox's robot tool-calling benchmark (github.com/nrl-ai/edgevox, Apache-2.0)"

// publishedFile is the part of EdgeVox's published JSON that a replay needs.
type publishedFile struct {
	Config struct {
		Temperature float64 `json:"temperature"`
		MaxTokens   int     `json:"max_tokens"`
	} `json:"config"`
	Models []struct {
		Slug      string `json:"slug"`
		Scenarios map[string]struct {
			User    string  `json:"user"`
			Reply   string  `json:"reply_text"`
			Score   float64 `json:"score"`
			Seconds float64 `json:"elapsed_s"`
		} `json:"scenarios"`
	} `json:"models"`
}

// parsePublished reads EdgeVox's JSON as replies of a server that parses nothing. It has no finish reasons.
func parsePublished(text []byte) (*Results, error) {
	var file publishedFile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("it looks like EdgeVox's published JSON, but: %w", err)
	}
	r := &Results{Version: Version, Suite: Suite{Name: "robot"}}
	for _, model := range file.Models {
		run := &Run{Model: model.Slug, Complete: true, Conditions: Conditions{Source: publishedSource, Settings: Settings{
			Temperature: file.Config.Temperature, MaxTokens: file.Config.MaxTokens, Repeats: 1,
			Proxy: proxy.Backend{Tools: "native", Thinking: "auto"},
		}}}
		for _, id := range slices.Sorted(maps.Keys(model.Scenarios)) {
			row := model.Scenarios[id]
			sent := []task.Message{{Role: task.User, Content: row.User}}
			reply := task.Reply{Content: row.Reply, Finish: "stop", Seconds: Round(row.Seconds)}
			run.Trials = append(run.Trials, Trial{
				Task: id, Published: &row.Score,
				Raw:     Attempt{Turns: []Turn{{Sent: sent, Reply: reply}}},
				Proxied: Attempt{Turns: []Turn{{Sent: sent, Reply: reply, Upstream: []task.Reply{reply}}}},
			})
		}
		r.Models = append(r.Models, run)
	}
	return r, nil
}
