package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/testrepo"
)

func TestHistoryOfBenchmarkFiles(t *testing.T) {
	testrepo.Enter(t)
	_, stderr := schedbench(t, exit.Usage, "history")
	contains(t, stderr, "history add RESULT")
	commits := testrepo.Line(t, 8)
	for i, commit := range commits {
		testrepo.Write(t, "bench.txt", fmt.Sprintf("BenchmarkParse-2 1 %d ns/op\n", 100+20*(i/5)))
		schedbench(t, exit.OK, "history", "add", "bench.txt", "--commit", commit)
	}
	stdout, _ := schedbench(t, exit.OK, "history", "add", "bench.txt")
	contains(t, stdout, "already filed under "+commits[7][:10])
	schedbench(t, exit.OK, "history", "accept", "--commit", commits[5], "--reason", "It parses more")

	stdout, _ = schedbench(t, exit.OK, "history")
	contains(t, stdout, "+20.0% worse  Parse ns/op", "100 ns to 120 ns; step at "+commits[5][:10]+` "Change 5"`, "It parses more")
	stdout, _ = schedbench(t, exit.OK, "history", "--format", "json")
	var doc struct {
		Changes []struct {
			Benchmark, Unit, Commit string
			Change                  float64
		}
	}
	if err := json.Unmarshal([]byte(stdout), &doc); err != nil || len(doc.Changes) != 1 {
		t.Fatalf("got %s, error %v", stdout, err)
	}
	if c := doc.Changes[0]; c.Benchmark != "Parse" || c.Unit != "ns/op" || c.Commit != commits[5] || math.Abs(c.Change-0.2) > 1e-9 {
		t.Errorf("got %+v", c)
	}
	schedbench(t, exit.OK, "history", "--out", "history.md")
	contains(t, read(t, "history.md"), "- **+20.0% worse** Parse ns/op")

	for want, args := range map[string][]string{
		"--commit is empty":    {"add", "bench.txt", "--commit", ""},
		`no commit "nowhere"`:  {"add", "bench.txt", "--commit", "nowhere"},
		"takes one result":     {"add"},
		"text, markdown, json": {"--format", "csv"},
		`unknown command "ad"`: {"ad"},
	} {
		_, stderr := schedbench(t, exit.Usage, append([]string{"history"}, args...)...)
		contains(t, stderr, want)
	}
}

func TestARunIsFiledUnderTheCommitThatItMeasured(t *testing.T) {
	clean := filepath.Join(t.TempDir(), "clean")
	dirty := filepath.Join(t.TempDir(), "dirty")
	testrepo.Enter(t)
	measured := testrepo.Commit(t, "Measured", "file", "1")
	measure := func(out string) {
		schedbench(t, exit.OK, quickRun(out, "--plugin", "NodeNumber", "--arm", "native", "--rounds", "1", "--no-report")...)
	}
	testrepo.Write(t, "untracked", "")
	measure(clean)
	testrepo.Write(t, "file", "2")
	measure(dirty)
	testrepo.Commit(t, "Later")

	stdout, _ := schedbench(t, exit.OK, "history", "add", clean)
	contains(t, stdout, measured[:10]+` "Measured"`)
	_, stderr := schedbench(t, exit.Usage, "history", "add", dirty)
	contains(t, stderr, "uncommitted changes")
}

func TestASubfolderUsesTheRepositorysStore(t *testing.T) {
	testrepo.Enter(t)
	testrepo.Commit(t, "Start", "a/b/bench.txt", "BenchmarkParse-2 1 100 ns/op\n")
	t.Chdir("a/b")
	_, stderr := schedbench(t, exit.OK, "history", "add", "bench.txt")
	contains(t, stderr, "started a new history in ../../.schedbench/history")
	t.Chdir("..")
	stdout, _ := schedbench(t, exit.OK, "history", "add", "b/bench.txt")
	contains(t, stdout, "already filed")

	// A store that a subfolder has is kept.
	schedbench(t, exit.OK, "history", "add", "b/bench.txt", "--store", ".schedbench/history")
	t.Chdir("b")
	stdout, _ = schedbench(t, exit.OK, "history", "add", "bench.txt")
	contains(t, stdout, ": ../.schedbench/history/runs")
}
