package gate

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/ci/internal/fake"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testbench"
	"github.com/schedbench/schedbench/internal/testrepo"
	"github.com/schedbench/schedbench/internal/verdict"
)

func file(t *testing.T, store history.Store, hash, path string) {
	t.Helper()
	r, err := results.Open(path)
	if err == nil {
		_, _, err = store.Add(results.Commit{Hash: hash}, r)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func accept(t *testing.T, store history.Store, hash string) {
	t.Helper()
	if _, _, err := store.Accept(results.Commit{Hash: hash}, "*", ""); err != nil {
		t.Fatal(err)
	}
}

// creeping returns a file in which a benchmark has become 3% slower that many times. If it has a native arm, its overhead is followed.
func creeping(t *testing.T, step int, hasNative bool) string {
	var text strings.Builder
	for sample := range 10 {
		wobble := 1 + 0.001*float64((sample+3*step)%7)
		fmt.Fprintf(&text, "BenchmarkCreep/arm=wasm 1 %v ns/op\nBenchmarkCalm 1 %v ns/op\n", 1000*math.Pow(1.03, float64(step))*wobble, 1000*wobble)
		if hasNative {
			text.WriteString("BenchmarkCreep/arm=native 1 500 ns/op\n")
		}
	}
	return testbench.WriteFile(t, "bench.txt", text.String())
}

func TestTenSmallChangesFailWithAHistory(t *testing.T) {
	testrepo.Enter(t)
	store := history.Store(t.TempDir())
	commits := testrepo.Line(t, 10)
	for step, hash := range commits {
		file(t, store, hash, creeping(t, step, true))
	}
	g := Gate{Base: creeping(t, 9, true), Head: creeping(t, 10, true)}
	if v := mustGate(t, g); v.ExitCode() != 0 {
		t.Fatalf("without the history: %s", v.Summary())
	}
	g.History = string(store)
	v := mustGate(t, g)
	if r := v.Rows[0]; v.Tally() != "FAIL: 1 drifted, 1 unchanged; 1 not judged" || r.Function != "Creep" || !strings.Contains(r.Note, "is +34.") {
		t.Errorf("got %q and %+v, want Creep 34%% from the first commit", v.Summary(), r)
	}

	accept(t, store, commits[9])
	if v := mustGate(t, g); v.ExitCode() != 0 || v.Warnings != nil {
		t.Errorf("once accepted: %s, %q", v.Summary(), v.Warnings)
	}
	g.Base = creeping(t, 12, true)
	g.Head = g.Base
	if v := mustGate(t, g); v.Rows[0].Status != verdict.Drifted {
		t.Errorf("with changes that were never filed: %s", v.Summary())
	}
}

func TestRawTimesOfOtherJobsNeverFail(t *testing.T) {
	testrepo.Enter(t)
	commits := testrepo.Line(t, 12)
	for name, c := range map[string]struct {
		step func(commit int) int
		want exit.Code
	}{
		"two slow runs":             {func(commit int) int { return 10 * (commit / 10) }, exit.OK},
		"a drift that history sees": {func(commit int) int { return commit }, exit.Inconclusive},
	} {
		store := history.Store(t.TempDir())
		for i, hash := range commits {
			file(t, store, hash, creeping(t, c.step(i), false))
		}
		slowDay := creeping(t, 20, false)
		if v := mustGate(t, Gate{Base: slowDay, Head: slowDay, History: string(store)}); v.ExitCode() != c.want {
			t.Errorf("%s: got\n%s", name, testbench.Written(t, v, verdict.Text))
		}
	}
}

func TestAHistoryThatCannotJudgeIsNoPass(t *testing.T) {
	testrepo.Enter(t)
	commits := testrepo.Line(t, 5)
	same := creeping(t, 0, true)
	g := Gate{Base: same, Head: same, History: t.TempDir()}
	store := history.Store(g.History)
	refused := func(want string) {
		t.Helper()
		if _, err := g.Run(t.Context()); exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
	inconclusive := func(want string) {
		t.Helper()
		if v := mustGate(t, g); v.ExitCode() != exit.Inconclusive || !strings.Contains(v.Unmeasured[0], want) {
			t.Errorf("got %s and %q, want %q", v.Summary(), v.Unmeasured, want)
		}
	}
	refused("there is no history in")

	file(t, store, commits[0], testbench.WriteFile(t, "bench.txt", testbench.Timed("Other", 1)))
	inconclusive("has no history of any row")

	file(t, store, commits[1], testbench.WriteFile(t, "bench.txt", "BenchmarkCalm 1 1000 ns/op\n"))
	if v := mustGate(t, g); v.ExitCode() != exit.OK || !strings.Contains(v.Warnings[len(v.Warnings)-1], "has no history of Creep") {
		t.Errorf("with a new benchmark: got %s and %q", v.Summary(), v.Warnings)
	}

	accept(t, store, commits[3])
	inconclusive("no run shows the level that was accepted")

	testrepo.Write(t, filepath.Join(g.History, "runs", "cut.json"), "{")
	refused("cut.json is damaged")
}

func TestAMeasuringGateHoldsFuelAgainstTheHistory(t *testing.T) {
	g, _ := fakeGate(t)
	testrepo.Enter(t)
	g.History = t.TempDir()
	store := history.Store(g.History)
	for i, fuel := range []int{78_000, 79_500, 81_000} {
		// The times are those of machines that were ever slower.
		line := fmt.Sprintf("BenchmarkCycle/plugin=Guest/workload=basic/nodes=500/arm=wasm 1 %d ns/op %d guest-fuel/op\n", 100*(i+1), fuel)
		file(t, store, testrepo.Commit(t, fmt.Sprint(i), "guest", "20 works"), testbench.WriteFile(t, "bench.txt", line))
	}
	g.Against = "main"
	g.BuildCommand = fake.Build
	g.Measure = quickly
	for guest, want := range map[string]exit.Code{"20.4 works": exit.Failed, "20.0 works": exit.OK} {
		testrepo.Write(t, "guest", guest)
		v := mustGate(t, g)
		if worst := v.Rows[0]; v.ExitCode() != want || want == exit.Failed && (worst.Status != verdict.Drifted || worst.Unit != results.UnitGuestFuel) {
			t.Errorf("%s: got\n%s", guest, testbench.Written(t, v, verdict.Text))
		}
	}

	// No run shows the accepted level, but it is that of the base, which the gate measures.
	accept(t, store, testrepo.Commit(t, "Intended", "guest", "30 works"))
	testrepo.Write(t, "guest", "30.1 works")
	if v := mustGate(t, g); v.ExitCode() != exit.OK {
		t.Errorf("with the base accepted: got %s", v.Summary())
	}
	testrepo.Commit(t, "Later")
	testrepo.Write(t, "guest", "30.2 works")
	if v := mustGate(t, g); v.ExitCode() != exit.Inconclusive {
		t.Errorf("with an earlier commit accepted: got %s", v.Summary())
	}
}
