package scheduler

import (
	"testing"
	"time"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
)

func TestWhatIsOwedForGarbageIsChargedAndLabelled(t *testing.T) {
	var a account
	a.addTurn(10, &reply{Took: 10 * time.Millisecond, Serial: 2 * time.Millisecond, CollectionsDue: 1.25})
	a.addCollection(4 * time.Millisecond)
	sample := a.sample(&totals{Collection: 8 * time.Millisecond, Guests: arm.Work{OwedPerPod: 50e3}})
	// A quarter of the last collection is 200 µs for each pod. Only the guest's share is serial.
	for unit, want := range map[string]float64{results.UnitComputedPerPod: 250e3, results.UnitTime: 1650e3, results.UnitSerialPerPod: 250e3} {
		if got, _ := sample.Value(unit); got != want {
			t.Errorf("%g %s, want %g", got, unit, want)
		}
	}
}

func TestACollectionWaitsForTheOtherArmsButNotForLong(t *testing.T) {
	for due, want := range map[[2]float64]bool{{0, 0}: false, {1.2, 0.9}: false, {1.2, 1}: true, {0, 1.5}: true} {
		if got := timeToCollect([]account{{collectionsDue: due[0]}, {collectionsDue: due[1]}}); got != want {
			t.Errorf("with %v due: %t", due, got)
		}
	}
}
