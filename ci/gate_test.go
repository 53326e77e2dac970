package ci

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/perf/request"
	"github.com/schedbench/schedbench/perf/results"
)

// fakeGate returns a gate whose schedbench is the fake, and a function that
// lists the fake's runs. The test fails if the gate leaves a temporary file.
func fakeGate(t *testing.T) (Gate, func() []string) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	log, temp := filepath.Join(t.TempDir(), "log"), t.TempDir()
	t.Setenv(fakeLog, log)
	t.Setenv("TMPDIR", temp)
	t.Cleanup(func() {
		if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, error %v", left, err)
		}
	})
	return Gate{Schedbench: self}, func() []string {
		text, _ := os.ReadFile(log)
		return strings.Split(strings.TrimSpace(string(text)), "\n")
	}
}

// gateGuests runs a gate on two guests of the fake, and returns its verdict and the fake's runs.
func gateGuests(t *testing.T, base, head string, edit func(*Gate)) (*Verdict, []string) {
	t.Helper()
	g, runs := fakeGate(t)
	g.Base, g.Head = writeFile(t, "old.wasm", base), writeFile(t, "new.wasm", head)
	edit(&g)
	v, err := g.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return v, runs()
}

func git(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// enterRepository makes the working directory a repository whose committed
// schedbench is the fake at a cost of 20 and with no scheduler tier, and whose work tree does not compile.
func enterRepository(t *testing.T, fake string) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	git(t, "init")
	git(t, "commit", "--allow-empty", "-m", "Start")
	if err := os.MkdirAll("cmd/schedbench", 0o755); err != nil {
		t.Fatal(err)
	}
	write("go.mod", "module example.com/fake\n")
	write(".gitattributes", "cmd export-ignore\n")
	write("cmd/schedbench/main.go", fmt.Sprintf(`package main
import ("os"; "syscall")
func main() { os.Setenv(%q, "20 released"); panic(syscall.Exec(%q, os.Args, os.Environ())) }`, fakeWasm, fake))
	git(t, "add", ".")
	git(t, "commit", "-m", "Add the program")
	write("cmd/schedbench/main.go", "unfinished")
}

// snapshot describes every file below the working directory, .git included.
func snapshot(t *testing.T) (files []string) {
	t.Helper()
	err := filepath.Walk(".", func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			files = append(files, fmt.Sprint(path, info.Size(), info.ModTime()))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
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
	hash, before := git(t, "rev-parse", "HEAD"), snapshot(t)
	t.Setenv(fakeWasm, "23")
	g.Against, g.Measure = "HEAD", Measure{Rounds: 5, Out: filepath.Join(t.TempDir(), "kept")}
	v, err := g.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if r := v.Rows[0]; v.ExitCode() != 1 || r.Reference != results.ArmNative || r.Base.N != 6 || r.Change < 0.14 || r.Change > 0.16 {
		t.Errorf("got exit %d and %+v; want the overhead 15%% worse in the retake's 6 rounds", v.ExitCode(), r)
	}
	for i, want := range []string{"01-head cycle basic rounds=2 verify=true", "01-base cycle basic rounds=2 verify=false", "02-base", "02-head cycle basic rounds=2 verify=false", "03-head"} {
		wantIn(t, runs()[i], want)
	}
	wantIn(t, strings.Join(v.Warnings, "\n"), "on churn was not measured: there is no base to compare with: the workload differs",
		"the scheduler tier of NodeNumber on unschedulable was not measured", "growth per pod was not seen")
	if slices.ContainsFunc(v.Rows, func(r Row) bool { return r.Name.Get("workload") != "basic" }) {
		t.Errorf("rows of what the base cannot run: %+v", v.Rows)
	}
	if want := []string{"schedbench", "gate", "--against", hash, "--rounds", "5"}; !slices.Equal(v.Command, want) {
		t.Errorf("got command %q, want %q", v.Command, want)
	}
	if diff := cmp.Diff(before, snapshot(t)); diff != "" {
		t.Errorf("the repository changed:\n%s", diff)
	}
	if base := keptSide(t, g.Measure.Out, "base", 5+6+1, 20); base.Versions.Commit != hash {
		t.Errorf("the kept base is of commit %q, want %s", base.Versions.Commit, hash)
	}
	keptSide(t, g.Measure.Out, "head", 5+6+1, 23)

	for ref, want := range map[string]string{"nowhere": `has no commit "nowhere"`, "HEAD^": "old.wasm new.wasm"} {
		if _, err := (Gate{Against: ref}).Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", ref, err, want)
		}
	}
	git(t, "commit", "-am", "Break the build")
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
		g.Measure = Measure{Out: out, GuestArgs: []request.GuestArg{{Arm: "head", Key: "callTimeout", Value: "1s"}}}
	})
	if v.ExitCode() != 0 || len(v.Warnings) > 0 || len(runs) != 5 {
		t.Fatalf("got %q and:\n%s", runs, written(t, v, Text))
	}
	for i, want := range []string{"cycle basic rounds=6 verify=true", "cordoned rounds=4 verify=false", "churn", "realistic", "scheduler unschedulable"} {
		wantIn(t, runs[i], want, "{head callTimeout 1s}")
	}
	wantIn(t, runs[4], "compilationCacheDir")
	wantIn(t, strings.Join(v.Command, " "), "gate --guest-arg head:callTimeout=1s /")
	keptSide(t, out, "base", guestRounds, 20)
	kept, _ := fs.Glob(os.DirFS(out), "*")
	if want := []string{"base", "head", "verdict.json", "verdict.md", "verdict.txt", "verdict.xml"}; !slices.Equal(kept, want) {
		t.Errorf("kept %q, want %q", kept, want)
	}
}

