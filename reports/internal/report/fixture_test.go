package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/report"
)

// fixture makes a result folder whose true costs are known.
type fixture struct {
	comparisons []results.Comparison
	// costs gives each arm's points, in the order of the framework.
	costs map[string][]cost
	// noise is the standard deviation of a sample, as a fraction.
	noise float64
	seed  uint64
	// extra, if set, gives more values for a sample.
	extra func(*results.Sample) []results.Value
	// edit changes the run before it is written.
	edit func(*results.Run)
}

// cost is the time of one run of a point, and the share of pods that run it.
type cost struct {
	point     string
	ns, share float64
}

const (
	fixturePods = 200

	scoreFunction = "k8s.io/kubernetes/pkg/scheduler/framework/runtime.(*frameworkImpl).RunScorePlugins"
	apiFunction   = "k8s.io/apiserver/pkg/endpoints.handle"
)

// newFixture has wasm take 1.5 times native's 10 µs, in another point.
// In the scheduler tier that is 1.25 ms a pod against 1 ms.
func newFixture(tiers ...results.Tier) *fixture {
	f := &fixture{noise: 0.01, costs: map[string][]cost{
		"native":   {{"PreScore", 1000, 1}, {"Score", 9000, 1}},
		"wasm":     {{"PreScore", 12000, 1}, {"Score", 3000, 1}},
		"control":  {{"PreScore", 1000, 1}, {"Score", 9000, 1}},
		"extender": {{"Prioritize", 900000, 1}},
		"none":     {{"Score", 2000, 1}},
	}}
	for _, tier := range tiers {
		f.comparisons = append(f.comparisons, results.Comparison{Tier: tier, Plugin: "NodeNumber", Workload: "basic",
			Nodes: 500, Pods: fixturePods, Arms: []string{"native", "wasm"}, Rounds: 10})
	}
	return f
}

func (f *fixture) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	random := rand.New(rand.NewPCG(f.seed, 1))
	started := time.Date(2026, 3, 1+int(f.seed), 12, 0, 0, 0, time.UTC)
	run := &results.Run{
		FormatVersion: results.FormatVersion, Command: []string{"bin/schedbench", "run", "--out", "x", "--guest-config", `{"a": 'b'}`},
		Started: started, Ended: started.Add(time.Minute), Plan: results.Plan{Suite: "default", Profiles: true, Comparisons: f.comparisons},
		Machine:  results.Machine{OS: "linux", Arch: "amd64", CPU: "Test CPU", Cores: 2, GOMAXPROCS: 2},
		Versions: results.Versions{Kubernetes: "v1.37.2", Commit: "0123456789abcdef"},
		Guests:   []results.Guest{{Plugin: "NodeNumber", Arm: "wasm", File: "mine.wasm", SHA256: strings.Repeat("ab", 32), Bytes: 1_900_000, Interface: "sdk"}},
	}
	var bench strings.Builder
	for i, c := range f.comparisons {
		for j, arm := range c.Arms {
			for round := 1; round <= c.Rounds; round++ {
				s := f.sample(c, arm, 1+f.noise*random.NormFloat64())
				if f.extra != nil {
					s.Values = append(s.Values, f.extra(s)...)
				}
				ref := results.SampleRef{Comparison: c.ID(), Arm: arm, Round: round, File: fmt.Sprintf("samples/%d-%d-%d.json", i, j, round)}
				run.Finished = append(run.Finished, ref)
				writeJSON(t, filepath.Join(dir, ref.File), s)
				writeLines(&bench, c, arm, s)
			}
			for _, kind := range []results.ProfileKind{results.CPUProfile, results.AllocsProfile, results.GuestProfile} {
				if kind != results.GuestProfile || arm == "wasm" {
					ref := results.Profile{Comparison: c.ID(), Arm: arm, Kind: kind, Pods: fixturePods, File: fmt.Sprintf("profiles/%d-%d-%s.pprof", i, j, kind)}
					run.Profiles = append(run.Profiles, ref)
					writeFile(t, filepath.Join(dir, ref.File), f.profile(t, c.Tier, ref))
				}
			}
		}
	}
	if f.edit != nil {
		f.edit(run)
	}
	writeFile(t, filepath.Join(dir, results.BenchFile), []byte(bench.String()))
	writeJSON(t, filepath.Join(dir, results.RunFile), run)
	return dir
}

func (f *fixture) sample(c results.Comparison, arm string, jitter float64) *results.Sample {
	s := &results.Sample{Pods: fixturePods}
	costs := f.costs[arm]
	total := 0.0
	if c.Tier == results.Cluster {
		costs = append(slices.Clone(costs), cost{"Bind", 5e6, 1}, cost{point.Attempt.String(), 6e6, 1})
	}
	for i, point := range costs {
		l := results.Latency{Point: point.point, Count: int(point.share * fixturePods), Mean: point.ns * jitter * float64(c.Nodes) / 500}
		for p := range 101 {
			l.Percentiles = append(l.Percentiles, int64(l.Mean*float64(50+p)/100))
		}
		s.Points = append(s.Points, l)
		if i < len(f.costs[arm]) {
			total += l.Mean * point.share
		}
	}
	s.Values = []results.Value{{Value: total, Unit: results.UnitTime}, {Value: 64, Unit: results.UnitBytes}, {Value: 2, Unit: results.UnitAllocs}}
	if c.Tier == results.Cluster {
		pace := 2e6 * jitter
		s.Values = []results.Value{{Value: 1e9 / pace, Unit: results.UnitThroughput}, {Value: 2 * pace, Unit: results.UnitCPUPerPod},
			{Value: total + 1e5, Unit: results.UnitAlgorithmPerPod}, {Value: 3e5, Unit: results.UnitBytesPerPod}}
		for pod := range fixturePods {
			s.BindTimes = append(s.BindTimes, time.Duration(pace*float64(pod+1)))
		}
		s.Settings = &results.Settings{Parallelism: 16}
	}
	if arm == "wasm" {
		s.Guest = &results.GuestUsage{Instances: 3, LinearMemoryBytes: 8_400_000, CompileTime: 460 * time.Millisecond, HostCallsPerPod: 4,
			AllocatedBytesPerPod: new(523e3), Uncalled: []string{"PostFilter"}}
	}
	if c.Tier == results.Scheduler {
		scheduleIn(s, 5e5*jitter+50*total, jitter)
	}
	return s
}

