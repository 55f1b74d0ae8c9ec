package messages

import (
	"iter"
	"strings"

	"github.com/toolhoist/toolhoist/internal/api/translate"
)

// blocks yields the blocks of content that is not a string.
func blocks(content *translate.Value) iter.Seq[*translate.Value] {
	if content.Exists() && !content.IsArray() {
		content.Fail("must be a string or an array of blocks")
	}
	return content.Items()
}

func readResult(result *translate.Value) []translate.Part {
	parts := readNested(result.Get("content"))
	// Chat Completions has no such flag, and a model that cannot tell would report success.
	if result.Get("is_error").Bool(false) && !strings.Contains(strings.ToLower(translate.JoinText(parts)), "error") {
		return append([]translate.Part{{Text: "Error: "}}, parts...)
	}
	return parts
}

// readNested reads the content of a result or a document.
func readNested(content *translate.Value) (parts []translate.Part) {
	if content.IsText() {
		return []translate.Part{{Text: content.Text()}}
	}
	for block := range blocks(content) {
		more, untranslatable := readBlock(block)
		if untranslatable != nil {
			more = []translate.Part{{Text: translate.LeftOut}}
		}
		parts = append(parts, more...)
	}
	return parts
}

// readBlock returns the text and images of a block, or else its source if that is a PDF or a stored file. Blocks of
// other types say nothing that a model could read.
func readBlock(block *translate.Value) (parts []translate.Part, untranslatable *translate.Value) {
	source := block.Get("source")
	switch block.Get("type").Need().Text() {
	case "text":
		return []translate.Part{{Text: block.Get("text").Text()}}, nil
	case "image":
		switch source.Need().Get("type").Text() {
		case "base64":
			url := "data:" + source.Get("media_type").Need().Text() + ";base64," + source.Get("data").Need().Text()
			return []translate.Part{{Image: url}}, nil
		case "url":
			return []translate.Part{{Image: source.Get("url").Need().Text()}}, nil
		}
		return nil, source
	case "document":
		heading := []translate.Part{{Text: block.Get("title").Text()}, {Text: block.Get("context").Text()}}
		switch source.Need().Get("type").Text() {
		case "text":
			return append(heading, translate.Part{Text: source.Get("data").Text()}), nil
		case "content":
			return append(heading, readNested(source.Get("content"))...), nil
		}
		return nil, source
	case "tool_reference":
		return []translate.Part{translate.Loaded(block.Get("tool_name").Need().Text())}, nil
	case "search_result":
		heading := []translate.Part{{Text: block.Get("title").Text()}, {Text: source.Text()}}
		return append(heading, readNested(block.Get("content"))...), nil
	}
	return nil, nil
}
