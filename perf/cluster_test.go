package perf_test

import (
	"context"
	"encoding/json"
	"github.com/schedbench/schedbench/internal/point"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf"
)

// phaseLength is the time that a sample's throughput rests on.
func phaseLength(t *testing.T, s *results.Sample) time.Duration {
	t.Helper()
	return time.Duration(math.Round(float64(s.Pods) / valueOf(t, s, results.UnitThroughput) * float64(time.Second)))
}

// A plugin's own clock readings lie within the framework's, and its calls at
// Permit follow each other. That bounds every figure, however busy the machine is.
func TestClusterTierMatchesAPluginsOwnRecord(t *testing.T) {
	evidence, config := evidenceConfig(t)
	o := small(t, results.Cluster, "Delay")
	o.Pods = 100
	o.GuestConfig = config
	sample := sampleOf(t, mustRun(t, o), results.ArmNative)
	truth := readEvidence[delayRecord](t, evidence, "delays")

	// The four slow warm-up pods would be the p99, and would more than double the mean.
	for _, name := range []string{"PreEnqueue", "Permit", "Bind", "PostBind", point.Attempt.String()} {
		if count := pointOf(t, sample, name).Count; count != o.Pods {
			t.Errorf("%s has %d durations for %d measured pods", name, count, o.Pods)
		}
	}
	if sample.Scheduling.Count != o.Pods || len(truth.Took) != o.Pods {
		t.Fatalf("there are %d scheduling times and the plugin saw %d pods, for %d measured pods", sample.Scheduling.Count, len(truth.Took), o.Pods)
	}
	slices.Sort(truth.Took)
	permit := pointOf(t, sample, "Permit")
	for rank, unit := range map[int]string{50: results.UnitP50, 90: results.UnitP90, 99: results.UnitP99} {
		own := truth.Took[rank-1]
		atPermit := time.Duration(permit.Percentiles[rank])
		scheduling := time.Duration(valueOf(t, sample, unit))
		if atPermit < own || scheduling < atPermit {
			t.Errorf("p%d is %s in the plugin, %s at Permit and %s in the scheduling loop; each holds the one before", rank, own, atPermit, scheduling)
		}
	}
	length := phaseLength(t, sample)
	inPermit := time.Duration(permit.Mean * float64(o.Pods))
	if sinceWarmUp := truth.Bound[o.Pods-1].Sub(truth.WarmupEnd); length < inPermit || length > sinceWarmUp {
		t.Errorf("the phase took %s, which is not between the %s spent at Permit and the %s from the warm-up to the last bind", length, inPermit, sinceWarmUp)
	}
	if last := sample.BindTimes[o.Pods-1]; (length - last).Abs() > time.Microsecond {
		t.Errorf("the throughput rests on %s, and the last pod was bound after %s", length, last)
	}
	assertNothingLeft(t, evidence)
}

// What the arm Burdened adds to each pod.
const (
	burdenTime  = 10 * time.Millisecond
	burdenBytes = 2 << 20
)

// burdenedNative is an arm, with a known cost, of a plugin that does nothing.
func burdenedNative() perf.Native {
	native := scriptedNative("Burdened", func(s script) fwk.Plugin { return &burden{script: s, heavy: true} })
	native.Twin = "Unburdened"
	return native
}

type burden struct {
	script
	heavy   bool
	garbage atomic.Pointer[[burdenBytes]byte]
}

func (*burden) Unreserve(context.Context, fwk.CycleState, *v1.Pod, string) {}

func (b *burden) Reserve(context.Context, fwk.CycleState, *v1.Pod, string) *fwk.Status {
	if b.heavy {
		b.garbage.Store(new([burdenBytes]byte))
		time.Sleep(burdenTime)
	}
	return nil
}

