package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/cmd/schedbench/internal/commandline"
	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/perf"
)

// asCommand has the test binary act as schedbench, for tests that send it signals.
const asCommand = "SCHEDBENCH_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	if os.Getenv(asOwnBuild) != "" {
		ownMain()
	}
	perf.Init()
	m.Run()
}

// schedbench runs a command line, checks its exit code, and returns its output.
func schedbench(t *testing.T, want exit.Code, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if got := commandline.Execute(t.Context(), args, &out, &errs); got != want {
		t.Fatalf("schedbench %s: exit %d, want %d\n%s%s", strings.Join(args, " "), got, want, &out, &errs)
	}
	if all := out.String() + errs.String(); strings.Contains(all, "\x1b") {
		t.Errorf("schedbench %s: escape codes off a terminal: %q", strings.Join(args, " "), all)
	}
	return out.String(), errs.String()
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

// quickRun is a run of the cycle tier that takes about a second for each round.
func quickRun(out string, more ...string) []string {
	return append([]string{"run", "--tier", "cycle", "--nodes", "20", "--pods", "40", "--sample-time", "20ms", "--no-profiles", "--out", out}, more...)
}

func TestWrongUsageIsExit2AndWritesNothing(t *testing.T) {
	out := filepath.Join(t.TempDir(), "result")
	for want, args := range map[string][]string{
		"did you mean --rounds?":       {"--round", "3"},
		"--rounds is 0":                {"--rounds", "0"},
		"as in wasm=mine.wasm":         {"--guest", "mine.wasm"},
		`did you mean "quick"?`:        {"--suite", "quik"},
		`did you mean "cordoned"?`:     {"--workload", "cordonned"},
		"is not a WebAssembly module":  {"--plugin", "Mine", "--guest", "wasm=main.go"},
		"takes a configuration like":   {"--plugin", "NodeNumber", "--guest-config", "reverse"},
		"none of the extension points": {"--plugin", "NodeNumber", "--extension-points", "Permit"},
		"cannot resume":                {"--resume"},
		`only flags, not "extra"`:      {"extra"},
		"--guest wasm=x.wasm":          {"x.wasm"},
	} {
		stdout, stderr := schedbench(t, exit.Usage, append([]string{"run", "--out", out}, args...)...)
		contains(t, stderr, want)
		if _, err := os.Stat(out); err == nil || stdout != "" {
			t.Fatalf("%v left a folder, or the output %q", args, stdout)
		}
	}
}

func TestRunPrintsTableAndReport(t *testing.T) {
	out := filepath.Join(t.TempDir(), "a result")
	args := quickRun(out, "--plugin", "NodeNumber", "--arm", "native", "--arm", "wasm", "--arm", "extender", "--guest-config", `{"reverse": true}`, "--rounds", "2")
	stdout, stderr := schedbench(t, exit.OK, args...)
	contains(t, stdout, "NodeNumber: basic, 20 nodes; * does less work", "Go wasm*", "extender", "schedbench report '"+out+"' --format text", "Report: "+filepath.Join(out, "report.html"))
	contains(t, stderr, "verifying", "cycle NodeNumber, basic, 20 nodes, round 2 of 2", "left")
	_, stderr = schedbench(t, exit.Usage, quickRun(out)...)
	contains(t, stderr, "never overwritten")
}

func TestShardsOpenAsOne(t *testing.T) {
	out := t.TempDir()
	for _, shard := range []string{"1", "2"} {
		schedbench(t, exit.OK, quickRun(filepath.Join(out, shard), "--shard", shard+"/2", "--arm", "native", "--rounds", "1")...)
	}
	stdout, _ := schedbench(t, exit.OK, "report", out, "--format", "text")
	contains(t, stdout, "NodeNumber", "NodeUnschedulable", "ImageLocality")
}

// mistakenGuest builds the NodeNumber guest with one line changed.
func mistakenGuest(t *testing.T) string {
	t.Helper()
	const right, wrong = "name[n-1]-'0' <= 9", "name[n-1]-'0' < 9"
	original, err := filepath.Abs("../../guests/nodenumber/main.go")
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(original)
	if err != nil || !strings.Contains(string(source), right) {
		t.Fatalf("%s has no line to spoil: %v", original, err)
	}
	spoiled := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(spoiled, []byte(strings.Replace(string(source), right, wrong, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	return testguest.Build(t, spoiled)
}

func TestVerifyCatchesAOneLineMistake(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds a guest")
	}
	stdout, _ := schedbench(t, exit.OK, "verify", "--workload", "churn", "--arm", "wasm", "--arm", "extender")
	contains(t, stdout, "ImageLocality: all ", "answers of wasm and extender equal those of native",
		"UnschedulableAndUnresolvable: node(s) were unschedulable", "distinct scores: 2\n")
	stdout, _ = schedbench(t, exit.Inconclusive, "verify", "--plugin", "NodeNumber", "--workload", "basic", "--extension-points", "PreScore")
	contains(t, stdout, "NodeNumber: NOT EXERCISED")

	mistaken := []string{"--plugin", "NodeNumber", "--arm", "native", "--guest", "wasm=" + mistakenGuest(t)}
	_, stderr := schedbench(t, exit.Failed, append([]string{"verify"}, mistaken...)...)
	contains(t, stderr, "arm wasm: disagrees with native on Score", "9 and node node-", "native: 10\n", "wasm:   0\n", "\npod:\n", "\nnode:\n")

	out := filepath.Join(t.TempDir(), "verified")
	stdout, _ = schedbench(t, exit.Failed, quickRun(out, mistaken...)...)
	contains(t, stdout, "verification failed")
	if bench, err := os.ReadFile(filepath.Join(out, "bench.txt")); err != nil || strings.Contains(string(bench), "Benchmark") {
		t.Errorf("arms that disagree were timed: %v\n%s", err, bench)
	}

	out = filepath.Join(t.TempDir(), "unverified")
	schedbench(t, exit.OK, quickRun(out, append(mistaken, "--no-verify", "--rounds", "1")...)...)
	report, err := os.ReadFile(filepath.Join(out, "report.html"))
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(report), "Verification skipped") {
		t.Error("the report does not say that verification was skipped")
	}
}

func TestInspect(t *testing.T) {
	guest, err := builtin.File(t.Context(), "NodeNumber", "wasm")
	if err != nil {
		t.Fatal(err)
	}
	stdout, _ := schedbench(t, exit.OK, "inspect", guest)
	contains(t, stdout, "sdk", "Go cmd/compile go1.", "PreScore, Score", "wasi_snapshot_preview1:", "SHA-256", "Start-up")
	stdout, _ = schedbench(t, exit.Usage, "inspect", "main.go")
	contains(t, stdout, "is not a WebAssembly module")
}

func TestAGuestThatWatchesIsToldWhatToAllow(t *testing.T) {
	guest, err := builtin.File(t.Context(), "VolumeZone", "wasm")
	if err != nil {
		t.Fatal(err)
	}
	const needed = "watch=persistentvolumeclaims,persistentvolumes,storageclasses.v1.storage.k8s.io"
	stdout, _ := schedbench(t, exit.OK, "inspect", guest)
	contains(t, stdout, "Watches", "it loads only with the argument "+needed)
	_, stderr := schedbench(t, exit.Usage, "verify", "--plugin", "VolumeZone", "--guest", "port="+guest)
	contains(t, stderr, "give --guest-arg "+needed)
}

func TestInspectTakesAURL(t *testing.T) {
	guest, err := builtin.File(t.Context(), "NodeNumber", "wasm")
	if err != nil {
		t.Fatal(err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/mine.wasm", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, guest) })
	routes.HandleFunc("/text", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "main.go") })
	routes.HandleFunc("/busy", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	server := httptest.NewServer(routes)
	defer server.Close()
	inspect := func(path string, want exit.Code) string {
		stdout, stderr := schedbench(t, want, "inspect", "http://me:SECRET@"+server.Listener.Addr().String()+path+"?token=SECRET")
		if strings.Contains(stdout+stderr, "SECRET") {
			t.Errorf("a credential is shown in:\n%s%s", stdout, stderr)
		}
		return stdout + stderr
	}
	contains(t, inspect("/mine.wasm", exit.OK), fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, guest)))), "guestSHA256", "PreScore, Score")
	contains(t, inspect("/text", exit.Usage), "is not a WebAssembly module", "/text?REDACTED cannot be loaded")
	contains(t, inspect("/busy", exit.Usage), "the server answered 503")
}

func TestListAndVersion(t *testing.T) {
	stdout, _ := schedbench(t, exit.OK, "list")
	contains(t, stdout, "quick", " min ", "ImageLocality", "preemption", "TaintToleration")
	stdout, _ = schedbench(t, exit.OK, "version")
	contains(t, stdout, "result format 3")
}

func TestCompletion(t *testing.T) {
	stdout, _ := schedbench(t, exit.OK, "completion", "bash")
	contains(t, stdout, "__start_schedbench")
	for flag, want := range map[string]string{"--suite": "quick\n", "--workload": "cordoned\n", "--plugin": "ImageLocality\n", "--tier": "cluster\n"} {
		stdout, _ := schedbench(t, exit.OK, cobra.ShellCompRequestCmd, "run", flag, "")
		contains(t, stdout, want)
	}
}
