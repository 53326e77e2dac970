package scheduler

import (
	"time"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/machine"
)

const (
	// settledAfter is how many collections it takes for a heap to have used all the room that it will.
	settledAfter = 2
	// maxSettlingPods bounds the wait for those, since a very large heap collects rarely.
	maxSettlingPods = 1000
)

// footprint is what it takes to start an arm's scheduler and to keep it running.
//
// It comes from a process of its own, which runs as a deployed one would: it compiles
// its guests, and its collector is left alone. A timed process does neither.
type footprint struct {
	// startup is the time from building the scheduler to its first binding, and compile the guests' part of that.
	startup, compile time.Duration
	// resident and peak are the kernel's figures, or 0 if it does not tell.
	resident, peak uint64
}

// takeFootprints starts the schedulers of g one at a time, and reads their memory once it has settled.
func takeFootprints(g *group, s *script, cores results.Cores) ([]footprint, error) {
	if _, err := g.confine(cores); err != nil {
		return nil, err
	}
	start, warmUp := s.warmUp()
	started, err := g.inTurn(start, "starting the scheduler")
	if err != nil {
		return nil, err
	}
	if err := g.fill(s, warmUp); err != nil {
		return nil, err
	}
	for pods, settled := 0, false; !settled && pods < maxSettlingPods; {
		turn := s.turn(turnPods)
		pods += len(turn.Pods)
		replies, err := g.together(turn, "letting the memory settle")
		if err != nil {
			return nil, err
		}
		settled = true
		for i, got := range replies {
			settled = settled && got.CollectionsSoFar >= started[i].CollectionsSoFar+settledAfter
		}
	}
	footprints := make([]footprint, len(g.processes))
	for i, p := range g.processes {
		footprints[i] = footprint{
			startup: started[i].Took, compile: started[i].CompileTime,
			resident: machine.Resident(p.pid()), peak: machine.PeakResident(p.pid()),
		}
	}
	return footprints, nil
}

// addTo puts the footprint into the arm's sample of the same round. cached is set if the user gave the guests a compilation cache.
func (f footprint) addTo(sample *results.Sample, cached bool) {
	if f.resident > 0 {
		sample.Values = append(sample.Values,
			results.Value{Value: float64(f.resident), Unit: results.UnitResident},
			results.Value{Value: float64(max(f.peak, f.resident)), Unit: results.UnitPeakResident})
	}
	sample.Values = append(sample.Values, results.Value{Value: float64(f.startup), Unit: results.UnitStartup})
	if sample.Guest != nil {
		sample.Guest.CompileTime = f.compile
		sample.Guest.CompileCached = cached
	}
}
