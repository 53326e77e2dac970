package gate

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/schedbench/schedbench/ci/internal/fake"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testbench"
	"github.com/schedbench/schedbench/internal/testrepo"
	"github.com/schedbench/schedbench/internal/verdict"
)

var quickly = request.Request{Tiers: []results.Tier{results.Cycle}, Workloads: []string{"basic"}}

func mustGate(t *testing.T, g Gate) *verdict.Verdict {
	t.Helper()
	v, err := g.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestGateOnAUsersRepository(t *testing.T) {
	g, runs := fakeGate(t)
	testrepo.Enter(t)
	fork := testrepo.Commit(t, "Start", "plugin/guest", "20", "gone", "")
	testrepo.Commit(t, "Main moves on", "plugin/guest", "30")
	testrepo.Git(t, "switch", "--create", "topic", fork)
	testrepo.Commit(t, "Write the docs", "README", "")
	t.Chdir("plugin")
	g.Against = "main"
	g.BuildCommand = fake.Build
	g.Measure = quickly

	g.Measure.Out = filepath.Join(t.TempDir(), "same")
	if v := mustGate(t, g); v.ExitCode() != 0 || !v.Identical || runs()[0] != "" {
		t.Errorf("the same guest: got %q after the runs %q", v.Summary(), runs())
	}

	testrepo.Write(t, "guest", "23", "untracked", "")
	if err := os.Remove("../gone"); err != nil {
		t.Fatal(err)
	}
	g.BuildCommand = fake.Build + " && { ! grep 23 guest || test -f untracked -a ! -f ../gone; }"
	g.Measure.Out = filepath.Join(t.TempDir(), "kept")
	t.Chdir("..")
	before := testrepo.Snapshot(t)
	t.Chdir("plugin")
	v := mustGate(t, g)
	t.Chdir("..")
	if diff := cmp.Diff(before, testrepo.Snapshot(t)); diff != "" {
		t.Errorf("the repository changed:\n%s", diff)
	}
	if r := v.Rows[0]; v.ExitCode() != 1 || math.Abs(r.Change-0.15) > 0.01 || !slices.Contains(v.Command, fork) {
		t.Errorf("got exit %d, %+v and %q; want 15%% more than at the merge base", v.ExitCode(), r, v.Command)
	}
	if base, err := results.OpenFolder(filepath.Join(g.Measure.Out, "base")); err != nil || base.Run.Source.Hash != fork {
		t.Errorf("the kept base is not of the merge base: %v", err)
	}
}

func TestRepositoriesThatCannotBeGated(t *testing.T) {
	g, _ := fakeGate(t)
	testrepo.Enter(t)
	testrepo.Commit(t, "Start", "guest", "20")
	testrepo.Git(t, "branch", "topic")
	testrepo.Commit(t, "More")
	fails := func(command, want string) {
		t.Helper()
		g.Against = "main"
		g.BuildCommand = command
		if _, err := g.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got the error %v, want %q", command, err, want)
		}
	}
	fails("echo no compiler; false", "the work tree: exit status 1\nno compiler")
	fails("true", "single quotes")
	fails(`cp guest "$OUT"`, "neither a wasm module")
	fails(fmt.Sprintf(`printf '\000asm' | cat - %s/guest >"$OUT"`, testrepo.Git(t, "rev-parse", "--show-toplevel")), "use relative paths")

	testrepo.Git(t, "switch", "topic")
	testrepo.Commit(t, "Topic")
	clone := filepath.Join(t.TempDir(), "shallow")
	testrepo.Git(t, "clone", "--depth=1", "--no-single-branch", "--no-local", ".", clone)
	t.Chdir(clone)
	fails(fake.Build, "git fetch --unshallow")
	testrepo.Git(t, "branch", "main", "origin/main")
	fails(fake.Build, "in common is missing; this clone is shallow")
}

func TestABuildFindsSubmodulesAndNeighbours(t *testing.T) {
	g, _ := fakeGate(t)
	testrepo.Enter(t)
	testrepo.Write(t, "../sdk/magic", "\x00asm")
	testrepo.Git(t, "init", "lib")
	testrepo.Write(t, "lib/guest", "20")
	testrepo.Git(t, "-C", "lib", "add", ".")
	testrepo.Git(t, "-C", "lib", "commit", "--message", "Start")
	testrepo.Commit(t, "Start")
	testrepo.Write(t, "lib/guest", "30")
	g.Against = "main"
	g.BuildCommand = `cat ../sdk/magic lib/guest >"$OUT"`
	g.Measure = quickly
	if r := mustGate(t, g).Rows[0]; math.Abs(r.Change-0.5) > 0.02 {
		t.Errorf("got %+v, want 50%% more", r)
	}
	if _, err := os.Stat("../sdk/magic"); err != nil {
		t.Errorf("cleaning up followed a link: %v", err)
	}
	testrepo.Write(t, "lib/guest", "20")
	testbench.WantIn(t, strings.Join(mustGate(t, g).Warnings, "\n"), "not compared: ../sdk, which is outside the repository")
}

func TestACommittedGuestThatIsOnlyCopiedIsNoPass(t *testing.T) {
	g, _ := fakeGate(t)
	testrepo.Enter(t)
	testrepo.Commit(t, "Start", "guest", "20", "main.wasm", "\x00asm20")
	testrepo.Write(t, "guest", "2000")
	g.Against = "main"
	g.BuildCommand = `cp main.wasm "$OUT"`
	if _, err := g.Run(t.Context()); exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), "only copied main.wasm") {
		t.Errorf("got the error %v", err)
	}
}