func TestANamedWorkloadIsTheOnlyOne(t *testing.T) {
	policy := writeFile(t, "policy.yaml", "rules: [{match: '.unit:startup-ns', inform: true}, {match: '/point:/./', inform: true}]")
	v, runs := gateGuests(t, "20", "20", func(g *Gate) { g.Policy, g.Measure = policy, Measure{Workloads: []string{"spread"}, Rounds: 6} })
	if v.ExitCode() != 0 || len(runs) < 2 || slices.ContainsFunc(runs, func(run string) bool { return !strings.Contains(run, "spread") }) {
		t.Fatalf("got %q and:\n%s", runs, written(t, v, Text))
	}
	wantIn(t, runs[0], "cycle spread")
	// A policy that looks at the start-up must see it without a cache.
	wantIn(t, runs[1], "scheduler spread rounds=6 verify=false args=[]")
}

func TestAnAddedWorkloadThatFails(t *testing.T) {
	few := func(g *Gate) { g.Measure = Measure{Rounds: 1, Tiers: []results.Tier{results.Scheduler}} }
	v, _ := gateGuests(t, "20", "20 fail@unschedulable", few)
	if v.ExitCode() != 1 || !slices.Contains(v.Failures, "told to fail") {
		t.Errorf("in the head alone: got %+v", v)
	}
	v, _ = gateGuests(t, "20 fail@unschedulable", "20 fail@unschedulable", few)
	if wantIn(t, strings.Join(v.Warnings, "\n"), "on unschedulable was not measured", "told to fail"); len(v.Failures) > 0 {
		t.Errorf("in the base too: got %+v", v)
	}
}

func TestTheKeptFoldersShowTheRegressionAndItsCause(t *testing.T) {
	out := t.TempDir()
	gateGuests(t, "20", "20 slow", func(g *Gate) {
		g.Measure = Measure{Out: out, Rounds: 4, Tiers: []results.Tier{results.Cycle}, Workloads: []string{"basic"}}
	})
	v, err := Gate{Base: filepath.Join(out, "base"), Head: filepath.Join(out, "head")}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if v.ExitCode() != 1 || !v.paired {
		t.Errorf("got exit %d, paired %v", v.ExitCode(), v.paired)
	}
	for _, f := range formats {
		kept, err := os.ReadFile(filepath.Join(out, "verdict."+f.extension))
		if err != nil {
			t.Fatal(err)
		}
		wantIn(t, string(kept), "main.slow")
		wantIn(t, written(t, v, f.name), "main.slow")
	}
}

