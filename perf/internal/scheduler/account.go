package scheduler

import (
	"time"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/observe"
)

// account adds up one arm's turns that count, and the collections between them.
type account struct {
	pods         int
	took, serial time.Duration
	used         observe.Process
	durations    observe.Durations
	longestCall  time.Duration
	// collectionsDue is how many collections between turns the arm's garbage has yet to be charged.
	collectionsDue float64
}

func (a *account) addTurn(pods int, got *reply) {
	a.pods += pods
	a.took += got.Took
	a.serial += got.Serial
	a.used.Add(observe.Process{}, got.Used)
	a.longestCall = max(a.longestCall, got.LongestCall)
	a.collectionsDue += got.CollectionsDue
	for _, o := range got.Observations {
		a.durations.Add(o)
	}
}

// timeToCollect reports whether the collections that are due should be run now. One waits for
// those of the other arms, up to half a cycle, so that all meet the machine at the same speed.
func timeToCollect(accounts []account) bool {
	allDue := true
	for _, a := range accounts {
		if a.collectionsDue >= 1.5 {
			return true
		}
		allDue = allDue && a.collectionsDue >= 1
	}
	return allDue
}

func (a *account) addCollection(took time.Duration) {
	a.took += took
	a.used.CPU += took
	a.collectionsDue--
}

func (a *account) sample(t *totals) results.Sample {
	perPod := func(total time.Duration) float64 { return float64(total) / float64(a.pods) }
	// The garbage that is left is charged its share of a collection. A guest collects under its lock, which is serial.
	hostOwes := max(a.collectionsDue, 0) * perPod(t.Collection)
	guestOwes := t.Guests.OwedPerPod
	computed := hostOwes + guestOwes
	took := perPod(a.took) + computed

	sample := results.Sample{Pods: a.pods, Points: a.durations.Points(), Settings: t.Settings, Values: []results.Value{
		{Value: took, Unit: results.UnitTime},
		{Value: perPod(a.serial) + guestOwes, Unit: results.UnitSerialPerPod},
		{Value: float64(time.Second) / took, Unit: results.UnitThroughput},
		{Value: perPod(a.used.CPU) + computed, Unit: results.UnitCPUPerPod},
		{Value: computed, Unit: results.UnitComputedPerPod},
	}}
	a.durations.AddScheduling(&sample)
	sample.Values = append(sample.Values,
		results.Value{Value: float64(a.used.Bytes) / float64(a.pods), Unit: results.UnitBytes},
		results.Value{Value: float64(a.used.Objects) / float64(a.pods), Unit: results.UnitAllocs})
	t.Guests.AddTo(&sample, a.longestCall)
	return sample
}
