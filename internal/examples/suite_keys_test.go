package examples

import (
	"os"
	"path/filepath"
	"testing"
)

func TestScenariosThatDoNotStandAloneAreNoExamples(t *testing.T) {
	path := filepath.Join(t.TempDir(), "suite.yaml")
	suite := `surfaces: [{scenarios: [{user: Both., calls: [{tool: a}, {tool: b}]},
  {history: [{user: Go.}], user: Again., tool: a}, {user: Stop., tool: b}]}]`
	if err := os.WriteFile(path, []byte(suite), 0o600); err != nil {
		t.Fatal(err)
	}
	if turns, err := readSuite(path); err != nil || len(turns) != 1 || turns[0].user != "Stop." {
		t.Errorf("got %v, %v", turns, err)
	}
}
