package ci

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/ci/internal/policy"
	"github.com/schedbench/schedbench/internal/units"
	"github.com/schedbench/schedbench/perf/results"
)

// floor is the absolute size, in a row's unit, below which a change is set-up,
// background work or the machine, however large a fraction of the row that is.
type floor struct {
	// change is too small to be a regression, and noise too small to hide one.
	change, noise float64
}

var noiseFloors = map[string]float64{results.UnitAllocs: 1, results.UnitBytes: 16, results.UnitGuestBytes: 64, results.UnitGuestGrowth: 128}

// kind is how a row is judged, as far as the policy does not say.
type kind struct {
	policy.Defaults
	floor floor
	// byMeans is set if the row is tested by its mean, where the result allows, and not by ranks.
	byMeans bool
	// steady is set if the row's noise is usually well below its threshold.
	steady bool
}

// firstUnits are those that schedbench measured when the policy's format was set.
var firstUnits = []string{
	results.UnitTime, results.UnitBytes, results.UnitAllocs, results.UnitP50, results.UnitP90, results.UnitP99,
	results.UnitThroughput, results.UnitCPUPerPod, results.UnitAlgorithmPerPod, results.UnitBytesPerPod, results.UnitAllocsPerPod,
}

// kindOf classifies a row. added is set if the gate chose its workload, beyond what it was asked for.
func kindOf(name results.Name, unit string, added bool) kind {
	k := kind{floor: floor{units.LeastChange(unit), noiseFloors[unit]}}
	key, ours := name.Key()
	if !ours {
		return k
	}
	at := name.Get("point")
	unsummed := key.Tier == results.Cycle && slices.Contains(key.Tier.Info().Unsummed, at)
	k.byMeans, k.steady = at == "", at == "" && key.Tier == results.Cycle

	// A stored policy was written without these rows in mind, so a rule must name them to make them stricter.
	const other = "other"
	switch k.UnnamedName, k.UnnamedUnit = name, unit; {
	case !slices.Contains(firstUnits, unit):
		k.UnnamedUnit = other
	case key.Tier == results.Scheduler:
		k.UnnamedName = other + name[len(name.Base()):]
	case unsummed:
		k.UnnamedName = results.Name(strings.Replace(string(name), "/point="+at, "/point="+other, 1))
	case added:
		k.UnnamedName = results.Name(strings.Replace(string(name), "/workload="+key.Workload, "/workload="+other, 1))
	default:
		return kind{floor: k.floor, byMeans: k.byMeans, steady: k.steady}
	}

	k.Removable = at != "" || unit != results.UnitTime
	inGuest := unit == results.UnitGuestBytes || unit == results.UnitGuestGrowth
	switch scheduler := key.Tier == results.Scheduler; {
	case unsummed && unit == results.UnitTime:
		// A call may take a microsecond, and a single preemption of the process some milliseconds.
		k.byMeans, k.Threshold, k.Resolution, k.floor = true, 0.25, 1, floor{change: 1e3, noise: 100e3}
	case at != "":
		k.Inform = true
	case key.Tier == results.Cycle:
		k.Inform = !inGuest && !slices.Contains([]string{results.UnitTime, results.UnitBytes, results.UnitAllocs}, unit)
	case scheduler && unit == results.UnitTime:
		k.Threshold, k.Resolution = 0.05, 0.5
	case scheduler && unit == results.UnitP99:
		// It rests on a round's few slowest pods.
		k.Threshold, k.Resolution = 0.25, 3
	case scheduler && inGuest:
		// Retries, and instances that start when calls overlap, vary with the timing.
		k.Threshold, k.Resolution, k.floor = 0.25, 1, floor{change: 64, noise: 1024}
	default:
		k.Inform = true
	}
	return k
}

// comparisonID is the [results.Comparison.ID] that a benchmark of schedbench's belongs to.
func comparisonID(name results.Name) string { return string(name.Without("point", "arm")) }
