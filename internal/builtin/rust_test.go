package builtin_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/testguest"
)

func TestTheRustCratesPassTheirOwnTests(t *testing.T) {
	testguest.NeedsRust(t)
	cmd := exec.Command("cargo", "test", "--locked", "--offline", "--quiet", "--workspace", "--exclude", "echo", "--exclude", "helpers", "--exclude", "probe")
	cmd.Dir = testguest.RustWorkspace()
	if testing.Short() {
		cmd.Args = append(cmd.Args, "--lib")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestRustGuestsAreBuiltOnceWhateverTheUsersSettings(t *testing.T) {
	testguest.NeedsRust(t)
	if testing.Short() {
		t.Skip("slow: builds a guest in an empty cache")
	}
	usual, err := builtin.File(t.Context(), "NodeNumber", "rust")
	if err != nil {
		t.Fatal(err)
	}
	cache := filepath.Join(t.TempDir(), "a cache")
	for name, value := range map[string]string{"SCHEDBENCH_CACHE": cache, "RUSTFLAGS": "--no-such-flag", "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
		"CARGO_PROFILE_RELEASE_STRIP": "symbols", "CARGO_TARGET_DIR": filepath.Join(cache, "target")} {
		t.Setenv(name, value)
	}
	path, err := builtin.File(t.Context(), "NodeNumber", "rust")
	if err != nil {
		t.Fatal(err)
	}
	want, _ := os.ReadFile(usual)
	if got, _ := os.ReadFile(path); len(got) == 0 || !bytes.Equal(got, want) {
		t.Errorf("%s differs from %s", path, usual)
	}
	if entries, _ := os.ReadDir(cache); len(entries) != 1 {
		t.Errorf("the cache holds %v", entries)
	}
	if err := os.WriteFile(path, []byte("marked"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = builtin.File(t.Context(), "NodeNumber", "rust")
	if code, _ := os.ReadFile(path); err != nil || string(code) != "marked" {
		t.Errorf("the guest was built again, or failed: %v", err)
	}
}

func TestCheckRustSaysWhatIsMissing(t *testing.T) {
	manifest, err := os.ReadFile(filepath.Join(testguest.RustWorkspace(), "Cargo.toml"))
	if err != nil {
		t.Fatal(err)
	}
	oldest := string(regexp.MustCompile(`rust-version = "(.*)"`).FindSubmatch(manifest)[1])
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	says := func(want string) {
		t.Helper()
		if err := builtin.CheckRust(t.Context()); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	install := func(name, version, libraries string) {
		script := "#!/bin/sh\nif [ $1 = --version ]; then echo rustc " + version + "; else echo " + libraries + "; fi\n"
		if err := os.WriteFile(filepath.Join(bin, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	says("no cargo on PATH")
	install("cargo", "", "")
	says("mend the installation")
	install("rustc", "1.70.0", bin)
	says(`"rustc 1.70.0" is older than Rust ` + oldest)
	install("rustc", oldest+".0", bin+"/missing")
	says("lacks its WebAssembly target; run `rustup target add wasm32-unknown-unknown`")
	install("rustc", oldest+".0", bin)
	says("")
}
