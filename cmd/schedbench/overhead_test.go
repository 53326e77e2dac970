package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/schedbench/schedbench/cmd/schedbench/internal/commandline"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/internal/testbench"
	"github.com/schedbench/schedbench/internal/testrepo"
)

// writeRounds writes a result folder in which each arm takes the given microseconds for a pod, and half of that at Filter.
func writeRounds(t *testing.T, arms map[string][]float64) string {
	t.Helper()
	c := results.Comparison{Tier: results.Cycle, Plugin: "P", Workload: "basic", Nodes: 500, Arms: slices.Sorted(maps.Keys(arms)), Rounds: 6}
	run := &results.Run{FormatVersion: results.FormatVersion, Method: results.CurrentMethod, Machine: results.Machine{GOMAXPROCS: 2}}
	run.Plan.Comparisons = []results.Comparison{c}
	s, err := store.Create(filepath.Join(t.TempDir(), "result"), run, request.Request{})
	if err != nil {
		t.Fatal(err)
	}
	for arm, rounds := range arms {
		for i, microseconds := range rounds {
			sample := &results.Sample{
				Pods:   100,
				Values: []results.Value{{Value: 1000 * microseconds, Unit: results.UnitTime}},
				Points: []results.Latency{{Point: "Filter", Count: 100, Mean: 500 * microseconds, Percentiles: make([]int64, results.NumPercentiles)}},
			}
			err = errors.Join(err, s.AddSample(c.Key(), arm, i+1, sample))
		}
	}
	if err := errors.Join(err, s.Finish(), s.Close()); err != nil {
		t.Fatal(err)
	}
	return s.Dir
}

// decodeOutput runs a command, whatever its exit code, and reads the JSON that it prints.
func decodeOutput[T any](t *testing.T, args ...string) (document T) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	commandline.Execute(t.Context(), args, &stdout, &stderr)
	if err := json.Unmarshal(stdout.Bytes(), &document); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, &stderr)
	}
	return document
}

// The mean of these rounds' ratios is 1.10, their median 1.20, and the ratio of their means 1.03.
func TestTheReportTheGateAndTheHistoryGiveOneOverhead(t *testing.T) {
	const want = 72.0 / 70
	dir := writeRounds(t, map[string][]float64{"native": {10, 10, 10, 10, 10, 20}, "wasm": {12, 12, 12, 12, 12, 12}})
	testrepo.Enter(t)
	testrepo.Commit(t, "Start")
	got := map[string][]float64{}

	type arm struct{ Overhead *struct{ Center float64 } }
	type metric struct {
		Unit string
		Arms []arm
	}
	report := decodeOutput[struct{ Comparisons []struct{ Metrics []metric } }](t, "report", dir, "--format", "json")
	for _, m := range report.Comparisons[0].Metrics {
		if m.Unit == results.UnitTime {
			got["report"] = append(got["report"], m.Arms[1].Overhead.Center)
		}
	}

	type row struct {
		Unit, Reference, Note string
		Head                  struct{ Mean float64 }
	}
	testrepo.Write(t, "budget.yaml", "formatVersion: 2\nrules: [{match: '.unit:ns/op', maxOverhead: 1.01}]")
	for _, r := range decodeOutput[struct{ Rows []row }](t, "gate", dir, dir, "--policy", "budget.yaml", "--format", "json").Rows {
		if r.Unit == results.UnitTime && r.Reference != "" {
			got["gate"] = append(got["gate"], r.Head.Mean)
			testbench.WantIn(t, r.Note, "1.03× is beyond the budget")
		}
	}

	if code := commandline.Execute(t.Context(), []string{"history", "add", dir, "--commit", "HEAD"}, io.Discard, io.Discard); code != exit.OK {
		t.Fatalf("history add gave exit %d", code)
	}
	type series struct {
		Unit  string
		Level float64
	}
	for _, s := range decodeOutput[struct{ Series []series }](t, "history", "--format", "json").Series {
		if s.Unit == results.UnitTime {
			got["history"] = append(got["history"], s.Level)
		}
	}

	for _, command := range []string{"report", "gate", "history"} {
		// One is the whole pod's, and one Filter's.
		if overheads := got[command]; len(overheads) != 2 || math.Abs(overheads[0]-want) > 1e-6 || math.Abs(overheads[1]-want) > 1e-6 {
			t.Errorf("%s gives the overheads %v, want %v twice", command, overheads, want)
		}
	}
}
