package gate

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/schedbench/schedbench/ci/internal/builder"
	"github.com/schedbench/schedbench/ci/internal/fake"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/testbench"
	"github.com/schedbench/schedbench/internal/testrepo"
	"github.com/schedbench/schedbench/internal/verdict"
)

func TestMain(m *testing.M) {
	fake.Serve()
	if len(os.Args) > 1 && os.Args[1] == "gate" { // For the tests that kill it.
		self, _ := os.Executable()
		_, err := Gate{Schedbench: self, Against: os.Args[2], Base: os.Args[3], Head: os.Args[4]}.Run(context.Background())
		os.Exit(int(exit.CodeOf(err)))
	}
	os.Exit(m.Run())
}

// fakeGate returns a gate whose schedbench is the fake, and a function that lists the fake's runs.
func fakeGate(t *testing.T) (Gate, func() []string) {
	t.Helper()
	program, runs := fake.Program(t)
	return Gate{Schedbench: program}, runs
}

// gateGuests runs a gate on two guests of the fake, and returns its verdict and the fake's runs.
func gateGuests(t *testing.T, base, head string, edit func(*Gate)) (*verdict.Verdict, []string) {
	t.Helper()
	g, runs := fakeGate(t)
	g.Base = testbench.WriteFile(t, "old.wasm", base)
	g.Head = testbench.WriteFile(t, "new.wasm", head)
	edit(&g)
	v, err := g.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return v, runs()
}

// enterRepository makes the working directory a repository whose committed
// schedbench is the fake at a cost of 20 and with no scheduler tier, and whose work tree does not compile.
func enterRepository(t *testing.T, program string) {
	t.Helper()
	testrepo.Enter(t)
	testrepo.Commit(t, "Start")
	testrepo.Commit(t, "Add a program that cannot serve the gate",
		"go.mod", "module github.com/schedbench/schedbench\n",
		".gitattributes", "cmd export-ignore\n",
		"cmd/schedbench/main.go", "package main; func main() {}")
	testrepo.Commit(t, "Serve the gate",
		"cmd/schedbench/main.go", `package main; import "github.com/schedbench/schedbench/internal/gated"; func main() { gated.Serve() }`,
		"internal/gated/gated.go", fmt.Sprintf(`package gated; import ("os"; "syscall")
//go:noinline
func Serve() { os.Setenv(%q, "20 released"); panic(syscall.Exec(%q, os.Args, os.Environ())) }`, fake.WasmVariable, program))
	testrepo.Write(t, "cmd/schedbench/main.go", "unfinished")
}

func TestAgainst(t *testing.T) {
	g, runs := fakeGate(t)
	enterRepository(t, g.Schedbench)
	// Another gate is at work.
	taken := filepath.Join(os.TempDir(), "schedbench-base-1")
	if err := os.Mkdir(taken, 0o700); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := os.Remove(taken); err != nil {
			t.Errorf("the other gate's folder was touched: %v", err)
		}
	}()
	hash := testrepo.Git(t, "rev-parse", "HEAD")
	before := testrepo.Snapshot(t)
	t.Setenv(fake.WasmVariable, "23")
	g.Against = "HEAD"
	g.Measure = request.Request{Rounds: 5, Out: filepath.Join(t.TempDir(), "kept")}
	v, err := g.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if r := v.Rows[0]; v.ExitCode() != 1 || r.Reference != results.ArmNative || r.Base.N != 6 || r.Change < 0.14 || r.Change > 0.16 {
		t.Errorf("got exit %d and %+v; want the overhead 15%% worse in the retake's 6 rounds", v.ExitCode(), r)
	}
	for i, want := range []string{"01-head cycle basic rounds=2 verify=true", "01-base cycle basic rounds=2 verify=false", "02-base", "02-head cycle basic rounds=2 verify=false", "03-head"} {
		testbench.WantIn(t, runs()[i], want)
	}
	testbench.WantIn(t, strings.Join(v.Unmeasured, "\n"), "on churn, since the workload differs", "the scheduler tier, since the base cannot run it")
	testbench.WantIn(t, strings.Join(v.Warnings, "\n"), "the scheduler tier of NodeNumber on unschedulable was not measured", "growth per pod was not seen")
	if slices.ContainsFunc(v.Rows, func(r verdict.Row) bool { return r.Comparison.Workload != "basic" }) {
		t.Errorf("rows of what the base cannot run: %+v", v.Rows)
	}
	if want := []string{"schedbench", "gate", "--against", hash, "--rounds", "5"}; !slices.Equal(v.Command, want) {
		t.Errorf("got command %q, want %q", v.Command, want)
	}
	if diff := cmp.Diff(before, testrepo.Snapshot(t)); diff != "" {
		t.Errorf("the repository changed:\n%s", diff)
	}
	if base := keptSide(t, g.Measure.Out, "base", 5+6+1, 20); base.Versions.Commit != hash {
		t.Errorf("the kept base is of commit %q, want %s", base.Versions.Commit, hash)
	}
	keptSide(t, g.Measure.Out, "head", 5+6+1, 23)

	for ref, want := range map[string]string{"nowhere": `has no commit "nowhere"`, "HEAD^": "too old to measure", "HEAD^^": "old.wasm new.wasm"} {
		if _, err := (Gate{Against: ref}).Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", ref, err, want)
		}
	}
	testrepo.Git(t, "commit", "-am", "Break the build")
	if _, err := (Gate{Against: "HEAD"}).Run(t.Context()); err == nil || !strings.Contains(err.Error(), "main.go:1") {
		t.Errorf("got error %v, want the compiler's", err)
	}
}

