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

func git(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// enterRepository makes the working directory a repository whose committed
// schedbench is the fake at a cost of 20, and whose work tree does not compile.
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
func main() { os.Setenv(%q, "20"); panic(syscall.Exec(%q, os.Args, os.Environ())) }`, fakeCost, fake))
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
	t.Setenv(fakeCost, "24")
	g.Against, g.Measure = "HEAD", Measure{Rounds: 5, Out: filepath.Join(t.TempDir(), "kept")}
	v, err := g.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if r := v.Rows[0]; v.ExitCode() != 1 || r.Reference != results.ArmNative || r.Base.N != 10 || r.Change < 0.19 || r.Change > 0.21 {
		t.Errorf("got exit %d and %+v; want the overhead 20%% worse in the retake's 10 rounds", v.ExitCode(), r)
	}
	order := []string{"01-head verify=true", "01-base verify=false", "02-base verify=false", "02-head verify=false", "03-head verify=false"}
	if got := runs(); len(got) != 2*(3+5) || !slices.Equal(got[:5], order) {
		t.Errorf("got runs %q, want 16 that start with %q", got, order)
	}
	if want := []string{"schedbench", "gate", "--against", hash, "--rounds", "5"}; !slices.Equal(v.Command, want) {
		t.Errorf("got command %q, want %q", v.Command, want)
	}
	if diff := cmp.Diff(before, snapshot(t)); diff != "" {
		t.Errorf("the repository changed:\n%s", diff)
	}
	if base := keptSide(t, g.Measure.Out, "base", 15, 20); base.Versions.Commit != hash {
		t.Errorf("the kept base is of commit %q, want %s", base.Versions.Commit, hash)
	}
	keptSide(t, g.Measure.Out, "head", 15, 24)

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
	if len(r.Failures)+len(r.Warnings) > 0 || len(wasm.Values) != rounds || int(slices.Min(wasm.Values)) != cost || int(slices.Max(wasm.Values)) != cost {
		t.Errorf("%s: failures %q, warnings %q, values %v; want %d values near %d", side, r.Failures, r.Warnings, wasm.Values, rounds, cost)
	}
	f := r.Folders[0]
	last := f.Run.Finished[len(f.Run.Finished)-1]
	if sample, err := f.Sample(last); err != nil || last.Round != rounds || last.Arm != results.ArmWasm || sample.Pods != cost {
		t.Errorf("%s: the last sample is %+v, with %+v, error %v", side, last, sample, err)
	}
	return f.Run
}

func TestTwoGuests(t *testing.T) {
	for cost, code := range map[int]int{20: 0, 24: 1} {
		t.Run(fmt.Sprint(cost), func(t *testing.T) {
			g, _ := fakeGate(t)
			g.Base, g.Head = writeFile(t, "old.wasm", "20"), writeFile(t, "new.wasm", fmt.Sprint(cost))
			g.Measure.Out = t.TempDir()
			v, err := g.Run(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if v.ExitCode() != code || len(v.Rows) != 1 || v.Rows[0].Name.Get("plugin") != defaultGuestPlugin {
				t.Errorf("got exit %d, want %d; rows %+v", v.ExitCode(), code, v.Rows)
			}
			keptSide(t, g.Measure.Out, "base", 20+40*code, 20)
			keptSide(t, g.Measure.Out, "head", 20+40*code, cost)
			kept, _ := fs.Glob(os.DirFS(g.Measure.Out), "*")
			if want := []string{"base", "head", "verdict.json", "verdict.md", "verdict.txt", "verdict.xml"}; !slices.Equal(kept, want) {
				t.Errorf("kept %q, want %q", kept, want)
			}
		})
	}
}

func TestMeasurementsThatEndBadly(t *testing.T) {
	g, runs := fakeGate(t)
	g.Base, g.Head = writeFile(t, "old.wasm", "20"), writeFile(t, "new.wasm", "hang")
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

	g.Head = writeFile(t, "new.wasm", "refuse")
	if _, err := g.Run(t.Context()); exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), "told to refuse") {
		t.Errorf("a refusal: got error %v", err)
	}

	g.Head = writeFile(t, "new.wasm", "disagree")
	if v, err := g.Run(t.Context()); err != nil || !strings.HasSuffix(v.Failures[1], "9, not 10") || !strings.Contains(v.Failures[len(v.Failures)-1], "--no-verify") {
		t.Errorf("a disagreement: got %+v, error %v; want its first line and the way around it", v, err)
	}

	g.Head, g.Measure.TimeLimit = g.Base, time.Nanosecond
	if v, err := g.Run(t.Context()); err != nil || v.ExitCode() != 3 || v.Rows[0].Head.N != 4 {
		t.Errorf("no time: got %+v, error %v; want exit 3 after one turn", v, err)
	}

	g.Head, g.Measure = writeFile(t, "new.wasm", "fail"), Measure{Out: t.TempDir()}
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
		"give BASE and HEAD":         {Base: "a.txt"},
		"not both":                   {Base: "a.txt", Head: "b.txt", Against: "HEAD"},
		"only one of":                {Base: "a.txt", Head: guest},
		"flags for measuring":        {Base: "a.txt", Head: "b.txt", Measure: Measure{Rounds: 3}},
		"--rounds must":              {Against: "HEAD", Measure: Measure{Rounds: -1}},
		"cannot be negative":         {Against: "HEAD", Measure: Measure{TimeLimit: -1}},
		"give --plugin once":         {Base: guest, Head: guest, Measure: Measure{Plugins: []string{"A", "B"}}},
		"--arm wasm":                 {Base: guest, Head: guest, Measure: Measure{Arms: []string{"wasm"}}},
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
