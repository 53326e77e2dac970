package scheduler

import (
	"context"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/pacing"
	"github.com/schedbench/schedbench/perf/internal/profiling"
)

// measurement is an arm's own record of the turns that count.
type measurement struct {
	arm *observe.Arm
	// pods includes those of turns that are taken again.
	pods int
	// reached has the extension points that the scheduler came to.
	reached map[string]bool

	// These were read at the beginning.
	guests   arm.Reading
	counters observe.Counters
	// stopCPU and stopAllocs are set if profiles are being taken.
	stopCPU, stopAllocs profiling.Stop
}

func beginMeasuring(a *observe.Arm, pacer *pacing.Pacer, profiles bool) (m *measurement, err error) {
	_, guests := a.Running()
	m = &measurement{arm: a, reached: map[string]bool{}, guests: guests.Read(), counters: a.Read()}
	pacer.Begin()
	// The allocation profile is costly to start and stop, so the CPU profile lies within it.
	if profiles {
		if m.stopAllocs, err = profiling.StartAllocs(); err == nil {
			m.stopCPU, err = profiling.StartCPU()
		}
	}
	return m, err
}

// count notes an observation, and returns what the coordinator needs of it.
func (m *measurement) count(o observe.Observation) observe.Observation {
	m.reached[o.Series] = true
	return observe.Observation{Series: o.Series, Pod: o.Pod, Took: o.Took}
}

func (m *measurement) end(ctx context.Context, pacer *pacing.Pacer) (*totals, []job.ProfileData, error) {
	profiles, err := m.profiles()
	if err != nil {
		return nil, nil, err
	}
	t := &totals{Collection: pacer.End()}
	err = m.arm.CheckCalled(m.counters, m.arm.Read(), func(point string) bool { return m.reached[point] })
	_, guests := m.arm.Running()
	t.Guests = guests.Work(m.guests, m.pods, m.arm.CacheDir != "")
	t.Settings = m.arm.Settings(ctx)
	return t, profiles, err
}

func (m *measurement) profiles() (all []job.ProfileData, err error) {
	if m.stopCPU == nil {
		return nil, nil
	}
	for i, stop := range []profiling.Stop{m.stopCPU, m.stopAllocs} {
		taken, err := stop()
		if err != nil {
			return nil, err
		}
		data, err := profiling.Encode(taken)
		if err != nil {
			return nil, err
		}
		kind := []results.ProfileKind{results.CPUProfile, results.AllocsProfile}[i]
		all = append(all, job.ProfileData{Arm: m.arm.Spec.Name, Kind: kind, Pods: m.pods, Data: data})
	}
	return all, nil
}