// keptSide checks that a kept folder is whole, and that its wasm arm has the cost.
func keptSide(t *testing.T, out, side string, rounds, cost int) *results.Run {
	t.Helper()
	r, err := results.Open(filepath.Join(out, side))
	if err != nil {
		t.Fatal(err)
	}
	wasm := r.Groups()[0].Arm(results.ArmWasm)
	if len(r.Failures)+len(r.Warnings) > 0 || len(wasm.Values) != rounds || int(slices.Min(wasm.Values)/1e3) != cost || int(slices.Max(wasm.Values)/1e3) != cost {
		t.Errorf("%s: failures %q, warnings %q, values %v; want %d values near %d", side, r.Failures, r.Warnings, wasm.Values, rounds, cost)
	}
	return r.Folders[0].Run
}

func TestTwoGuests(t *testing.T) {
	out := t.TempDir()
	v, runs := gateGuests(t, "20", "20", func(g *Gate) {
		g.Measure = request.Request{Out: out, GuestArgs: []request.GuestArg{{Arm: "head", Key: "callTimeout", Value: "1s"}}}
	})
	if v.ExitCode() != 0 || len(v.Warnings) > 0 || len(runs) != 8 {
		t.Fatalf("got %q and:\n%s", runs, testbench.Written(t, v, verdict.Text))
	}
	for i, want := range []string{
		"cycle basic rounds=6 verify=true fuel=true",
		"scheduler basic rounds=1 verify=false fuel=true footprint=true cores=[1]",
		"scheduler basic rounds=6 verify=false fuel=false footprint=false cores=[1]",
		"cordoned rounds=4 verify=false fuel=true", "churn", "realistic", "scheduler unschedulable", "scheduler batching",
	} {
		testbench.WantIn(t, runs[i], want, "{head callTimeout 1s }")
	}
	testbench.WantIn(t, strings.Join(v.Command, " "), "gate --guest-arg head:callTimeout=1s /")
	keptSide(t, out, "base", stats.MinRounds, 20)
	kept, _ := fs.Glob(os.DirFS(out), "*")
	if want := []string{"base", "head", "verdict.json", "verdict.md", "verdict.txt", "verdict.xml"}; !slices.Equal(kept, want) {
		t.Errorf("kept %q, want %q", kept, want)
	}
}

func TestANamedWorkloadIsTheOnlyOne(t *testing.T) {
	v, runs := gateGuests(t, "20", "20", func(g *Gate) { g.Measure = request.Request{Workloads: []string{"spread"}, Rounds: 6} })
	if v.ExitCode() != 0 || len(runs) < 2 || slices.ContainsFunc(runs, func(run string) bool { return !strings.Contains(run, "spread") }) {
		t.Fatalf("got %q and:\n%s", runs, testbench.Written(t, v, verdict.Text))
	}
	testbench.WantIn(t, runs[0], "cycle spread")
	testbench.WantIn(t, runs[1], "scheduler spread")
}

func TestABudgetOnMemoryGetsTheRoundsThatItNeeds(t *testing.T) {
	policy := testbench.WriteFile(t, "policy.yaml", "rules: [{match: '.unit:rss-B', max: 200000000}]")
	v, _ := gateGuests(t, "20", "20", func(g *Gate) {
		g.Policy = policy
		g.Measure = request.Request{Workloads: []string{"basic"}, Tiers: []results.Tier{results.Scheduler}}
	})
	i := slices.IndexFunc(v.Rows, func(r verdict.Row) bool { return r.Unit == results.UnitResident })
	if v.ExitCode() != 0 || v.Rows[i].Head.N != stats.MinRounds {
		t.Errorf("got:\n%s", testbench.Written(t, v, verdict.Text))
	}
}

