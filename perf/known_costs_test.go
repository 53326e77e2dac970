package perf_test

import (
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/perf"
)

// These tests give the scheduler tier a cost of a chosen size, and see where it turns up.
// A sleep or a spin is never short, so their lower bounds hold on any machine.

// onOneCore is [small] for the scheduler tier on one core.
func onOneCore(t *testing.T, plugin string) perf.Options {
	o := small(t, results.Scheduler, plugin)
	o.Cores = []results.Cores{1}
	return o
}

func TestFuelCountsAGuestsWorkAndRepeats(t *testing.T) {
	skipIfShort(t)
	guest := testguest.Costly(t)
	const pods, spin, fuelPerNanosecond = 40, time.Millisecond, 4
	for _, tier := range []results.Tier{results.Cycle, results.Scheduler} {
		o := small(t, tier, "Costly")
		o.Pods = pods
		o.NoVerify = true
		o.NoFootprint = true
		o.NoFuel = false
		o.Arms = nil
		for arm, config := range map[string]string{
			"idle":    "{}",
			"busy":    fmt.Sprintf(`{"PreFilterTime": %d}`, spin),
			"litters": `{"LiveBytes": 8000000, "GarbageBytes": 4096}`,
			"again":   `{"LiveBytes": 8000000, "GarbageBytes": 4096}`,
			"small":   `{"LiveBytes": 80000, "GarbageBytes": 4096}`,
		} {
			o.Arms = append(o.Arms, arm)
			o.Guests = append(o.Guests, perf.Guest{Arm: arm, File: guest})
			o.GuestArgs = append(o.GuestArgs, perf.GuestArg{Arm: arm, Key: "guestConfig", Value: config})
		}
		folder := mustRun(t, o)
		fuel := func(arm string) float64 { return valueOf(t, sampleOf(t, folder, arm), results.UnitGuestFuel) }
		// A metered guest's clock goes by its fuel, so a wait on it is a known amount of work.
		within5Percent(t, "the fuel of a wait", fuel("busy")-fuel("idle"), float64(spin)*fuelPerNanosecond)
		if math.Abs(fuel("again")/fuel("litters")-1) > 0.005 {
			t.Errorf("%s: one guest burnt %g and %g", tier, fuel("litters"), fuel("again"))
		}
		// Neither collects within so few pods, so only the charge for their garbage tells them apart.
		if fuel("litters") < 1.5*fuel("small") {
			t.Errorf("%s: with a large heap it burnt %g, and with a small one %g", tier, fuel("litters"), fuel("small"))
		}
	}
}

func TestAQueueSortHasPodsToCompare(t *testing.T) {
	skipIfShort(t)
	o := small(t, results.Scheduler, "PrioritySort")
	o.Workloads = []string{"priorities"}
	o.Pods = 64
	o.NoVerify = true
	o.NoFootprint = true
	o.NoFuel = false
	o.Arms = []string{results.ArmWasm}
	// A call of Less burns about 5,000, and a pod of a queue of 32 takes about 7. One of a queue of 4 takes under 2.
	const leastFuel = 15_000
	if fuel := valueOf(t, sampleOf(t, mustRun(t, o), results.ArmWasm), results.UnitGuestFuel); fuel < leastFuel {
		t.Errorf("a pod burnt %g, want at least %d", fuel, leastFuel)
	}
}

func TestAGuestsCostsAreBilledInFull(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds a guest")
	}
	t.Parallel()
	guest := perf.Guest{Arm: results.ArmWasm, File: testguest.Costly(t)}
	withGuest := func(t *testing.T, config string) perf.Options {
		t.Parallel()
		o := onOneCore(t, "Costly")
		o.Arms = []string{results.ArmWasm}
		o.Guests = []perf.Guest{guest}
		o.GuestConfig = config
		o.NoVerify = true
		return o
	}

	t.Run("its time is serial, before and among the nodes", func(t *testing.T) {
		const preFilter, filter = 3 * time.Millisecond, 200 * time.Microsecond
		o := withGuest(t, fmt.Sprintf(`{"PreFilterTime": %d, "FilterTime": %d}`, preFilter, filter))
		sample := sampleOf(t, mustRun(t, o), results.ArmWasm)
		truth := float64(preFilter + filter*time.Duration(o.Nodes[0]))
		serial := valueOf(t, sample, results.UnitSerialPerPod)
		whole := valueOf(t, sample, results.UnitTime)
		if serial < truth || serial > whole {
			t.Errorf("%g of %g ns a pod are serial, and the guest spins for %g", serial, whole, truth)
		}
	})

	// The guest's heap has room for as much garbage as is live.
	const live, garbage = 16 << 20, 128 << 10
	for name, sampleTime := range map[string]time.Duration{"that ends before a collection": time.Millisecond, "with several collections": 0} {
		t.Run("its garbage, in a round "+name, func(t *testing.T) {
			o := withGuest(t, fmt.Sprintf(`{"LiveBytes": %d, "GarbageBytes": %d}`, live, garbage))
			o.SampleTime = sampleTime
			if sampleTime == 0 {
				o.Pods = 400 // The round then has each of them.
			}
			sample := sampleOf(t, mustRun(t, o), results.ArmWasm)
			const truth = 1000.0 * garbage / live
			// A real collection keeps what is allocated while it runs, which puts off the next.
			if got := valueOf(t, sample, results.UnitGuestCollections); got < 0.6*truth || got > 1.15*truth {
				t.Errorf("%g collections for 1,000 pods, want %g", got, truth)
			}
			cycles := float64(sample.Pods) * garbage / live
			_, paused := sample.Value(results.UnitGuestPause)
			if cycles > 1.5 && !paused || cycles < 0.5 && paused {
				t.Errorf("after garbage for %g collections, whether a pause is reported: %t", cycles, paused)
			}
			owed := 0.85 * cycles * float64(sample.Guest.CollectionTime) / float64(sample.Pods)
			for _, unit := range []string{results.UnitComputedPerPod, results.UnitSerialPerPod, results.UnitTime} {
				if got := valueOf(t, sample, unit); !paused && (got < owed || owed == 0) {
					t.Errorf("%g %s, and the guest owes %g for its garbage", got, unit, owed)
				}
			}
		})
	}

	t.Run("it alone loses batching if it does not sign", func(t *testing.T) {
		o := withGuest(t, "")
		o.Plugins = []string{"NodeNumber"}
		o.Workloads = []string{"batching"}
		o.Arms = []string{results.ArmNative, results.ArmWasm}
		o.Pods = 400
		o.Nodes = []int{100}
		folder := mustRun(t, o)
		// A batched pod goes to its hinted node without a run of Score.
		for arm, batches := range map[string]bool{results.ArmNative: true, results.ArmWasm: false} {
			sample := sampleOf(t, folder, arm)
			scored := 0
			for _, point := range sample.Points {
				if point.Point == "Score" {
					scored = point.Count
				}
			}
			if sample.Settings.OpportunisticBatching != batches || (scored < sample.Pods) != batches {
				t.Errorf("%s scored %d of %d pods, with %+v", arm, scored, sample.Pods, sample.Settings)
			}
		}
		if got := folder.Run.Plan.Comparisons[0].Unbatched; !slices.Equal(got, []string{results.ArmWasm}) {
			t.Errorf("the result says that %q could not batch", got)
		}
	})
}

