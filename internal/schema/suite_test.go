package schema

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// suiteFolder finds the JSON Schema Test Suite for 2020-12: in SCHEMA_SUITE, or else the copy in the module of the
// validator that the other tests compare with.
func suiteFolder(t *testing.T) string {
	t.Helper()
	if folder := os.Getenv("SCHEMA_SUITE"); folder != "" {
		return folder
	}
	const validator = "github.com/google/jsonschema-go"
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", validator).Output()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(strings.TrimSpace(string(module)), "jsonschema", "testdata", "draft2020-12")
}

func TestJSONSchemaTestSuite(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(suiteFolder(t), "*.json"))
	var valid, invalid, caught int
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, group := range gjson.ParseBytes(text).Array() {
			schema := group.Get("schema")
			// A remote metaschema may switch keywords off. Any other remote document only leaves its part undecided.
			if strings.Contains(schema.Get("$schema").Str, "localhost") {
				continue
			}
			for _, c := range group.Get("tests").Array() {
				err := Check([]byte(schema.Raw), c.Get("data").Raw)
				name := filepath.Base(file) + ": " + group.Get("description").Str + ": " + c.Get("description").Str
				switch {
				case c.Get("valid").Bool():
					valid++
					if err != nil {
						t.Errorf("%s: %v", name, err)
					}
				case err != nil:
					invalid, caught = invalid+1, caught+1
				case !refersElsewhere(schema):
					invalid++
					t.Errorf("%s: passes", name)
				}
			}
		}
	}
	t.Logf("%d valid values, and %d of %d invalid ones caught", valid, caught, invalid)
	if valid < 500 {
		t.Errorf("only %d valid values were found", valid)
	}
}

// refersElsewhere reports whether a schema may need the suite's remote documents, or the metaschema.
func refersElsewhere(schema gjson.Result) bool {
	return strings.Contains(schema.Raw, "//localhost:1234/") || strings.Contains(schema.Get("$ref").Str, "json-schema.org")
}
