//go:build e2e

// Package e2e_test drives the built binary with real clients, in front of real servers. See CONTRIBUTING.md.
package e2e_test

import (
	"testing"

	"github.com/toolhoist/toolhoist/e2e/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