func TestANativePluginsTimeAmongTheNodesIsNotSerial(t *testing.T) {
	t.Parallel()
	sample := sampleOf(t, mustRun(t, onOneCore(t, "Doze")), results.ArmNative)
	serial := valueOf(t, sample, results.UnitSerialPerPod)
	whole := valueOf(t, sample, results.UnitTime)
	if serial <= 0 || whole-serial < float64(dozeTime) {
		t.Errorf("%g of %g ns a pod are serial, and each node's Filter takes %s", serial, whole, dozeTime)
	}
}

func TestAQueueSortsTimeIsSerial(t *testing.T) {
	t.Parallel()
	o := onOneCore(t, "Ponder")
	o.Pods = 64
	sample := sampleOf(t, mustRun(t, o), results.ArmNative)
	serial := valueOf(t, sample, results.UnitSerialPerPod)
	whole := valueOf(t, sample, results.UnitTime)
	// Taking a pod off a queue of three or more takes at least one comparison.
	if serial < float64(ponderTime) || serial > whole {
		t.Errorf("%g of %g ns a pod are serial, and a comparison takes %s", serial, whole, ponderTime)
	}
}

func TestATurnThatWasStoppedIsTakenAgain(t *testing.T) {
	t.Parallel()
	o := onOneCore(t, "Stop")
	o.Arms = []string{results.ArmNative, results.ArmNone}
	o.NoVerify = true
	folder := mustRun(t, o)
	stopped := sampleOf(t, folder, results.ArmNative)
	other := sampleOf(t, folder, results.ArmNone)
	if stopped.Turns.Retaken == 0 || stopped.Pods != other.Pods || stopped.Scheduling.Count != stopped.Pods {
		t.Errorf("the arms have %d and %d pods, in the turns %+v", stopped.Pods, other.Pods, stopped.Turns)
	}
	if slowest := slices.Max(pointOf(t, stopped, "Permit").Percentiles); slowest >= int64(stopTime) {
		t.Errorf("the stop was billed to the arm: Permit took up to %s", time.Duration(slowest))
	}
}

func TestAllArmsGetTheSameCore(t *testing.T) {
	t.Parallel()
	evidence, config := evidenceConfig(t)
	o := onOneCore(t, "Cores")
	o.Arms = []string{results.ArmNative, results.ArmControl}
	o.GuestConfig = config
	o.NoVerify = true
	folder := mustRun(t, o)
	if id := folder.Run.Plan.Comparisons[0].ID(); id != "Scheduler/plugin=Cores/workload=basic/nodes=20/cores=1" {
		t.Errorf("the comparison is %s", id)
	}
	turns := sampleOf(t, folder, results.ArmNative).Turns
	if turns.Unpinned != (runtime.GOOS != "linux") {
		t.Errorf("on %s, the turns were %+v", runtime.GOOS, turns)
	}
	confined := 0
	files, _ := filepath.Glob(filepath.Join(evidence, "cores-*"))
	for _, file := range files {
		seen := readEvidence[coresSeen](t, "", file)
		if seen.GOMAXPROCS == 1 && (turns.Unpinned || slices.Equal(seen.CPUs, turns.CPUs)) {
			confined++
		}
	}
	if confined < len(o.Arms) || !turns.Unpinned && len(turns.CPUs) != 1 {
		t.Errorf("%d of %d processes ran on the cores %v alone", confined, len(files), turns.CPUs)
	}
}

func TestMemoryIsTheKernelsFigure(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells")
	}
	t.Parallel()
	o := onOneCore(t, "Map")
	o.Arms = []string{results.ArmNative, results.ArmNone}
	o.NoVerify = true
	folder := mustRun(t, o)
	for _, unit := range []string{results.UnitResident, results.UnitPeakResident} {
		added := valueOf(t, sampleOf(t, folder, results.ArmNative), unit) - valueOf(t, sampleOf(t, folder, results.ArmNone), unit)
		if math.Abs(added-mappedBytes) > 0.1*mappedBytes {
			t.Errorf("the plugin added %g %s, and has mapped %d", added, unit, mappedBytes)
		}
	}
}
