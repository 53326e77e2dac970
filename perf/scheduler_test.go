package perf_test

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/perf"
)

func TestEveryPodIsTimedAlikeUnderANameOfItsOwn(t *testing.T) {
	t.Parallel()
	for _, tier := range []results.Tier{results.Cycle, results.Scheduler} {
		o := small(t, tier, "Uneven")
		o.SampleTime = 10 * rareDelay
		sample := sampleOf(t, mustRun(t, o), results.ArmNative)
		permit := pointOf(t, sample, "Permit")
		if sample.Pods%o.Pods != 0 || permit.Count != sample.Pods {
			t.Errorf("%s: %d pods and %d calls of Permit, want whole passes over %d", tier, sample.Pods, permit.Count, o.Pods)
		}
		// A sleep is never short, so these bounds hold on any machine.
		const slowFrom, least = 100 - 100/rareEvery + 1, float64(rareDelay / rareEvery)
		if permit.Percentiles[slowFrom] < int64(rareDelay) || valueOf(t, sample, results.UnitTime) < least {
			t.Errorf("%s: the slow pods were dropped: %v, p%d %d", tier, sample.Values, slowFrom, permit.Percentiles[slowFrom])
		}
		if tier == results.Scheduler && (sample.Scheduling.Count != sample.Pods || valueOf(t, sample, results.UnitP99) < float64(rareDelay)) {
			t.Errorf("the scheduling times are %+v", sample.Scheduling)
		}
	}
}

func TestSchedulerTierBillsGarbageAndMemoryToTheirArm(t *testing.T) {
	t.Parallel()
	o := small(t, results.Scheduler, "Allocate+Hold")
	o.Arms = []string{results.ArmNative, results.ArmNone}
	o.Nodes = []int{90}
	o.Pods = 600
	o.SampleTime = 200 * time.Millisecond
	o.NoProfiles = false
	folder := mustRun(t, o)
	added := func(unit string) float64 {
		return valueOf(t, sampleOf(t, folder, results.ArmNative), unit) - valueOf(t, sampleOf(t, folder, results.ArmNone), unit)
	}
	// Calling two more plugins allocates a little in the framework too.
	if got, truth := added(results.UnitBytes), float64(o.Nodes[0]*allocationSize); math.Abs(got-truth) > 0.15*truth {
		t.Errorf("the plugin added %g B a pod, and allocates %g", got, truth)
	}
	// The collector lets a heap grow to twice what is live.
	for _, unit := range []string{results.UnitResident, results.UnitPeakResident} {
		if got := added(unit); runtime.GOOS == "linux" && (got < 0.8*heldBytes || got > 2.5*heldBytes) {
			t.Errorf("the plugin added %g %s, and holds %d", got, unit, heldBytes)
		}
	}
	for arm, want := range map[string]bool{results.ArmNative: true, results.ArmNone: false} {
		allocs, _ := profileOf(t, folder, arm, results.AllocsProfile)
		if got := strings.Contains(allocs.String(), "perf_test.allocate"); got != want {
			t.Errorf("whether the profile of %s has the plugin's allocations: %t", arm, got)
		}
	}
}

func TestALargerHeapBuysNoFewerCollectionsInTheSchedulerTier(t *testing.T) {
	t.Parallel()
	evidence, config := evidenceConfig(t)
	o := small(t, results.Scheduler, "Hold")
	o.Arms = []string{results.ArmNative, results.ArmNone}
	o.GuestConfig = config
	o.NoVerify = true
	mustRun(t, o)
	// The comparison of placements calls the plugin too, in a process whose collector is left alone.
	files, _ := filepath.Glob(filepath.Join(evidence, "room-*"))
	var rooms []uint64
	for _, file := range files {
		rooms = append(rooms, readEvidence[uint64](t, "", file))
	}
	if len(rooms) == 0 || slices.Min(rooms) > heldBytes/2 {
		t.Errorf("a plugin that holds %d bytes has room for %d of garbage", heldBytes, rooms)
	}
}

func TestSchedulerTierReachesEveryKindOfWork(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: eight schedulers")
	}
	t.Parallel()
	run := func(t *testing.T, workload, fault string) (*results.Folder, *results.Sample) {
		t.Parallel()
		guest := perf.Guest{Arm: results.ArmWasm, File: testguest.Faulty(t, fault)}
		o := small(t, results.Scheduler, "NodeUnschedulable")
		o.Workloads = []string{workload}
		o.Guests = []perf.Guest{guest}
		o.NoVerify = true
		o.Pods = 400
		o.SampleTime = 0
		o.GuestArgs = []perf.GuestArg{{Key: "maxMemoryMiB", Value: "100"}}
		folder := mustRun(t, o)
		return folder, sampleOf(t, folder, results.ArmWasm)
	}
	t.Run("preemption stays as frequent as the workload has it", func(t *testing.T) {
		folder, _ := run(t, "preemption", "")
		for _, arm := range []string{results.ArmNative, results.ArmWasm} {
			sample := sampleOf(t, folder, arm)
			if count := pointOf(t, sample, "PostFilter").Count; count < sample.Pods/5 || count > sample.Pods/2 {
				t.Errorf("%s: PostFilter ran %d times for %d pods, of which one in four preempts", arm, count, sample.Pods)
			}
		}
	})
	t.Run("hints, PostFilter and a leak", func(t *testing.T) {
		folder, sample := run(t, "unschedulable", "leak")
		// Under the default configuration no signature is read, so the guest is not asked for one.
		if uncalled := sample.Guest.Uncalled; !slices.Equal(uncalled, []string{"SignPod", "Unreserve"}) || pointOf(t, sample, "QueueingHint").Count == 0 {
			t.Errorf("the guest was not called at %v", uncalled)
		}
		// The guest keeps 2 KiB, a name and a map's entry.
		if growth := valueOf(t, sample, results.UnitGuestGrowth); growth < 2048 || growth > 2600 {
			t.Errorf("the guest grew by %g B a pod", growth)
		}
		config, err := os.ReadFile(filepath.Join(folder.Dir, "configs", "NodeUnschedulable_unschedulable_wasm.yaml"))
		if err != nil || !strings.Contains(string(config), "maxMemoryMiB: 100") || folder.Run.Guests[0].Args["maxMemoryMiB"] != "100" {
			t.Errorf("the arguments were not recorded: %+v, %v\n%s", folder.Run.Guests, err, config)
		}
	})
	t.Run("batching", func(t *testing.T) {
		_, sample := run(t, "batching", "")
		// A batched pod goes to its hinted node without a run of Score.
		if scored := pointOf(t, sample, "Score").Count; scored > sample.Pods/2 || slices.Contains(sample.Guest.Uncalled, "SignPod") {
			t.Errorf("%d of %d pods were scored, and the guest was not called at %v", scored, sample.Pods, sample.Guest.Uncalled)
		}
	})
	t.Run("nodes are updated between pods", func(t *testing.T) {
		_, sample := run(t, "churn", "changed-node")
		// The guest works a millisecond for each changed node. Over one changes for each pod, some before it has looked.
		if took := pointOf(t, sample, "PreFilter").Mean + pointOf(t, sample, "Filter").Mean; took < float64(time.Millisecond/2) {
			t.Errorf("filtering took %g ns", took)
		}
	})
}
