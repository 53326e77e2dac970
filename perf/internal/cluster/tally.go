package cluster

import (
	"errors"
	"time"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/latency"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/pacing"
)

// counters are running totals, read at both ends of a stretch.
type counters struct {
	process observe.Process
	arm     observe.Counters
}

// stretch is a timed part of a sample: a measured phase, or a turn.
type stretch struct {
	start, end time.Time
	// binds are the times at which measured pods were bound, in order.
	binds         []time.Time
	before, after counters
	// garbage is how many bytes it left for a collection outside any stretch.
	garbage uint64
}

// tally adds up the stretches of one sample. The zero value is empty.
type tally struct {
	stretches []stretch
	durations observe.Durations
}

// sample summarises the stretches as if they had followed each other, each
// with the collection of its garbage at its end.
func (t *tally) sample(subject *observe.Arm, price pacing.Price) (results.Sample, error) {
	var (
		sample results.Sample
		// priced is the part of length that stands for collections outside the stretches.
		length, priced time.Duration
		used           observe.Process
		usage          arm.Usage
	)
	for _, s := range t.stretches {
		for _, bind := range s.binds {
			sample.BindTimes = append(sample.BindTimes, length+bind.Sub(s.start))
		}
		wall, cpu := price.Of(s.garbage)
		length += s.end.Sub(s.start) + wall
		priced += wall
		used.Add(s.before.process, s.after.process)
		used.CPU += cpu
		usage.Add(s.before.arm.Guests, s.after.arm.Guests)
	}
	sample.Pods = len(sample.BindTimes)
	add := func(total float64, unit string) {
		sample.Values = append(sample.Values, results.Value{Value: total / float64(sample.Pods), Unit: unit})
	}
	sample.Values = []results.Value{{Value: float64(sample.Pods) / length.Seconds(), Unit: results.UnitThroughput}}
	add(float64(used.CPU), results.UnitCPUPerPod)
	add(float64(priced), results.UnitComputedPerPod)
	// Pod groups take another path through the scheduler, which reports no such time.
	if algorithm := t.durations.Of(observe.Algorithm); len(algorithm) > 0 {
		add(float64(latency.Sum(algorithm)), results.UnitAlgorithmPerPod)
	}
	t.durations.AddScheduling(&sample)
	add(float64(used.Bytes), results.UnitBytesPerPod)
	add(float64(used.Objects), results.UnitAllocsPerPod)
	if subject.Spec.Has(arm.Wasm) {
		sample.Guest = usage.PerPod(sample.Pods, false)
		if sample.Guest.AllocatedBytesPerPod != nil {
			sample.Values = append(sample.Values, results.Value{Value: *sample.Guest.AllocatedBytesPerPod, Unit: results.UnitGuestBytesPerPod})
		}
	}
	sample.Points = t.durations.Points()
	if len(sample.Points) == 0 {
		return sample, errors.New("the scheduler reported no duration in the measured phase")
	}
	first := t.stretches[0]
	last := t.stretches[len(t.stretches)-1]
	return sample, subject.CheckCalled(first.before.arm, last.after.arm, func(at string) bool { return len(t.durations.Of(at)) > 0 })
}
