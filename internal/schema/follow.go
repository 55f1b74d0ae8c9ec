package schema

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Follow returns the schema that s only stands for, by a reference within root or as the one member of an allOf. That is s
// itself if it is no such stand-in, and a missing value if the reference leads nowhere or round in a circle.
func Follow(root, s gjson.Result) gjson.Result {
	const maxHops = 16
	for range maxHops {
		pointer, isLocal := strings.CutPrefix(s.Get("$ref").Str, "#")
		switch all := s.Get("allOf").Array(); {
		case isLocal:
			s = root
			for _, key := range strings.Split(pointer, "/")[1:] {
				s = s.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(key)))
			}
		case len(all) == 1 && !s.Get("properties").Exists():
			s = all[0]
		default:
			return s
		}
	}
	return gjson.Result{}
}
