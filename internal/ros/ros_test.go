package ros

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolhoist/toolhoist/internal/schema"
	"github.com/toolhoist/toolhoist/internal/toollist"
)

const packages = "../../fixtures/ros"

// save writes files into a new folder, which it returns.
func save(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func service(t *testing.T, text string) (toollist.Tool, error) {
	t.Helper()
	const name = "arm/srv/DoIt.srv"
	return (&Reader{Path: []string{packages}}).Tool(filepath.Join(save(t, map[string]string{name: text}), name))
}

func parametersOf(t *testing.T, request string) gjson.Result {
	t.Helper()
	tool, err := service(t, request+"\n---\nunknown_msgs/Answer answer\n")
	if err != nil {
		t.Fatalf("%s: %v", request, err)
	}
	return gjson.ParseBytes(tool.Parameters)
}

func TestTypesAndDefaults(t *testing.T) {
	for field, want := range map[string]string{
		"bool a":               `{"type":"boolean"}`,
		"bool a True":          `{"type":"boolean","default":true}`,
		"bool a 0":             `{"type":"boolean","default":false}`,
		"byte a 0x1F":          `{"type":"integer","minimum":0,"maximum":255,"default":31}`,
		"int8\ta\t-010":        `{"type":"integer","minimum":-128,"maximum":127,"default":-10}`,
		"int64 a":              `{"type":"integer"}`,
		"uint64 a":             `{"type":"integer","minimum":0}`,
		"int32 a":              `{"type":"integer","minimum":-2147483648,"maximum":2147483647}`,
		"float32 a .5":         `{"type":"number","default":0.5}`,
		"float64 a inf":        `{"type":"number"}`,
		"wstring<=3 a 'äöü'":   `{"type":"string","maxLength":3,"default":"äöü"}`,
		`string a "#1 \"x\""`:  `{"type":"string","default":"#1 \"x\""}`,
		`string a "k=v" # R&D`: `{"type":"string","description":"R&D","default":"k=v"}`,
		"string a it's # ok":   `{"type":"string","description":"ok","default":"it's"}`,
		`string a ""`:          `{"type":"string","default":""}`,
		"float64[] a []":       `{"type":"array","items":{"type":"number"},"default":[]}`,
		"float64[2] a [1, 2]":  `{"type":"array","items":{"type":"number"},"minItems":2,"maxItems":2,"default":[1,2]}`,

		`string<=4[<=3] a ["a,b", 'c', d]`: `{"type":"array","items":{"type":"string","maxLength":4},"maxItems":3,` +
			`"default":["a,b","c","d"]}`,
	} {
		if got := parametersOf(t, field).Get("properties.a").Raw; got != want {
			t.Errorf("%s:\n got %s\nwant %s", field, got, want)
		}
	}
}

func TestWhatIsRequired(t *testing.T) {
	for request, want := range map[string]string{
		"int8 b\nint8 a\nint8 c 0\nfloat32 d nan\nint8 E=1":                         `["b","a"]`,
		"@optional\nint8 a\n@optional int8 b\nint8 c":                               `["c"]`,
		"std_msgs/Header header\ntime when\nduration span":                          `["span"]`,
		"geometry_msgs/Quaternion a\ngeometry_msgs/msg/Point b":                     `["b"]`,
		"bool use_start\nint8 start\nint8 goal":                                     `["use_start","goal"]`,
		"int8 a # Optional.\nint8 b # If not set, 3\nint8 c # This is not optional": `["c"]`,
		"string target_frame_id\nfloat32 timeout\nstring room":                      `["room"]`,
	} {
		if got := parametersOf(t, request).Get("required").Raw; got != want {
			t.Errorf("%q requires %s, want %s", request, got, want)
		}
	}
}

func TestAGoalKeepsItsShape(t *testing.T) {
	r := &Reader{Optional: []string{"position.z", "ose"}}
	tool, err := r.Tool(packages + "/rover_msgs/action/NavigateToPose.action")
	if err != nil || tool.Name != "navigate_to_pose" || strings.Join(r.Unmatched(), "") != "ose" {
		t.Fatalf("got %s, %v, and no field for %q", tool.Name, err, r.Unmatched())
	}
	for arguments, fits := range map[string]bool{
		`{"pose":{"pose":{"position":{"x":1,"y":2}}}}`:                             true,
		`{"pose":{"header":{"frame_id":"map"},"pose":{"position":{"x":1,"y":2}}}}`: true,
		`{"pose":{"pose":{"position":{"x":1}}}}`:                                   false,
		`{"pose":{"pose":{"position":{"x":1,"y":2,"yaw":3}}}}`:                     false,
		`{"pose":{"position":{"x":1,"y":2}}}`:                                      false,
	} {
		if err := schema.Check(tool.Parameters, arguments); (err == nil) != fits {
			t.Errorf("%s: %v", arguments, err)
		}
	}
}

func TestCommentsFindTheirOwners(t *testing.T) {
	for request, want := range map[string]string{
		"# Lift it\n# gently.\nint8 a\n# Above\n\nint8 b # beside\n  # below":     "Lift it gently.||Above beside below",
		"#goal definition\n\n# Height\nint8 a\nint8 b":                            "Do it.|Height|",
		"\n## Request ##\nint8 a\n##########\nint8 b # [m]":                       "Do it.||[m]",
		"# Copyright 2030 Acme\n\n# Lift it.\n\n# Height\nint8 a\nint8 b # Goal.": "Lift it.|Height|Goal.",
		"geometry_msgs/Point a\ngeometry_msgs/Point b # Where":                    "Do it.|A place in space.|Where",
	} {
		tool, err := service(t, request+"\n---")
		fields := gjson.GetManyBytes(tool.Parameters, "properties.a.description", "properties.b.description")
		if got := tool.Description + "|" + fields[0].Str + "|" + fields[1].Str; err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", request, got, err, want)
		}
	}
}

