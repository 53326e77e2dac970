package testguest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/schedbench/schedbench/internal/builtin"
)

var checkRust = sync.OnceValue(func() error { return builtin.CheckRust(context.Background()) })

// NeedsRust skips the test if Rust guests cannot be built, or fails it if SCHEDBENCH_REQUIRE_RUST is 1.
func NeedsRust(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow: builds Rust")
	}
	switch err := checkRust(); {
	case err == nil:
	case os.Getenv("SCHEDBENCH_REQUIRE_RUST") == "1":
		t.Fatalf("SCHEDBENCH_REQUIRE_RUST is 1, and %v", err)
	default:
		t.Skip(err)
	}
}

// RustWorkspace returns the folder of the Rust SDK and its guests. The working directory must be within the module.
var RustWorkspace = sync.OnceValue(func() string {
	goMod, _ := exec.Command("go", "env", "GOMOD").Output() // On failure cargo says that the folder is wrong.
	return filepath.Join(filepath.Dir(strings.TrimSpace(string(goMod))), "guests", "rust")
})

// BuildRust builds the packages of a workspace that cargo's flags select, and returns the folder that has the guests.
func BuildRust(workspace string, packageFlags ...string) (string, error) {
	const target = "wasm32-unknown-unknown"
	cmd := exec.Command("cargo", "build", "--profile", "testdata", "--locked", "--offline", "--target", target, "--target-dir", "target")
	cmd.Args = append(cmd.Args, packageFlags...)
	cmd.Dir = workspace
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the Rust guests in %s: %w\n%s", workspace, err, out)
	}
	return filepath.Join(workspace, "target", target, "testdata"), nil
}

var buildRustGuests = sync.OnceValues(func() (string, error) {
	return BuildRust(RustWorkspace(), "--package", "echo", "--package", "helpers", "--package", "probe", "--package", "watcher")
})

// Rust returns the file of a guest in guests/rust/testdata. It calls [NeedsRust].
func Rust(t testing.TB, name string) string {
	t.Helper()
	NeedsRust(t)
	dir, err := buildRustGuests()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name+".wasm")
}
