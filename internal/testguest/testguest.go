// Package testguest builds guests for tests.
package testguest

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// Faulty builds a port of NodeUnschedulable with the named fault, or with none
// for "", and returns its file. testdata/faulty/main.go has the faults.
func Faulty(t testing.TB, fault string) string {
	t.Helper()
	return Build(t, "github.com/schedbench/schedbench/internal/testguest/testdata/faulty", "-ldflags=-X main.fault="+fault)
}

// Build builds a package of this module as a guest, and returns a file that lasts
// as long as the test. The working directory must be within the module.
func Build(t testing.TB, pkg string, flags ...string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "guest.wasm")
	// With the flags of the built-in guests, the standard library is compiled only once.
	cmd := exec.CommandContext(t.Context(), "go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", file)
	cmd.Args = append(append(cmd.Args, flags...), pkg)
	cmd.Env = append(cmd.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, out)
	}
	return file
}

// Costly builds a guest whose configuration chooses its costs, and returns its file. testdata/costly/main.go has the keys.
func Costly(t testing.TB) string {
	t.Helper()
	return Build(t, "github.com/schedbench/schedbench/internal/testguest/testdata/costly")
}
