// Package testguest builds guests for tests.
package testguest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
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
	if err := Compile(".", pkg, file, flags...); err != nil {
		t.Fatal(err)
	}
	return file
}

// Compile builds a package or a Go file, as seen from dir, into a guest. flags override the usual ones.
func Compile(dir, pkg, file string, flags ...string) error {
	// With the flags of the built-in guests, the standard library is compiled only once.
	args := slices.Concat([]string{"build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", file}, flags, []string{pkg})
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOWORK=off")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s in %s: %w\n%s", pkg, dir, err, out)
	}
	return nil
}

// Costly builds a guest whose configuration chooses its costs, and returns its file. testdata/costly/main.go has the keys.
func Costly(t testing.TB) string {
	t.Helper()
	return Build(t, "github.com/schedbench/schedbench/internal/testguest/testdata/costly")
}

// Scoring builds NodeNumber with the named change, or with none for "", and returns its file. testdata/scoring/main.go has the changes.
func Scoring(t testing.TB, change string) string {
	t.Helper()
	return Build(t, "github.com/schedbench/schedbench/internal/testguest/testdata/scoring", "-ldflags=-X main.change="+change)
}
