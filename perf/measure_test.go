package perf_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/perf/results"
)

// small returns the options of a one-round run of a plugin's native arm.
func small(t *testing.T, tier results.Tier, plugins ...string) perf.Options {
	if testing.Short() && tier == results.Cluster {
		t.Skip("slow: starts an API server")
	}
	return perf.Options{
		Tiers: []results.Tier{tier}, Plugins: plugins, Arms: []string{results.ArmNative}, Nodes: []int{20},
		Rounds: 1, Pods: 40, WarmupPods: 4, SampleTime: 20 * time.Millisecond, NoProfiles: true, Out: filepath.Join(t.TempDir(), "result"),
	}
}

func mustRun(t *testing.T, o perf.Options) *results.Folder {
	t.Helper()
	dir, err := perf.Run(t.Context(), o)
	if dir == "" {
		t.Fatal(err)
	}
	folder := openFolder(t, dir)
	if err != nil {
		t.Fatalf("%v\n%+v", err, folder.Run.Failures)
	}
	return folder
}

func openFolder(t *testing.T, dir string) *results.Folder {
	t.Helper()
	folder, err := results.OpenFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func sampleOf(t *testing.T, folder *results.Folder, arm string) *results.Sample {
	t.Helper()
	i := slices.IndexFunc(folder.Run.Finished, func(ref results.SampleRef) bool { return ref.Arm == arm })
	if i < 0 {
		t.Fatalf("no sample of %s in %+v", arm, folder.Run.Finished)
	}
	sample, err := folder.Sample(folder.Run.Finished[i])
	if err != nil {
		t.Fatal(err)
	}
	return sample
}

func valueOf(t *testing.T, s *results.Sample, unit string) float64 {
	t.Helper()
	i := slices.IndexFunc(s.Values, func(v results.Value) bool { return v.Unit == unit })
	if i < 0 {
		t.Fatalf("no %s in %v", unit, s.Values)
	}
	return s.Values[i].Value
}

func pointOf(t *testing.T, s *results.Sample, point string) results.Latency {
	t.Helper()
	i := slices.IndexFunc(s.Points, func(l results.Latency) bool { return l.Point == point })
	if i < 0 {
		t.Fatalf("the sample has no point %s", point)
	}
	return s.Points[i]
}

func profileOf(t *testing.T, folder *results.Folder, arm string, kind results.ProfileKind) (*profile.Profile, int) {
	t.Helper()
	i := slices.IndexFunc(folder.Run.Profiles, func(p results.Profile) bool { return p.Arm == arm && p.Kind == kind })
	if i < 0 {
		t.Fatalf("no %s profile of %s in %+v", kind, arm, folder.Run.Profiles)
	}
	data, err := os.ReadFile(filepath.Join(folder.Dir, folder.Run.Profiles[i].File))
	if err != nil {
		t.Fatal(err)
	}
	p, err := profile.ParseData(data)
	if err != nil {
		t.Fatal(err)
	}
	return p, folder.Run.Profiles[i].Pods
}

func within5Percent(t *testing.T, what string, got, truth float64) {
	t.Helper()
	if math.Abs(got-truth) > 0.05*truth {
		t.Errorf("%s is %g, and the truth is %g", what, got, truth)
	}
}

func TestClusterTierMatchesAPluginsOwnRecord(t *testing.T) {
	evidence, config := evidenceConfig(t)
	o := small(t, results.Cluster, "Delay")
	o.Pods, o.GuestConfig = 100, config
	sample := sampleOf(t, mustRun(t, o), results.ArmNative)
	truth := readEvidence[delayRecord](t, evidence, "delays")

	// The four slow warm-up pods would be the p99, and would more than double the mean.
	permit := pointOf(t, sample, "Permit")
	if permit.Count != o.Pods || len(truth.Took) != o.Pods {
		t.Fatalf("Permit has %d durations and the plugin saw %d, for %d measured pods", permit.Count, len(truth.Took), o.Pods)
	}
	slices.Sort(truth.Took)
	var sum time.Duration
	for _, took := range truth.Took {
		sum += took
	}
	within5Percent(t, "the mean", permit.Mean, float64(sum)/float64(o.Pods))
	for rank, injected := range map[int]time.Duration{50: shortDelay, 90: middleDelay, 99: longDelay} {
		got := time.Duration(permit.Percentiles[rank])
		within5Percent(t, "a percentile", float64(got), float64(truth.Took[rank-1]))
		if got < injected {
			t.Errorf("p%d is %s, less than the injected %s", rank, got, injected)
		}
	}
	for _, point := range []string{"Bind", "PostBind", results.PointAttempt} {
		if count := pointOf(t, sample, point).Count; count != o.Pods {
			t.Errorf("%s has %d durations for %d measured pods", point, count, o.Pods)
		}
	}
	if attempt := pointOf(t, sample, results.PointAttempt); attempt.Mean < permit.Mean {
		t.Errorf("an attempt takes %g ns, less than its Permit's %g", attempt.Mean, permit.Mean)
	}

	lastBind := truth.Bound[len(truth.Bound)-1]
	length := time.Duration(float64(o.Pods) / valueOf(t, sample, results.UnitThroughput) * float64(time.Second))
	within5Percent(t, "the time that the throughput rests on", float64(length), float64(sample.BindTimes[o.Pods-1]))
	within5Percent(t, "the time from first to last bind", float64(sample.BindTimes[o.Pods-1]-sample.BindTimes[0]), float64(lastBind.Sub(truth.Bound[0])))
	if start := lastBind.Add(-length); start.Before(truth.WarmupEnd) || start.After(truth.FirstStart.Add(length/20)) {
		t.Errorf("the phase starts at %s, not between the warm-up's end at %s and the first pod at %s", start, truth.WarmupEnd, truth.FirstStart)
	}
	assertNothingLeft(t, evidence)
}

func TestCycleTierMatchesInjectedDelays(t *testing.T) {
	t.Parallel()
	sample := sampleOf(t, mustRun(t, small(t, results.Cycle, "Delay")), results.ArmNative)
	permit, postBind := pointOf(t, sample, "Permit"), pointOf(t, sample, "PostBind")
	if permit.Count != sample.Pods || permit.Percentiles[0] < int64(shortDelay) {
		t.Errorf("Permit ran %d times for %d pods, the shortest in %d ns; want once each, and at least %s", permit.Count, sample.Pods, permit.Percentiles[0], shortDelay)
	}
	if total := valueOf(t, sample, results.UnitTime); math.Abs(total-permit.Mean-postBind.Mean) > 1 {
		t.Errorf("a pod takes %g ns, but its points take %g and %g", total, permit.Mean, postBind.Mean)
	}
}

func TestCycleTierCountsOnlyThePluginsAllocations(t *testing.T) {
	t.Parallel()
	o := small(t, results.Cycle, "Allocate")
	o.NoProfiles = false
	folder, nodes := mustRun(t, o), o.Nodes[0]
	sample := sampleOf(t, folder, results.ArmNative)
	if got := valueOf(t, sample, results.UnitAllocs); got != float64(nodes) {
		t.Errorf("%g allocs/op, want one for each of %d nodes", got, nodes)
	}
	within5Percent(t, "B/op", valueOf(t, sample, results.UnitBytes), float64(nodes*allocationSize))

	allocs, pods := profileOf(t, folder, results.ArmNative, results.AllocsProfile)
	var objects int64
	for _, s := range allocs.Sample {
		objects += s.Value[0]
	}
	within5Percent(t, "the profile's objects for each pod", float64(objects)/float64(pods), float64(nodes))
}

func TestWasmAndExtenderInTheRealScheduler(t *testing.T) {
	o := small(t, results.Cluster, "NodeUnschedulable")
	o.Arms = []string{results.ArmNative, results.ArmWasm, results.ArmExtender}
	folder := mustRun(t, o)
	if v := folder.Run.Verification; v.Skipped || v.Answers == 0 {
		t.Errorf("verification: %+v", v)
	}
	for _, arm := range o.Arms {
		sample := sampleOf(t, folder, arm)
		if sample.Pods != o.Pods || len(sample.BindTimes) != o.Pods || pointOf(t, sample, "Filter").Count < o.Pods {
			t.Errorf("%s: %d pods, %d bind times, want %d", arm, sample.Pods, len(sample.BindTimes), o.Pods)
		}
		// The extender cannot batch, so nobody may.
		if s := sample.Settings; s.OpportunisticBatching || s.Parallelism != 16 || !slices.Contains(s.FeatureGates, "OpportunisticBatching=false") {
			t.Errorf("%s ran with %+v", arm, s)
		}
		if (sample.Guest != nil) != (arm == results.ArmWasm) {
			t.Errorf("%s has the guest usage %+v", arm, sample.Guest)
		}
	}
	if guest := sampleOf(t, folder, results.ArmWasm).Guest; guest.GuestCallsPerPod < 1 || guest.LinearMemoryBytes == 0 || guest.CompileTime == 0 || guest.AllocatedBytesPerPod == nil {
		t.Errorf("guest usage: %+v", guest)
	}
	if requests := pointOf(t, sampleOf(t, folder, results.ArmExtender), results.PointExtender).Count; requests < o.Pods {
		t.Errorf("%d extender requests for %d pods", requests, o.Pods)
	}
	files, err := filepath.Glob(filepath.Join(folder.Dir, "perf-dash", "*.json"))
	if err != nil || len(files) != len(o.Arms) {
		t.Fatalf("scheduler_perf's own files: %v, %v", files, err)
	}
	if own := readEvidence[struct{ DataItems []json.RawMessage }](t, "", files[0]); len(own.DataItems) == 0 {
		t.Errorf("%s has no data items", files[0])
	}
}

func TestGuestProfileNamesTheGuestsFunctions(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds and profiles a guest")
	}
	t.Parallel()
	o := small(t, results.Cycle, "ImageLocality")
	o.Arms, o.NoProfiles = []string{results.ArmWasm}, false
	guest, _ := profileOf(t, mustRun(t, o), results.ArmWasm, results.GuestProfile)
	if !slices.ContainsFunc(guest.Function, func(f *profile.Function) bool { return strings.HasPrefix(f.Name, "main.(*ImageLocality).Score") }) {
		t.Errorf("no Score among the %d functions of the guest profile", len(guest.Function))
	}
}
