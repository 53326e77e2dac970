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
	"github.com/schedbench/schedbench/internal/history"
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
}

func TestTenSmallChangesFailWithAHistory(t *testing.T) {
	testrepo.Enter(t)
	store := history.Store(t.TempDir())
	bench := func(step int) string {
		var text strings.Builder
		for sample := range 10 {
			wobble := 1 + 0.001*float64((sample+3*step)%7)
			fmt.Fprintf(&text, "BenchmarkCreep 1 %v ns/op\nBenchmarkCalm 1 %v ns/op\n", 1000*math.Pow(1.03, float64(step))*wobble, 1000*wobble)
		}
		return testbench.WriteFile(t, "bench.txt", text.String())
	}
	file := func(hash, path string) {
		r, err := results.Open(path)
		if err == nil {
			_, _, err = store.Add(results.Commit{Hash: hash}, r)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	commits := testrepo.Line(t, 10)
	for step, hash := range commits {
		file(hash, bench(step))
	}
	g := Gate{Base: bench(9), Head: bench(10)}
	if v := mustGate(t, g); v.ExitCode() != 0 {
		t.Fatalf("without the history: %s", v.Summary())
	}
	g.History = string(store)
	v := mustGate(t, g)
	if r := v.Rows[0]; v.Summary() != "FAIL: 1 drifted, 1 unchanged" || r.Name != "Creep" || !strings.Contains(r.Note, "is +34.") {
		t.Errorf("got %q and %+v, want Creep 34%% from the first commit", v.Summary(), r)
	}

	if _, _, err := store.Accept(results.Commit{Hash: commits[9]}, "*", ""); err != nil {
		t.Fatal(err)
	}
	if v := mustGate(t, g); v.ExitCode() != 0 || v.Warnings != nil {
		t.Errorf("once accepted: %s, %q", v.Summary(), v.Warnings)
	}
	g.Base = bench(12)
	g.Head = bench(12)
	if v := mustGate(t, g); v.Rows[0].Status != verdict.Drifted {
		t.Errorf("with changes that were never filed: %s", v.Summary())
	}

	store = history.Store(t.TempDir())
	for step, hash := range commits {
		file(hash, testbench.WriteFile(t, "bench.txt", fmt.Sprintf("BenchmarkCalm 1 %d ns/op\n", 900+step*7%5*50)))
	}
	g.History = string(store)
	testbench.WantIn(t, strings.Join(mustGate(t, g).Warnings, "\n"), "noisier than the threshold for Calm ns/op", "has no history of Creep ns/op")
	testrepo.Write(t, filepath.Join(g.History, "runs", "cut.json"), "{")
	if _, err := g.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "cut.json is damaged") {
		t.Errorf("with a damaged file: got the error %v", err)
	}
}

func TestAMeasuringGateAddsItsChangeToTheHistory(t *testing.T) {
	g, _ := fakeGate(t)
	testrepo.Enter(t)
	g.History = t.TempDir()
	for i, cost := range []float64{100, 100.1, 101, 102, 103.1, 104} {
		// Another machine's figures: only their changes carry over.
		r, err := results.Open(testbench.WriteFile(t, "bench.txt", fmt.Sprintf("BenchmarkCycle/plugin=Guest/workload=basic/nodes=500/arm=wasm 1 %v ns/op\n", cost)))
		if err == nil {
			_, _, err = history.Store(g.History).Add(results.Commit{Hash: testrepo.Commit(t, fmt.Sprint(i), "guest", "20")}, r)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	g.Against = "main"
	g.BuildCommand = fake.Build
	g.Measure = quickly
	for guest, want := range map[string]verdict.Status{"20.4": verdict.Drifted, "20.0": verdict.Unchanged} {
		testrepo.Write(t, "guest", guest)
		if v := mustGate(t, g); v.Rows[0].Status != want {
			t.Errorf("%s: got %+v, want it %s", guest, v.Rows[0], want)
		}
	}
}
