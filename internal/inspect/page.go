package inspect

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"strings"
	"sync"

	"github.com/toolhoist/toolhoist/internal/chat"
)

var (
	//go:embed page.html
	html string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Page returns the whole page, which holds no data.
var Page = sync.OnceValue(func() []byte {
	return []byte(strings.NewReplacer("<style></style>", "<style>"+unixLines(style)+"</style>",
		"<script></script>", "<script>"+unixLines(script)+"</script>").Replace(html))
})

// Header returns what goes with every answer. Its policy lets only the page's own script and style run, and lets no string
// become HTML.
var Header = sync.OnceValue(func() chat.Header {
	return chat.Header{
		{Name: "Content-Security-Policy", Value: "default-src 'none'; script-src " + hash(script) + "; style-src " + hash(style) +
			"; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
			"require-trusted-types-for 'script'"},
		{Name: "Cache-Control", Value: "no-store"},
		{Name: "X-Content-Type-Options", Value: "nosniff"},
		{Name: "Referrer-Policy", Value: "no-referrer"},
		{Name: "Cross-Origin-Resource-Policy", Value: "same-origin"},
		{Name: "Cross-Origin-Opener-Policy", Value: "same-origin"},
	}
})

// unixLines does what a browser does before it takes the hash. Git on Windows may have changed the files' line ends.
func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func hash(text string) string {
	sum := sha256.Sum256([]byte(unixLines(text)))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
