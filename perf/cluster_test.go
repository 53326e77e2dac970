package perf_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/schedbench/schedbench/perf/results"
)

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