func TestUnlikeWorkloadsAreNotJudged(t *testing.T) {
	g, _ := fakeGate(t)
	enterRepository(t, g.Schedbench)
	t.Setenv(fakeWasm, "40")
	g.Against, g.Measure = "HEAD", Measure{Workloads: []string{"churn"}, Tiers: []results.Tier{results.Cycle}, Rounds: 6}
	v, err := g.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, written(t, v, Text), "differs between base and head", "INCONCLUSIVE: no row was judged")
}

func TestMeasurementsThatEndBadly(t *testing.T) {
	g, runs := fakeGate(t)
	g.Base, g.Head = writeFile(t, "old.wasm", "20"), writeFile(t, "new.wasm", "20 hang")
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

	g.Head = writeFile(t, "new.wasm", "20 refuse")
	if _, err := g.Run(t.Context()); exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), "told to refuse") {
		t.Errorf("a refusal: got error %v", err)
	}

	g.Head = writeFile(t, "new.wasm", "20 disagree")
	if v, err := g.Run(t.Context()); err != nil || !strings.HasSuffix(v.Failures[1], "9, not 10") || !strings.Contains(v.Failures[len(v.Failures)-1], "--no-verify") {
		t.Errorf("a disagreement: got %+v, error %v; want its first line and the way around it", v, err)
	}

	g.Head, g.Measure.TimeLimit = g.Base, time.Nanosecond
	if v, err := g.Run(t.Context()); err != nil || v.ExitCode() != 3 || v.Rows[0].Head.N != 4 || len(v.Unmeasured) != 4 {
		t.Errorf("no time: got %+v, error %v; want exit 3 after one turn", v, err)
	} else {
		for _, f := range formats {
			wantIn(t, written(t, v, f.name), "on churn, since the time ran out; raise --time-limit")
		}
	}

	g.Head, g.Measure = writeFile(t, "new.wasm", "20 fail"), Measure{Out: t.TempDir()}
	if v, err := g.Run(t.Context()); err != nil || v.ExitCode() != 1 || !slices.Contains(v.Failures, "told to fail") {
		t.Errorf("a failure: got %+v, error %v", v, err)
	}
	if _, err := os.Stat(filepath.Join(g.Measure.Out, "runs", "01-guests")); err != nil {
		t.Errorf("the failed run was not kept: %v", err)
	}
}

func TestWrongUsage(t *testing.T) {
	guest := writeFile(t, "a.wasm", "1")
	for want, g := range map[string]Gate{
		"give BASE and HEAD": {Base: "a.txt"},
		"not both":           {Base: "a.txt", Head: "b.txt", Against: "HEAD"},
		"only one of":        {Base: "a.txt", Head: guest},
		"Measure.Rounds is for measuring, which needs Gate.Against": {Base: "a.txt", Head: "b.txt", Measure: Measure{Rounds: 3}},
		"Measure.Rounds is -1":       {Against: "HEAD", Measure: Measure{Rounds: -1}},
		"Measure.TimeLimit is -1ns":  {Against: "HEAD", Measure: Measure{TimeLimit: -1}},
		"not take Measure.Shard":     {Against: "HEAD", Measure: Measure{Shard: "1/2"}},
		"give Measure.Plugins once":  {Base: guest, Head: guest, Measure: Measure{Plugins: []string{"A", "B"}}},
		"Measure.Arms wasm":          {Base: guest, Head: guest, Measure: Measure{Arms: []string{"wasm"}}},
		"gone.wasm: no such file":    {Base: guest, Head: "gone.wasm"},
		"gone.yaml: no such file":    {Base: guest, Head: guest, Policy: "gone.yaml"},
		"is not an empty folder":     {Against: "HEAD", Measure: Measure{Out: filepath.Dir(guest)}},
		"a.wasm is not an empty fol": {Against: "HEAD", Measure: Measure{Out: guest}},
	} {
		if _, err := g.Run(t.Context()); exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want exit 2 and %q", err, want)
		}
	}
}
