//go:build !slim

package cli

// The full build has every command, so its version and help need no note. See slim.go.
const (
	versionSuffix = ""
	absentNote    = ""
)