func TestACostShowsInItsOwnArmOfASharedCluster(t *testing.T) {
	const burdened = "Burdened"
	o := small(t, results.Cluster, "Unburdened")
	o.Arms = []string{results.ArmNative, burdened, results.ArmControl}
	o.Pods = 60
	o.Rounds = 2
	o.NoProfiles = false
	folder := mustRun(t, o)
	if c := folder.Run.Plan.Comparisons[0]; c.Pairing != results.ProfilePerArm || len(folder.Run.Finished) != o.Rounds*len(o.Arms) {
		t.Fatalf("%+v has the samples %+v", c, folder.Run.Finished)
	}
	reference := valueOf(t, sampleOf(t, folder, results.ArmNative), results.UnitBytesPerPod)
	for _, ref := range folder.Run.Finished {
		sample, err := folder.Sample(ref)
		if err != nil {
			t.Fatal(err)
		}
		for _, l := range []results.Latency{*sample.Scheduling, pointOf(t, sample, "PreEnqueue"), pointOf(t, sample, "Reserve"), pointOf(t, sample, "PostBind")} {
			if l.Count != o.Pods || sample.Pods != o.Pods {
				t.Errorf("%+v has %d pods and %d durations of %s, want %d", ref, sample.Pods, l.Count, l.Point, o.Pods)
			}
		}
		added := valueOf(t, sample, results.UnitBytesPerPod) - reference
		if ref.Arm == burdened {
			added -= burdenBytes
			if least, length := time.Duration(sample.Scheduling.Percentiles[0]), phaseLength(t, sample); least < burdenTime || length < time.Duration(o.Pods)*burdenTime {
				t.Errorf("%+v took %s, and %s for one pod, though each sleeps for %s", ref, length, least, burdenTime)
			}
		}
		if math.Abs(added) > burdenBytes/10 {
			t.Errorf("%+v has %g B/pod more than it should", ref, added)
		}
	}
	for _, arm := range []string{results.ArmNative, burdened} {
		profileOf(t, folder, arm, results.CPUProfile)
		allocs, pods := profileOf(t, folder, arm, results.AllocsProfile)
		var got, want int64
		for _, s := range allocs.Sample {
			if strings.HasSuffix(s.Location[0].Line[0].Function.Name, "(*burden).Reserve") {
				got += s.Value[1]
			}
		}
		if arm == burdened {
			want = int64(o.Pods) * burdenBytes
		}
		if pods != o.Pods || math.Abs(float64(got-want)) > burdenBytes/2 {
			t.Errorf("the profile of %s has %d pods and %d bytes from the plugin, want %d", arm, pods, got, want)
		}
	}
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
		if s := sample.Settings; s.OpportunisticBatching || s.Parallelism != 16 {
			t.Errorf("%s ran with %+v", arm, s)
		}
		if _, has := sample.Value(results.UnitGuestBytesPerPod); has != (arm == results.ArmWasm) || has != (sample.Guest != nil) {
			t.Errorf("%s has the guest usage %+v, and the values %v", arm, sample.Guest, sample.Values)
		}
		if called := slices.ContainsFunc(sample.Points, func(l results.Latency) bool { return l.Point == point.Extender.String() }); called != (arm == results.ArmExtender) {
			t.Errorf("the extender was called for the pods of %s: %t", arm, called)
		}
	}
	if guest := sampleOf(t, folder, results.ArmWasm).Guest; guest.GuestCallsPerPod < 1 || guest.LinearMemoryBytes == 0 || guest.CompileTime == 0 || guest.AllocatedBytesPerPod == nil {
		t.Errorf("guest usage: %+v", guest)
	}
	if requests := pointOf(t, sampleOf(t, folder, results.ArmExtender), point.Extender.String()).Count; requests != o.Pods {
		t.Errorf("%d extender requests for %d pods", requests, o.Pods)
	}
	files, err := filepath.Glob(filepath.Join(folder.Dir, "perf-dash", "*.json"))
	if err != nil || len(files) != 1 {
		t.Fatalf("scheduler_perf's own files: %v, %v", files, err)
	}
	if own := readEvidence[struct{ DataItems []json.RawMessage }](t, "", files[0]); len(own.DataItems) == 0 {
		t.Errorf("%s has no data items", files[0])
	}
}
