package results

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeShard writes a finished run of one plugin, changed by edit.
func writeShard(t *testing.T, dir, shard, plugin string, edit func(*Run)) {
	t.Helper()
	c := Comparison{Tier: Cycle, Plugin: plugin, Workload: "basic", Nodes: 5, Arms: []string{ArmWasm}, Rounds: 1}
	run := Run{
		FormatVersion: FormatVersion,
		Plan:          Plan{Suite: "default", Shard: shard, Comparisons: []Comparison{c}},
		Machine:       Machine{CPU: "Chip " + plugin},
		Finished:      []SampleRef{{Comparison: c.ID(), Arm: ArmWasm, Round: 1}},
	}
	if edit != nil {
		edit(&run)
	}
	data, err := json.Marshal(run)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{RunFile: data, BenchFile: fmt.Appendf(nil, "Benchmark%s/arm=wasm-2 1 5 ns/op\n", c.ID())} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOpenMergesShards(t *testing.T) {
	dir := t.TempDir()
	writeShard(t, filepath.Join(dir, "a", "results", "2026"), "2/2", "B", nil)
	writeShard(t, filepath.Join(dir, "a", "results", "latest"), "2/2", "B", nil)
	writeShard(t, filepath.Join(dir, "b"), "1/2", "A", nil)
	if err := os.Symlink("b", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	r, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Folders) != 2 || len(r.Series) != 2 || len(r.Failures) > 0 {
		t.Fatalf("got %d folders, series %s, failures %q", len(r.Folders), describe(r), r.Failures)
	}
	if got := r.Series[1].Hosts[0].CPU; got != "Chip B" || r.CPU != "Chip A; Chip B" {
		t.Errorf("the second shard ran on %q and the whole on %q", got, r.CPU)
	}
}

func TestOpenChecksShards(t *testing.T) {
	for _, c := range []struct {
		shard, plugin string
		edit          func(*Run)
		err, failure  string
	}{
		{shard: "1/3", plugin: "B", err: "are both shard 1/3"},
		{shard: "2/3", plugin: "A", err: "overlap"},
		{shard: "2/2", plugin: "B", err: "the number of shards"},
		{shard: "", plugin: "B", err: "is no shard"},
		{shard: "2/3", plugin: "B", edit: func(r *Run) { r.Versions.Commit = "abc" }, err: "the commit"},
		{shard: "3/3", plugin: "B", failure: "lacks shard 2/3;"},
		{shard: "2/3", plugin: "B", edit: func(r *Run) { r.Plan.Comparisons[0].Rounds = 3 }, failure: "2 of 3 planned samples are missing"},
		{shard: "2/3", plugin: "B", edit: func(r *Run) { r.Failures = []Failure{{Cause: "it hung"}} }, failure: "failed: it hung"},
		{shard: "2/3", plugin: "B", edit: func(r *Run) { r.Finished = append(r.Finished, r.Finished...) }, failure: "lacks 1 of the samples"},
	} {
		dir := t.TempDir()
		writeShard(t, filepath.Join(dir, "a"), "1/3", "A", nil)
		writeShard(t, filepath.Join(dir, "b"), c.shard, c.plugin, c.edit)
		r, err := Open(dir)
		switch {
		case err != nil && (c.err == "" || !strings.Contains(err.Error(), c.err)):
			t.Errorf("got error %v, want %q", err, c.err)
		case err == nil && (c.err != "" || !strings.Contains(strings.Join(r.Failures, "\n"), c.failure)):
			t.Errorf("got failures %q, want %q", r.Failures, c.err+c.failure)
		}
	}
}
