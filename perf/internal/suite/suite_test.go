package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

func mustLoad(t *testing.T, ref string) *Suite {
	t.Helper()
	s, err := Load(ref)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "suite.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func ownWorkload(t *testing.T) string {
	t.Helper()
	path, err := filepath.Abs("testdata/own/config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return path + ":Own/Small"
}

func TestFormat1(t *testing.T) {
	const file, sample = "testdata/format1.yaml", 200 * time.Millisecond
	both := []string{"native", "wasm"}
	wasm := []string{"wasm"}
	cycle := request.Request{Rounds: 10, SampleTime: sample}
	warmCycle := cycle
	cluster := request.Request{Rounds: 4, SampleTime: sample}
	warmCycle.WarmupPods = 50
	warmCluster := request.Request{Rounds: 2, Pods: 300, WarmupPods: 50, SampleTime: sample}
	want := &Suite{Name: "format1", Description: "Before a release.", TimeLimits: map[results.Tier]time.Duration{}, Entries: []Entry{
		{Plugin: "NodeNumber", Workload: "basic", Tier: results.Cycle, Nodes: 100, Options: warmCycle, Arms: both, Where: file + ":9"},
		{Plugin: "NodeNumber", Workload: "basic", Tier: results.Cycle, Nodes: 1000, Options: warmCycle, Arms: both, Where: file + ":9"},
		{Plugin: "NodeNumber", Workload: "basic", Tier: results.Cluster, Nodes: 100, Options: warmCluster, Arms: both, Where: file + ":9"},
		{Plugin: "NodeNumber", Workload: "basic", Tier: results.Cluster, Nodes: 1000, Options: warmCluster, Arms: both, Where: file + ":9"},
		{Plugin: "ImageLocality", Workload: "images", Tier: results.Cycle, Workers: 16, Scan: 100, Options: cycle, Arms: wasm, Where: file + ":15"},
		{Plugin: "NodeNumber+ImageLocality", Workload: "images", Tier: results.Cycle, Workers: 16, Scan: 100, Options: cycle, Arms: wasm, Where: file + ":15"},
		{Plugin: "Mine", Workload: "preemption", Tier: results.Cluster, Options: cluster, Arms: both, Where: file + ":20"},
		{Plugin: "Mine", Workload: ownWorkload(t), Tier: results.Cluster, Options: cluster, Arms: both, Where: file + ":22"},
	}}
	if diff := cmp.Diff(want, mustLoad(t, file)); diff != "" {
		t.Error(diff)
	}
}

func TestFormat2(t *testing.T) {
	const file = "testdata/format2.yaml"
	limit := request.GuestArg{Key: "callTimeout", Value: "1s"}
	severity := request.GuestArg{Arm: "wasm", Key: "logSeverity", Value: "2"}
	one := []request.GuestArg{limit}
	both := []request.GuestArg{limit, severity}
	want := &Suite{Name: "format2", TimeLimits: map[results.Tier]time.Duration{results.Scheduler: 2 * time.Minute}, Entries: []Entry{
		{Plugin: "NodeNumber", Tier: results.Cycle, Options: request.Request{Precision: 0.01, GuestArgs: one}, Where: file + ":8"},
		{Plugin: "NodeNumber", Tier: results.Scheduler, Options: request.Request{Precision: 0.01, GuestArgs: one}, Where: file + ":8"},
		{Plugin: "NodeNumber", Tier: results.Cluster, Options: request.Request{Precision: 0.05, GuestArgs: one}, Where: file + ":8"},
		{Plugin: "Mine", Workload: "preemption", Tier: results.Scheduler, Options: request.Request{Rounds: 8, GuestArgs: both}, Where: file + ":10"},
		{Plugin: "Mine", Workload: "preemption", Tier: results.Cluster, Options: request.Request{Precision: 0.01, GuestArgs: both}, Where: file + ":10"},
	}}
	if diff := cmp.Diff(want, mustLoad(t, file)); diff != "" {
		t.Error(diff)
	}
}

func TestBareListFromWindows(t *testing.T) {
	path := write(t, "\uFEFF# Mine\r\n- &a {plugin: Mine, tier: cycle}\r\n- {<<: *a, nodes: 7}\r\n")
	want := []Entry{
		{Plugin: "Mine", Tier: results.Cycle, Where: path + ":2"},
		{Plugin: "Mine", Tier: results.Cycle, Nodes: 7, Where: path + ":3"},
	}
	if diff := cmp.Diff(want, mustLoad(t, path).Entries); diff != "" {
		t.Error(diff)
	}
}

func TestBuiltIns(t *testing.T) {
	for _, name := range Names() {
		s := mustLoad(t, name)
		if s.Name != name || s.Description == "" {
			t.Errorf("%s: name %q, description %q", name, s.Name, s.Description)
		}
		for plugin, own := range map[string]string{"NodeNumber": "basic", "NodeUnschedulable": "cordoned", "ImageLocality": "images"} {
			for _, info := range results.Tiers() {
				tier := info.Tier
				if tier == results.Cluster && (name == "full" || plugin != "NodeNumber") {
					continue // One cluster shows that the tier works, and full has one for all plugins at once.
				}
				if !slices.ContainsFunc(s.Entries, func(e Entry) bool { return e.Plugin == plugin && e.Workload == own && e.Tier == tier }) {
					t.Errorf("%s lacks %s on %s in the %s tier", name, plugin, own, tier)
				}
			}
		}
	}
	full := mustLoad(t, "full")
	const together = "NodeNumber+NodeUnschedulable+ImageLocality+NodeResourcesFit+NodeAffinity+TaintToleration+PodTopologySpread"
	for _, name := range append(builtin.Names(), together) {
		if !slices.ContainsFunc(full.Entries, func(e Entry) bool { return e.Plugin == name && e.Tier == results.Scheduler }) {
			t.Errorf("full lacks %s in the scheduler tier", name)
		}
	}
	for _, name := range workload.Names() {
		if !slices.ContainsFunc(full.Entries, func(e Entry) bool { return e.Workload == name }) {
			t.Errorf("full lacks the workload %s", name)
		}
	}
}

func TestFullHasTheCostliestCases(t *testing.T) {
	full := mustLoad(t, "full")
	for _, want := range []struct{ plugin, workload, arm string }{
		{"NodeResourcesFit", "tight", "plain"}, {"NodeResourcesFit", "preemption", "wasm"}, {"PodTopologySpread", "preemption", "wasm"},
	} {
		if !slices.ContainsFunc(full.Entries, func(e Entry) bool {
			return e.Tier == results.Scheduler && e.Plugin == want.plugin && e.Workload == want.workload && slices.Contains(e.Arms, want.arm)
		}) {
			t.Errorf("full lacks %+v", want)
		}
	}
}

func TestCoresApplyToTheSchedulerTierAlone(t *testing.T) {
	path := write(t, "formatVersion: 2\ndefaults: {cores: [1, all]}\ncomparisons:\n- {plugin: A, tier: [cycle, scheduler]}\n- {plugin: B, tier: scheduler, cores: 2}\n")
	want := []Entry{
		{Plugin: "A", Tier: results.Cycle, Where: path + ":4"},
		{Plugin: "A", Tier: results.Scheduler, Cores: 1, Where: path + ":4"},
		{Plugin: "A", Tier: results.Scheduler, Cores: results.AllCores, Where: path + ":4"},
		{Plugin: "B", Tier: results.Scheduler, Cores: 2, Where: path + ":5"},
	}
	if diff := cmp.Diff(want, mustLoad(t, path).Entries); diff != "" {
		t.Error(diff)
	}
}

func TestFaults(t *testing.T) {
	const head = "- plugin: A\n  "
	for text, want := range map[string]string{
		"":                                  ": the suite has no comparisons",
		"comparisons: [{plugin: A}]":        ":1: the suite has no formatVersion",
		"future: true\nformatVersion: 3":    ":2: this schedbench reads suites of formatVersion 1 to 2, not 3",
		"formatVersion: 1\ncomparison: []":  `:2: unknown key "comparison"; did you mean "comparisons"?`,
		"- workload: basic":                 ":1: the comparison has no plugin",
		"- NodeNumber":                      ":1: an item must be a mapping",
		head + "node: 5":                    `:2: unknown key "node"; did you mean "nodes"?`,
		head + "nodes: [5, -1]":             ":2: nodes is -1; give 1 to 100000",
		head + "nodes: 5000000":             ":2: nodes is 5000000; give 1 to 100000",
		head + "nodes: [5,000]":             ":2: an item of nodes must be a whole number without a leading zero",
		head + "rounds: 0":                  ":2: rounds is 0; give more",
		head + "rounds: {cycles: 3}":        `:2: unknown tier "cycles"; did you mean "cycle"?`,
		head + "sampleTime: 5":              ":2: sampleTime must be a duration with its unit",
		head + "sampleTime: 1h":             ":2: sampleTime is 1h0m0s; give 1ms to 10s",
		head + "precision: 2":               `:2: precision is "2": it must be a percentage`,
		head + "guestArgs: [callTimeout]":   `:2: guestArgs is "callTimeout": it must be KEY=VALUE`,
		head + "rounds: 2\n  precision: 1%": ":1: the cycle tier has both rounds and a precision",
		head + "tier: cluser":               `:2: unknown tier "cluser"; did you mean "cluster"?`,
		head + "cores: [1, 0]":              `:2: cores is "0": it must be a number from 1, or all`,
		head + "cores: [all, all]":          ":2: cores has all twice",
		head + "arms: [wasm, wasm]":         ":2: the arm wasm is listed twice",
		head + "workload: imags":            `:2: unknown workload "imags"; did you mean "images"?`,
		head + "workload: gone.yaml":        ":2: DIR/gone.yaml: no such file",

		head + "nodes: 5\n  scan: 6":                       ":1: scan is 6, but there are only 5 nodes",
		head + "tier: cluster\n  workers: 4":               ":1: workers and scan are for the cycle tier only",
		head + "tier: cycle\n  workload: preemption":       ":1: the cycle tier cannot represent preemption: createPods at",
		head + "nodes: 9\n  workload: " + ownWorkload(t):   ":1: " + strings.TrimSuffix(ownWorkload(t), "Own/Small") + "7: cannot give Own/Small 9 nodes",
		head + "rounds: 3\n- {plugin: A, tier: cluster}":   ":3: line 1 already has A in the cluster tier",
		head + "workload: basic\n  nodes: [500, 100, 500]": ":1: line 1 already has A in the cycle tier",
	} {
		path := write(t, text)
		_, err := Load(path)
		if got := strings.ReplaceAll(fmt.Sprint(err), filepath.Dir(path), "DIR"); !strings.HasPrefix(got, "DIR/suite.yaml"+want) {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
	if _, err := Load("quik"); err == nil || !strings.Contains(err.Error(), `unknown suite "quik"; did you mean "quick"?`) {
		t.Errorf("got the error %v", err)
	}
}