func TestConstantsBecomeChoicesOnlyOfTheirField(t *testing.T) {
	for lines, want := range map[string]string{
		"uint8 WALK=0; uint8 TROT = 1; uint8 gait; uint8 legs":                                   "gait[0,1]",
		"uint8 gait; uint8 WALK=0; uint8 TROT=1; ; uint8 legs":                                   "gait[0,1]",
		"uint8 legs; ; uint8 WALK=0; uint8 TROT=1; uint8 gait":                                   "gait[0,1]",
		"uint8 WALK=0; uint8 TROT=1; string name; uint8 gait":                                    "gait[0,1]",
		"uint8 RED=1; uint8 BLUE=2; uint8 brightness; uint8 hue":                                 "hue[1,2]",
		"uint8 MODE_A=0; uint8 MODE_B=1; uint8 mode_timeout; uint8 drive_mode":                   "drive_mode[0,1]",
		"uint8 SIDE_L=0; uint8 SIDE_R=1; uint8 GRIP_A=5; uint8 GRIP_B=6; uint8 grip; uint8 side": "grip[5,6] side[0,1]",
		"uint8 NONE=0; uint8 MODE_A=1; uint8 MODE_B=2; uint8 MODE_C=2; uint8 mode":               "mode[0,1,2]",
		"uint8 TURN_L=0; uint8 TURN_R=1; uint8 GO_ON=2; uint8 command":                           "command[0,1,2]",
		"int8 UP=1; int8 DOWN=2; string s; int8 a; int8 b # UP or DOWN":                          "b[1,2]",
		`string EN="en"; string DE='de'; string language; string text`:                           `language["en","de"]`,
		"int32 MODE_A=0; int32 MODE_B=1; uint8 mode":                                             "mode[0,1]",
		"uint8 LED_A=0; uint8 LED_B=1; uint8[] leds":                                             "leds[0,1]",

		"uint8 MIN_FORCE=1; uint8 MAX_FORCE=9; uint8 force":        "",
		"float32 SLOW=0.1; float32 FAST=1.0; float32 pace":         "",
		"uint8 GPS=1; uint8 RADIO=2; uint8 LIDAR=4; uint8 sources": "",
		"uint8 DOT=0; uint8 LINE=1; int32 type; uint8 filled":      "",
		"uint8 FOREVER=0; uint8 loops":                             "",
		"uint8 ERROR_A=1; uint8 ERROR_B=2; uint8 floor":            "",
		"uint8 A=1; uint8 B=2; uint16 kind":                        "",
		"uint8 FLAG_A=1; uint8 FLAG_B=2; uint8 flags":              "",
		"uint8 LOW=1; uint8 HIGH=9; uint8 level 5":                 "",
		"uint8 UP=1; uint8 DOWN=2; string s; uint8 one; uint8 two": "",
	} {
		var got []string
		for name, property := range parametersOf(t, strings.ReplaceAll(lines, "; ", "\n")).Get("properties").ForEach {
			if choices := property.Get("[enum,items.enum].0"); choices.Exists() {
				got = append(got, name.Str+choices.Raw)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", lines, got, want)
		}
	}
	const want = "How to go: 0 = WALK, 1 = TROT (on flat ground)"
	gait := parametersOf(t, "uint8 WALK=0\nuint8 TROT=1 # on flat ground\nuint8 gait # How to go.").Get("properties.gait")
	if got := gait.Get("description").Str; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"Spin": "spin", "FollowGPSWaypoints": "follow_gps_waypoints", "SetIO": "set_io", "Move2Pose": "move2_pose",
	} {
		if got := snakeCase(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const clean = "# Lift it 5°.\n\nuint8 height 3 # Höhe\n---\n"
	want, _ := service(t, clean)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		"\ufeff" + clean, wide, strings.ReplaceAll(clean, "\n", " \r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, " ", "\u00a0"), "\n\n" + strings.TrimSpace(clean),
	} {
		got, err := service(t, text)
		if err != nil || got.Description != "Lift it 5°." || string(got.Parameters) != string(want.Parameters) {
			t.Errorf("%q: got %q with %s, %v", text, got.Description, got.Parameters, err)
		}
	}
}

func TestMistakesNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"int8 a":                       "a .srv file has 1 of the line ---, and this has 0",
		"\nint8\n---":                  "line 2: expected a type and a name",
		"float a\n---":                 `line 1: "float" is neither a primitive type`,
		"int8[0] a\n---":               `"int8[0]" is not a type`,
		"int8<=3 a\n---":               "only a string has a bound",
		"int8 a 128\n---":              "not an integer from -128 to 127",
		"float32 a 0,5\n---":           "not a number with a decimal point",
		"bool a yes\n---":              "not true, false",
		"int8[2] a [1]\n---":           "it has 1 items",
		"string<=1 a ab\n---":          "longer than 1",
		"int8 a=1\n---":                "a default is written without =",
		"geometry_msgs/Point a 1\n---": "a cannot have a value",
		"int8 a\nbool a\n---":          "line 2: a is already declared on line 1",
		"# caf\xe9\n---":               "line 1 is not UTF-8",
		"int8 a\nmap_msgs/Grid b\n---": "DoIt.srv: line 2: the type map_msgs/Grid was not found",
		"int8 a\nmap_msgs/Grid c\n---": filepath.Join(packages, "map_msgs/msg/Grid.msg"),
	} {
		if _, err := service(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestWhereTypesAreFound(t *testing.T) {
	root := save(t, map[string]string{
		"src/checkout/package.xml":      "<package><name>arm</name></package>",
		"src/checkout/srv/Grip.srv":     "Own a\narm/Own b\nbeside/B c\ninstalled/C d\n---",
		"src/checkout/srv/Loop.srv":     "Ring a\n---",
		"src/checkout/srv/.#Grip.srv":   "an editor's lock",
		"src/checkout/msg/Own.msg":      "bool own",
		"src/checkout/msg/Ring.msg":     "Ring[] more",
		"src/beside/msg/B.msg":          "bool beside",
		"opt/share/arm/msg/Own.msg":     "bool stale",
		"opt/share/installed/msg/C.msg": "D d",
		"opt/share/installed/msg/D.msg": "bool installed",
	})
	t.Setenv("AMENT_PREFIX_PATH", root+"/none"+string(os.PathListSeparator)+root+"/opt")
	r := &Reader{Path: InstalledPath()}
	files, err := Files(root + "/src")
	if err != nil || len(files) != 2 {
		t.Fatalf("got %q, %v", files, err)
	}
	tool, err := r.Tool(files[0])
	const goal = `{"a":{"own":true},"b":{"own":true},"c":{"beside":true},"d":{"d":{"installed":true}}}`
	if err != nil || schema.Check(tool.Parameters, goal) != nil {
		t.Errorf("got %s, %v", tool.Parameters, err)
	}
	if _, err := r.Tool(files[1]); err == nil || !strings.Contains(err.Error(), "Ring.msg: line 1: Ring contains itself") {
		t.Errorf("got %v", err)
	}
	for path, want := range map[string]string{"/opt": "holds no .action or .srv", "/src/beside/msg/B.msg": "is a message"} {
		if _, err := Files(root + path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}