func TestAnAcceptedChangeIsMeasuredWholeAndPasses(t *testing.T) {
	const reason = "Score now reads taints"
	out := t.TempDir()
	v, runs := gateGuests(t, "20", "40 disagree", func(g *Gate) {
		g.Accept = reason
		g.Measure.Out = out
	})
	if v.ExitCode() != 0 || v.Rows[0].Status != verdict.Regressed {
		t.Fatalf("got:\n%s", testbench.Written(t, v, verdict.Text))
	}
	testbench.WantIn(t, v.Summary(), "ACCEPTED: the answers differ, ", "regressed", "Worst: ")
	testbench.WantIn(t, strings.Join(runs, "\n"), "realistic", "batching")
	for _, kept := range []string{"verdict.txt", "verdict.md", "verdict.json", "verdict.xml", "head/run.json"} {
		text, err := os.ReadFile(filepath.Join(out, kept))
		if err != nil {
			t.Fatal(err)
		}
		testbench.WantIn(t, string(text), reason)
	}
	testbench.WantIn(t, testbench.Written(t, v, verdict.JUnit), `failures="0" errors="0"`)

	v, _ = gateGuests(t, "20", "20 fail", func(g *Gate) { g.Accept = reason })
	if v.ExitCode() != 1 {
		t.Errorf("a run that failed: got %s", v.Summary())
	}
}

func TestAnAddedWorkloadThatFails(t *testing.T) {
	few := func(g *Gate) { g.Measure = request.Request{Rounds: 1, Tiers: []results.Tier{results.Scheduler}} }
	v, _ := gateGuests(t, "20", "20 fail@unschedulable", few)
	if v.ExitCode() != 1 || !slices.Contains(v.Failures, "told to fail") {
		t.Errorf("in the head alone: got %+v", v)
	}
	v, _ = gateGuests(t, "20 fail@unschedulable", "20 fail@unschedulable", few)
	testbench.WantIn(t, strings.Join(v.Warnings, "\n"), "on unschedulable was not measured", "told to fail")
	if len(v.Failures) > 0 {
		t.Errorf("in the base too: got %+v", v)
	}
}

func TestTheKeptFoldersShowTheRegressionAndItsCause(t *testing.T) {
	out := t.TempDir()
	gateGuests(t, "20", "20 slow", func(g *Gate) {
		g.Measure = request.Request{Out: out, Rounds: 4, Tiers: []results.Tier{results.Cycle}, Workloads: []string{"basic"}}
	})
	v, err := Gate{Base: filepath.Join(out, "base"), Head: filepath.Join(out, "head")}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if v.ExitCode() != 1 || !v.Paired {
		t.Errorf("got exit %d, paired %v", v.ExitCode(), v.Paired)
	}
	for _, f := range verdict.Formats {
		kept, err := os.ReadFile(filepath.Join(out, f.FileName()))
		if err != nil {
			t.Fatal(err)
		}
		testbench.WantIn(t, string(kept), "main.slow")
		testbench.WantIn(t, testbench.Written(t, v, f), "main.slow")
	}
}

func TestUnlikeWorkloadsAreNotJudged(t *testing.T) {
	g, _ := fakeGate(t)
	enterRepository(t, g.Schedbench)
	t.Setenv(fake.WasmVariable, "40")
	g.Against = "HEAD"
	g.Measure = request.Request{Workloads: []string{"churn"}, Tiers: []results.Tier{results.Cycle}, Rounds: 6}
	v, err := g.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	testbench.WantIn(t, testbench.Written(t, v, verdict.Text), "differs between base and head", "INCONCLUSIVE: no row was judged")
}

func TestMeasurementsThatEndBadly(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: waits for a measurement that hangs")
	}
	g, runs := fakeGate(t)
	g.Base = testbench.WriteFile(t, "old.wasm", "20")
	g.Head = testbench.WriteFile(t, "new.wasm", "20 hang")
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		for runs()[0] == "" && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		interrupt()
	}()
	if _, err := g.Run(ctx); exit.CodeOf(err) != exit.Failed || !strings.Contains(err.Error(), "interrupted") {
		t.Errorf("an interrupt: got error %v", err)
	}

	g.Head = testbench.WriteFile(t, "new.wasm", "20 refuse")
	if _, err := g.Run(t.Context()); exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), "told to refuse") {
		t.Errorf("a refusal: got error %v", err)
	}

	g.Head = testbench.WriteFile(t, "new.wasm", "20 crash")
	if v, err := g.Run(t.Context()); err != nil || v.ExitCode() != exit.Failed {
		t.Errorf("a panic, which exits as a refusal does: got %+v, error %v", v, err)
	}

	g.Head = testbench.WriteFile(t, "new.wasm", "20 disagree")
	if v, err := g.Run(t.Context()); err != nil || v.Summary() != "FAIL: the answers differ" || !strings.HasSuffix(v.Disagreements[0], "9, not 10") || !strings.Contains(v.Warnings[0], "--accept") {
		t.Errorf("a disagreement: got %+v, error %v; want its first line and the way around it", v, err)
	}

	g.Head = g.Base
	g.Measure.TimeLimit = time.Nanosecond
	if v, err := g.Run(t.Context()); err != nil || v.ExitCode() != 3 || v.Rows[0].Head.N != 4 || len(v.Unmeasured) != 6 {
		t.Errorf("no time: got %+v, error %v; want exit 3 after one turn", v, err)
	} else {
		for _, f := range verdict.Formats {
			testbench.WantIn(t, testbench.Written(t, v, f), "on churn, since the time ran out; raise --time-limit")
		}
	}

	g.Head = testbench.WriteFile(t, "new.wasm", "20 fail")
	g.Measure = request.Request{Out: t.TempDir()}
	if v, err := g.Run(t.Context()); err != nil || v.ExitCode() != 1 || !slices.Contains(v.Failures, "told to fail") {
		t.Errorf("a failure: got %+v, error %v", v, err)
	}
	if _, err := os.Stat(filepath.Join(g.Measure.Out, "runs", "01-guests")); err != nil {
		t.Errorf("the failed run was not kept: %v", err)
	}
}

