package store

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
)

// twoRounds writes a run of the arms old and new, whose times are first, first+1 and so on.
func twoRounds(t *testing.T, workload string, first float64, edit func(*results.Run)) string {
	t.Helper()
	run := &results.Run{
		FormatVersion: results.FormatVersion, Machine: results.Machine{GOMAXPROCS: 2},
		Guests: []results.Guest{{Plugin: "P", Arm: "old", SHA256: "1"}, {Plugin: "P", Arm: "new", File: "new.wasm", SHA256: "2"}},
		Work:   []results.Work{{Plugin: "P", Workload: workload}},
		Plan: results.Plan{Comparisons: []results.Comparison{
			{Tier: results.Cycle, Plugin: "P", Workload: workload, WorkloadRef: workload, Nodes: 5, Arms: []string{"old", "new"}, Rounds: 2},
		}},
	}
	if edit != nil {
		edit(run)
	}
	s, err := Create(t.TempDir(), run, request.Request{})
	if err != nil {
		t.Fatal(err)
	}
	c := run.Plan.Comparisons[0]
	for i := range 4 {
		sample := &results.Sample{Pods: 1, Values: []results.Value{{Value: first + float64(i), Unit: results.UnitTime}}}
		err = errors.Join(err, s.AddSample(c.Key(), c.Arms[i%2], 1+i/2, sample))
	}
	for _, arm := range c.Arms {
		err = errors.Join(err, s.AddProfile(c.Key(), arm, results.CPUProfile, 1, []byte(arm)))
	}
	if err := errors.Join(err, s.Finish(), s.Close()); err != nil {
		t.Fatal(err)
	}
	return s.Dir
}

func TestMerge(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "merged")
	runs := []string{twoRounds(t, "a", 10, nil), twoRounds(t, "b", 20, nil), twoRounds(t, "a", 30, nil)}
	if err := Merge(dir, runs, map[string]string{"new": "wasm", "old": ""}, func(r *results.Run) { r.Command = []string{"merged"} }); err != nil {
		t.Fatal(err)
	}
	r, err := results.Open(dir)
	if err != nil || len(r.Failures)+len(r.Warnings) > 0 || len(r.Series) != 2 {
		t.Fatalf("got %+v, error %v; want a whole result of two series", r, err)
	}
	if s := r.Series[0]; s.Name != "Cycle/plugin=P/workload=a/nodes=5/arm=wasm" || !slices.Equal(s.Values, []float64{11, 13, 31, 33}) {
		t.Errorf("got %s with %v", s.Name, s.Values)
	}
	f := r.Folders[0]
	if run := f.Run; run.Command[0] != "merged" || len(run.Guests) != 1 || run.Guests[0].Arm != "wasm" || len(run.Work) != 2 || len(run.Profiles) != 2 {
		t.Fatalf("got %+v", run)
	}
	if profile, err := os.ReadFile(filepath.Join(dir, f.Run.Profiles[0].File)); err != nil || string(profile) != "new" {
		t.Errorf("got the profile %q, error %v", profile, err)
	}
}

func TestMergeRefusesRunsThatDiffer(t *testing.T) {
	for want, edit := range map[string]func(*results.Run){
		"binary was replaced":    func(r *results.Run) { r.Versions.BinarySHA256 = "other" },
		"guest new.wasm changed": func(r *results.Run) { r.Guests[1].SHA256 = "other" },
		"workload a changed":     func(r *results.Run) { r.Plan.Comparisons[0].WorkloadSHA256 = "other" },
	} {
		dir := t.TempDir()
		err := Merge(dir, []string{twoRounds(t, "a", 1, nil), twoRounds(t, "a", 1, edit)}, nil, func(*results.Run) {})
		if _, openErr := results.Open(dir); err == nil || !strings.Contains(err.Error(), want) || openErr == nil {
			t.Errorf("got error %v, want %q and no result", err, want)
		}
	}
}
