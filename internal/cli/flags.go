package cli

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/toolhoist/toolhoist/internal/settings"
	"github.com/toolhoist/toolhoist/proxy"
)

//go:generate go test -run TestTheReferenceIsCurrent -update-reference

// newParser reads flags and their TOOLHOIST_ variables into the struct that grammar points to.
func newParser(grammar any, options ...kong.Option) *kong.Kong {
	return kong.Must(grammar, append(options,
		kong.Name("toolhoist"),
		kong.Description("Turns the tool calls that open models write as text into structured tool_calls.\n\n"+
			"Try it without a model: toolhoist serve --demo"),
		kong.Vars{"version": "toolhoist " + currentVersion() + versionSuffix, "absent": absentNote},
		kong.DefaultEnvars("TOOLHOIST"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
		kong.ValueFormatter(helpWithDefault),
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(decodeDuration)),
		kong.NamedMapper("names", kong.MapperFunc(decodeNames)),
		kong.IgnoreFields(serveOnlyFields()...),
	)...)
}

// helpWithDefault adds the default where a placeholder keeps kong from showing it.
func helpWithDefault(value *kong.Value) string {
	shown := *value
	if value.HasDefault && value.Tag.PlaceHolder != "" {
		shown.Help = fmt.Sprintf("%s (default: %s).", strings.TrimSuffix(value.Help, "."), value.Default)
	}
	return kong.DefaultHelpValueFormatter(&shown)
}

func decodeDuration(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("duration", &text); err != nil {
		return err
	}
	duration, err := settings.ParseDuration(text)
	target.SetInt(int64(duration))
	return err
}

// decodeNames adds to the names so far, so that --guarded a --guarded b guards both.
func decodeNames(ctx *kong.DecodeContext, target reflect.Value) error {
	var names string
	if err := ctx.Scan.PopValueInto("list of names", &names); err != nil {
		return err
	}
	if target.String() != "" {
		names = strings.TrimSuffix(target.String()+","+names, ",")
	}
	target.SetString(names)
	return nil
}

// serveOnlyFields are the fields of proxy.Backend that bench and tune embed, and have no flag for. kong knows a field by
// its command's type and its own name, so those two commands must have no field of their own under such a name.
func serveOnlyFields() (patterns []string) {
	for _, setting := range settings.Of(&proxy.Backend{}) {
		if setting.Flag != "" && !setting.InBench {
			patterns = append(patterns, `^(bench|tune)Command\.`+setting.Field+`$`)
		}
	}
	return patterns
}

// markGiven tells --fallback-text= from no such flag, which the field alone cannot.
func markGiven(backend *proxy.Backend, parsed *kong.Context) {
	for _, setting := range settings.Of(backend) {
		isGiven := func(flag *kong.Flag) bool { return "--"+flag.Name == setting.Flag && flag.Set }
		if slices.ContainsFunc(parsed.Flags(), isGiven) {
			setting.MarkGiven()
		}
	}
}

var flagName = regexp.MustCompile(`^(-[a-zA-Z]|--[a-zA-Z_-]{0,24})$`)

// redactArguments keeps keys out of kong's errors, which repeat the argument or the variable that they are about.
// Whatever follows a flag with "key" in its name is hidden even if it is a plain word, as in --api-key = swordfish.
func redactArguments(err error, args []string) error {
	var keys, others []string
	afterKeyFlag := false
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		switch {
		case !flagName.MatchString(name):
			value = arg
			others = append(others, name) // kong repeats an unknown flag up to its =
		case afterKeyFlag && !strings.HasPrefix(arg, "--"): // a key that begins with a dash
			value = arg
		default:
			afterKeyFlag = strings.Contains(name, "key")
			if _, joined, _ := strings.Cut(name, "key"); !slices.Contains([]string{"", "s", "-env"}, joined) {
				keys = append(keys, joined) // as in --api-keyswordfish
			}
		}
		if afterKeyFlag {
			keys = append(keys, value)
		}
		others = append(others, value)
	}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TOOLHOIST_") {
			others = append(others, value)
		}
	}
	return settings.Redact(settings.Hide(err, keys...), others...)
}