func TestLargeGuestsGetMoreTime(t *testing.T) {
	for megabytes, want := range map[int]time.Duration{2: guestTimeLimit, 17: guestTimeLimit + 130*time.Second} {
		guest := builder.Build{Path: testbench.WriteFile(t, "a.wasm", strings.Repeat(" ", megabytes*1e6))}
		if got := (Gate{}).request(Sides{Base: guest, Head: guest}).TimeLimit; got != want {
			t.Errorf("%d MB: got %v, want %v", megabytes, got, want)
		}
	}
}

func TestOnlyASlowBaseStretchesOnlyTheDefaultTime(t *testing.T) {
	for _, c := range []struct {
		base    string
		limit   time.Duration
		stretch bool
	}{{"2500", 0, true}, {"20", 0, false}, {"2500", time.Minute, false}} {
		var progress strings.Builder
		gateGuests(t, c.base, "2500", func(g *Gate) {
			g.Measure = quickly
			g.Measure.TimeLimit = c.limit
			g.Progress = &progress
		})
		if strings.Contains(progress.String(), "the time limit is 105 s longer") != c.stretch {
			t.Errorf("%+v: got\n%s", c, &progress)
		}
	}
}

func TestWrongUsage(t *testing.T) {
	guest := testbench.WriteFile(t, "a.wasm", "1")
	for want, g := range map[string]Gate{
		"give BASE and HEAD": {Base: "a.txt"},
		"not both":           {Base: "a.txt", Head: "b.txt", Against: "HEAD"},
		"only one of":        {Base: "a.txt", Head: guest},
		"--rounds is for measuring, which needs --against": {Base: "a.txt", Head: "b.txt", Measure: request.Request{Rounds: 3}},
		"--rounds is -1":             {Against: "HEAD", Measure: request.Request{Rounds: -1}},
		"--time-limit is -1ns":       {Against: "HEAD", Measure: request.Request{TimeLimit: -1}},
		"not take --shard":           {Against: "HEAD", Measure: request.Request{Shard: "1/2"}},
		"give --plugin once":         {Base: guest, Head: guest, Measure: request.Request{Plugins: []string{"A", "B"}}},
		"--arm wasm":                 {Base: guest, Head: guest, Measure: request.Request{Arms: []string{"wasm"}}},
		"gone.wasm: no such file":    {Base: guest, Head: "gone.wasm"},
		"gone.yaml: no such file":    {Base: guest, Head: guest, Policy: "gone.yaml"},
		"is not an empty folder":     {Against: "HEAD", Measure: request.Request{Out: filepath.Dir(guest)}},
		"a.wasm is not an empty fol": {Against: "HEAD", Measure: request.Request{Out: guest}},
	} {
		if _, err := g.Run(t.Context()); exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want exit 2 and %q", err, want)
		}
	}
}

func TestAUsersOwnBuildTakesTwoGuestsForPortsOfItsPlugin(t *testing.T) {
	g := Gate{Base: testbench.WriteFile(t, "old.wasm", ""), Head: testbench.WriteFile(t, "new.wasm", ""), AddedPlugins: []string{"NoSpot"}}
	guests := Sides{Head: builder.Build{Kind: builder.Guest}}
	if plugins := g.request(guests).Plugins; g.Check() != nil || !slices.Equal(plugins, g.AddedPlugins) {
		t.Errorf("it measures the plugins %q: %v", plugins, g.Check())
	}
	g.AddedPlugins = append(g.AddedPlugins, "Gang")
	testbench.WantIn(t, fmt.Sprint(g.Check()), "has the plugins NoSpot and Gang; give --plugin")
	g = Gate{Against: "main", AddedPlugins: g.AddedPlugins}
	testbench.WantIn(t, fmt.Sprint(g.Check()), "this one has plugins of yours; give --package")
}
