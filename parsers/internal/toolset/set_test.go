package toolset

import "testing"

func TestIsPlainWord(t *testing.T) {
	for name, want := range map[string]bool{
		"stop": true, "Stop": true, "STOP": true, "停止": true,
		"get_time": false, "get-time": false, "getTime": false, "arm.home": false, "pose2": false,
	} {
		if got := IsPlainWord(name); got != want {
			t.Errorf("IsPlainWord(%q) = %v", name, got)
		}
	}
}
