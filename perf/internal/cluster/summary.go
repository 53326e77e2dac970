package cluster

import (
	"errors"
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/latency"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/results"
)

// summarize makes one sample of the phases, as if each followed the last bind of the one before.
func summarize(phases []*phase, j *observe.Journal, s *observe.Arm) (results.Sample, error) {
	var (
		sample    results.Sample
		length    time.Duration
		used      observe.Process
		usage     arm.Usage
		durations observe.Durations
	)
	j.Drain(func(o observe.Observation) {
		// The last pod's PostBind starts only after its bind, and belongs too.
		if slices.ContainsFunc(phases, func(p *phase) bool {
			return !o.Start.Before(p.start) && (!o.Start.After(p.binds[len(p.binds)-1]) || o.Series == point.PostBind.String())
		}) {
			durations.Add(o)
		}
	})
	for _, p := range phases {
		if err := s.CheckCalled(p.before.arm, p.after.arm, func(at string) bool { return len(durations.Of(at)) > 0 }); err != nil {
			return sample, err
		}
		for _, bind := range p.binds {
			sample.BindTimes = append(sample.BindTimes, length+bind.Sub(p.start))
		}
		length += p.binds[len(p.binds)-1].Sub(p.start)
		used.Add(p.before.process, p.after.process)
		usage.Add(p.before.arm.Guests, p.after.arm.Guests)
	}
	sample.Pods = len(sample.BindTimes)
	pods := float64(sample.Pods)
	sample.Values = []results.Value{
		{Value: pods / length.Seconds(), Unit: results.UnitThroughput},
		{Value: float64(used.CPU) / pods, Unit: results.UnitCPUPerPod},
		{Value: float64(used.Bytes) / pods, Unit: results.UnitBytesPerPod},
		{Value: float64(used.Objects) / pods, Unit: results.UnitAllocsPerPod},
	}
	// Pod groups take another path through the scheduler, which reports no such time.
	if algorithm := durations.Of(observe.Algorithm); len(algorithm) > 0 {
		sample.Values = slices.Insert(sample.Values, 2, results.Value{Value: float64(latency.Sum(algorithm)) / pods, Unit: results.UnitAlgorithmPerPod})
	}
	if sample.Points = durations.Points(); len(sample.Points) == 0 {
		return sample, errors.New("the scheduler reported no duration in the measured phase")
	}
	if s.Spec.Has(arm.Wasm) {
		sample.Guest = usage.PerPod(sample.Pods, false)
	}
	return sample, nil
}
