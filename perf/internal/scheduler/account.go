package scheduler

import (
	"slices"
	"time"

	"github.com/schedbench/schedbench/perf/internal/machine"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/results"
)

// account adds up one arm's measured turns.
type account struct {
	pods      int
	took      time.Duration
	durations observe.Durations
	// resident has the process's memory after each turn.
	resident []uint64
}

func (a *account) add(p *process, turn command, got *reply) {
	a.pods, a.took = a.pods+len(turn.Pods), a.took+got.Took
	a.resident = append(a.resident, machine.Resident(p.pid()))
	for _, o := range got.Observations {
		a.durations.Add(o)
	}
}

func (a *account) sample(p *process, t *totals) results.Sample {
	pods := float64(a.pods)
	sample := results.Sample{Pods: a.pods, Points: a.durations.Points(), Guest: t.Guest.Guest, Settings: t.Settings, Values: []results.Value{
		{Value: float64(a.took) / pods, Unit: results.UnitTime},
		{Value: pods / a.took.Seconds(), Unit: results.UnitThroughput},
		{Value: float64(t.Used.CPU) / pods, Unit: results.UnitCPUPerPod},
	}}
	a.durations.AddScheduling(&sample)
	sample.Values = append(sample.Values,
		results.Value{Value: float64(t.Used.Bytes) / pods, Unit: results.UnitBytes},
		results.Value{Value: float64(t.Used.Objects) / pods, Unit: results.UnitAllocs})
	sample.Values = append(sample.Values, t.Guest.Values...)
	// Not every system tells a process's memory.
	if slices.Sort(a.resident); a.resident[0] > 0 {
		// A scheduler left to itself would hold the withheld memory too.
		median, most := a.resident[len(a.resident)/2]+t.Withheld, a.resident[len(a.resident)-1]+t.Withheld
		sample.Values = append(sample.Values,
			results.Value{Value: float64(median), Unit: results.UnitResident},
			results.Value{Value: float64(max(t.PeakResident, most)), Unit: results.UnitPeakResident})
	}
	sample.Values = append(sample.Values, results.Value{Value: float64(p.startup), Unit: results.UnitStartup})
	return sample
}
