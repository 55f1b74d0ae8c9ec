package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/toolhoist/toolhoist/internal/record"
	"github.com/toolhoist/toolhoist/internal/userfile"
	"github.com/toolhoist/toolhoist/parsers"
)

// measureHolding feeds recorded replies to the scanner token by token, and counts for each token of prose how many
// more had to arrive before it went out.
func measureHolding(path, tokenizer string) error {
	text, err := userfile.Read(path)
	if err != nil {
		return err
	}
	recorded, err := record.Read(text)
	if err != nil {
		return err
	}
	counts, total := map[int]int{}, 0
	for _, line := range recorded {
		request, err := line.ChatRequest()
		if err != nil {
			return err
		}
		tokens, err := tokenize(tokenizer, line.Reply)
		if err != nil {
			return err
		}
		for _, wait := range waits(parsers.Options{Tools: request.Toolset}, tokens) {
			counts[wait]++
			total++
		}
	}
	fmt.Printf("%d replies, %d tokens of prose\n\n| held for | tokens | share |\n|--:|--:|--:|\n", len(recorded), total)
	for _, wait := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("| %d | %d | %.2f%% |\n", wait, counts[wait], 100*float64(counts[wait])/float64(total))
	}
	return nil
}

// waits maps each token that holds visible prose to the number of tokens after which it came out. The end of the reply
// counts as a token.
func waits(options parsers.Options, tokens [][]byte) map[int]int {
	var (
		written  []byte
		tokenOf  []int // by byte
		position int
		current  int
	)
	held := map[int]int{}
	scanner := parsers.NewScanner(options, func(e parsers.Event) {
		for _, word := range bytes.Fields(e.Text) {
			at := bytes.Index(written[position:], word)
			if at < 0 {
				continue
			}
			start := position + at
			position = start + len(word)
			if e.Kind != parsers.Prose {
				continue
			}
			for _, token := range tokenOf[start:position] {
				held[token] = current - token
			}
		}
	})
	for ; current < len(tokens); current++ {
		written = append(written, tokens[current]...)
		tokenOf = append(tokenOf, slices.Repeat([]int{current}, len(tokens[current]))...)
		scanner.Write(parsers.Content, tokens[current])
	}
	scanner.Close(parsers.Stopped)
	return held
}

func tokenize(server, text string) (tokens [][]byte, err error) {
	body, _ := json.Marshal(map[string]any{"content": text, "with_pieces": true})
	url := strings.TrimSuffix(server, "/") + "/tokenize"
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", url, response.Status)
	}
	for _, piece := range gjson.GetBytes(body, "tokens.#.piece").Array() {
		token := []byte(piece.Str)
		if piece.IsArray() { // part of a character
			for _, b := range piece.Array() {
				token = append(token, byte(b.Int()))
			}
		}
		tokens = append(tokens, token)
	}
	return tokens, err
}
