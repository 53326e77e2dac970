package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/testguest"
)

// TestTheManualLeadsToAMeasuredRustGuest follows the page in an empty folder.
func TestTheManualLeadsToAMeasuredRustGuest(t *testing.T) {
	testguest.NeedsRust(t)
	if testing.Short() {
		t.Skip("slow: builds a crate and measures it")
	}
	page := read(t, filepath.Join(repository, "docs", "writing-a-rust-guest.md"))
	parent := t.TempDir()
	fenced := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(page)[1]
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	clone, err := filepath.Abs(repository)
	must(err)
	must(os.Symlink(clone, filepath.Join(parent, "schedbench")))
	must(os.MkdirAll(filepath.Join(parent, "tier", "src"), 0o700))
	t.Chdir(filepath.Join(parent, "tier"))
	t.Setenv("CARGO_TARGET_DIR", "target")
	must(os.WriteFile("Cargo.toml", []byte(fenced("toml")), 0o600))
	must(os.WriteFile("src/lib.rs", []byte(fenced("rust")), 0o600))

	var printed string
	for line := range strings.Lines(fenced("sh")) {
		if words := strings.Fields(line); words[0] == "schedbench" {
			stdout, _ := schedbench(t, exit.OK, words[1:]...)
			printed += stdout
		} else if out, err := exec.Command("sh", "-c", line).CombinedOutput(); err != nil || strings.Contains(string(out), "warning") {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
	contains(t, printed, "rustc 1.", "Filter, Score", "Tier: basic, 500 nodes")
	contains(t, read(t, "results/latest/bench.txt"), "BenchmarkCycle/plugin=Tier/workload=basic/nodes=500/arm=rust-", "guest-B/op")

	files, _ := filepath.Glob("results/latest/profiles/*guest*")
	if len(files) != 1 {
		t.Fatalf("the guest profiles are %q", files)
	}
	guest, err := profile.ParseData([]byte(read(t, files[0])))
	must(err)
	if !slices.ContainsFunc(guest.Function, func(f *profile.Function) bool { return strings.HasPrefix(f.Name, "schedbench_sdk::points::filter") }) {
		t.Errorf("the profile has no demangled name:\n%v", guest)
	}
}

func TestAskingForTheArmRustWithoutRustIsExit2(t *testing.T) {
	t.Setenv("PATH", "")
	_, stderr := schedbench(t, exit.Usage, quickRun(t.TempDir(), "--arm", "rust")...)
	contains(t, stderr, "--arm rust: there is no cargo on PATH", "rustup target add")
}
