package scheduler

import (
	"slices"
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

// takeFootprints starts the cold schedulers one at a time, and reads their memory once it has settled.
func (r *round) takeFootprints() ([]footprint, error) {
	g := &r.cold
	if _, err := g.confine(r.Comparison.Cores); err != nil {
		return nil, err
	}
	var started []*reply
	var err error
	if r.objects.Replay != nil {
		started, err = runReplay(g, newReplay(r.objects))
	} else {
		started, err = runUntilSettled(g, r.newScript(r.Earlier[0]))
	}
	if err != nil {
		return nil, err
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

// runReplay has the group go through all of a replay. It returns the replies to its start.
func runReplay(g *group, r replay) (started []*reply, err error) {
	if started, err = g.inTurn(r.start, "starting the scheduler"); err != nil {
		return nil, err
	}
	return started, g.allTogether(slices.Concat(r.setUp, r.timed), "letting the memory settle")
}

// runUntilSettled has the group take turns until its memory has settled. It returns the replies to the script's start.
func runUntilSettled(g *group, s *script) (started []*reply, err error) {
	start, warmUp := s.warmUp()
	if started, err = g.inTurn(start, "starting the scheduler"); err != nil {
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
	return started, nil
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
