package store

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
)

func plannedRun() *results.Run {
	return &results.Run{FormatVersion: results.FormatVersion, Machine: results.Machine{GOMAXPROCS: 1}, Plan: results.Plan{Comparisons: []results.Comparison{{
		Tier: results.Scheduler, Plugin: "P", Workload: "w", WorkloadSHA256: "1", Nodes: 5, Arms: []string{"native", "go-126"}, Rounds: 6, Precision: 0.02,
	}}}}
}

func mustSucceed(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestOnlySavedSamplesCountAndTheyPairByRound(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "result")
	s, err := Create(dir, plannedRun(), request.Request{Pods: 7})
	mustSucceed(t, err)
	key := s.Run.Plan.Comparisons[0].Key()
	add := func(arm string, round int, value float64) error {
		return s.AddSample(key, arm, round, &results.Sample{Pods: 1, Values: []results.Value{{Value: value, Unit: results.UnitThroughput}}})
	}
	mustSucceed(t, add("go-126", 2, 4), add("go-126", 1, 3), add("native", 1, 1), add("native", 2, 2), s.Save(), add("native", 3, 9), s.Close())

	result, err := results.Open(dir)
	mustSucceed(t, err)
	group := result.Groups()[0]
	if native, other := group.Arms[0], group.Arm("go-126"); !slices.Equal(native.Values, []float64{1, 2}) || !slices.Equal(other.Values, []float64{3, 4}) || !other.HigherIsBetter {
		t.Errorf("got %+v and %+v", native, other)
	}
	if stored, err := Request(dir); err != nil || stored.Pods != 7 {
		t.Errorf("the request is %+v: %v", stored, err)
	}
	s, err = Resume(dir, plannedRun())
	mustSucceed(t, err)
	if samples := s.Samples(key, "native"); len(samples) != 2 {
		t.Errorf("the resumed run has %d samples", len(samples))
	}
	mustSucceed(t, s.Close())
}

func TestResumeAllowsOnlyWhatARunMayChange(t *testing.T) {
	dir := t.TempDir()
	was := plannedRun()
	was.Plan.Profiles = true
	was.Verification.Skipped = true
	was.Plan.Comparisons[0].Rounds = 9
	was.Plan.Comparisons[0].Took = 1
	s, err := Create(dir, was, request.Request{})
	mustSucceed(t, err, s.Close())

	s, err = Resume(dir, plannedRun())
	mustSucceed(t, err, s.Close())
	if run := s.Run; run.Plan.Profiles || !run.Verification.Skipped || run.Plan.Comparisons[0].Rounds != 9 {
		t.Errorf("resumed as %+v", run)
	}
	finer := plannedRun()
	finer.Plan.Comparisons[0].Precision = 0.01
	if _, err := Resume(dir, finer); err == nil || !strings.Contains(err.Error(), "the plan") {
		t.Errorf("with another precision: got %v", err)
	}
}