// scheduleIn gives a sample the scheduler tier's values, for the given time per
// pod. A guest adds 160 MB, and 400 MB at the peak.
func scheduleIn(s *results.Sample, ns, jitter float64) {
	s.Scheduling = &results.Latency{Count: s.Pods, Mean: ns}
	s.Settings = &results.Settings{Parallelism: 16}
	for p := range 101 {
		s.Scheduling.Percentiles = append(s.Scheduling.Percentiles, int64(ns*float64(51+p)/100))
	}
	values := map[string]float64{
		results.UnitTime: ns, results.UnitThroughput: 1e9 / ns, results.UnitCPUPerPod: 1.5 * ns,
		results.UnitP50: 1.01 * ns, results.UnitP90: 1.41 * ns, results.UnitP99: 1.5 * ns, results.UnitBytes: 200e3, results.UnitAllocs: 1500,
		results.UnitResident: 105e6 * jitter, results.UnitPeakResident: 112e6 * jitter, results.UnitStartup: 50e6 * jitter,
	}
	if s.Guest != nil {
		values[results.UnitBytes] = 600
		values[results.UnitGuestBytes] = 523e3
		values[results.UnitGuestGrowth] = 100 * (1 - jitter)
		values[results.UnitResident] += 160e6
		values[results.UnitPeakResident] += 400e6
	}
	s.Values = nil
	for _, unit := range slices.Sorted(maps.Keys(values)) {
		s.Values = append(s.Values, results.Value{Value: values[unit], Unit: unit})
	}
}

func writeLines(bench *strings.Builder, c results.Comparison, arm string, s *results.Sample) {
	fmt.Fprintf(bench, "Benchmark%s/arm=%s-2 %d", c.ID(), arm, s.Pods)
	for _, v := range s.Values {
		fmt.Fprintf(bench, " %f %s", v.Value, v.Unit)
	}
	for _, l := range s.Points {
		fmt.Fprintf(bench, "\nBenchmark%s/point=%s/arm=%s-2 %d %f ns/op %d p50-ns %d p90-ns %d p99-ns",
			c.ID(), l.Point, arm, l.Count, l.Mean, l.Percentiles[50], l.Percentiles[90], l.Percentiles[99])
	}
	bench.WriteString("\n")
}

// profile gives each point a function of its cost. In the cluster tier the
// API server adds 1 ms a pod, scheduler_perf 0.1 ms, and a guest's code 2 µs.
func (f *fixture) profile(t testing.TB, tier results.Tier, ref results.Profile) []byte {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}}}
	if ref.Kind == results.AllocsProfile {
		p.SampleType = []*profile.ValueType{{Type: "alloc_objects", Unit: "count"}, {Type: "alloc_space", Unit: "bytes"}}
	}
	add := func(perPod float64, leafFirst ...string) {
		sample := &profile.Sample{Value: []int64{fixturePods, int64(perPod * fixturePods)}}
		for _, name := range leafFirst {
			function := &profile.Function{ID: uint64(len(p.Function) + 1), Name: name}
			location := &profile.Location{ID: function.ID, Line: []profile.Line{{Function: function}}}
			p.Function = append(p.Function, function)
			p.Location = append(p.Location, location)
			sample.Location = append(sample.Location, location)
		}
		p.Sample = append(p.Sample, sample)
	}
	for _, point := range f.costs[ref.Arm] {
		add(point.ns, "example.com/plugin."+point.point, scoreFunction)
	}
	if tier == results.Cluster && ref.Kind != results.GuestProfile {
		add(1e6, apiFunction)
		add(1e5, "k8s.io/kubernetes/test/integration/scheduler_perf.CreatePod", "k8s.io/client-go/util/workqueue.ParallelizeUntil.func1")
		if ref.Arm == "wasm" && ref.Kind == results.CPUProfile {
			add(2000, "runtime._ExternalCode", "runtime._System")
		}
	}
	var data bytes.Buffer
	must(t, p.Write(&data))
	return data.Bytes()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, path string, data []byte) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, data, 0o666))
	return path
}

func writeJSON[T results.Run | results.Sample](t testing.TB, path string, value *T) {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	writeFile(t, path, data)
}

func open(t testing.TB, paths ...string) *report.Report {
	t.Helper()
	r, err := report.Open(paths...)
	must(t, err)
	return r
}

func render(t testing.TB, r *report.Report, format report.Format) string {
	t.Helper()
	var out strings.Builder
	must(t, r.Write(&out, format))
	return out.String()
}
