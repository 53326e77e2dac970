package cycle

import (
	"context"
	"errors"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/google/pprof/profile"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/guestprof"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/profiling"
	"github.com/schedbench/schedbench/perf/results"
)

// A CPU profile runs until the plugin's calls have taken meteredShare times the
// sample time, which by default gives over 200 ticks, or all of it wallShare times.
const (
	meteredShare = 8
	wallShare    = 20
)

// meteredLabel marks the CPU samples that belong to the plugin's calls.
const meteredLabel = "metered"

// Profile takes the profiles of each arm in turn, of its metered calls only.
func (r Round) Profile(ctx context.Context) ([]job.ProfileData, error) {
	heap := takeOverCollector()
	var all []job.ProfileData
	for _, spec := range r.Arms {
		kinds := []results.ProfileKind{results.CPUProfile, results.AllocsProfile}
		if slices.ContainsFunc(spec.Parts, func(p arm.Part) bool { return p.Kind == arm.Wasm && p.Guest.Info.HasNames }) {
			kinds = append(kinds, results.GuestProfile)
		}
		for _, kind := range kinds {
			p, pods, err := r.profile(ctx, spec, kind, heap)
			if err != nil {
				return nil, job.Blame(spec.Name, err)
			}
			data, err := profiling.Encode(p)
			if err != nil {
				return nil, err
			}
			all = append(all, job.ProfileData{Arm: spec.Name, Kind: kind, Pods: pods, Data: data})
		}
	}
	return all, nil
}

func (r Round) profile(ctx context.Context, spec arm.Spec, kind results.ProfileKind, heap *collector) (*profile.Profile, int, error) {
	guests := guestprof.New()
	if kind == results.GuestProfile {
		ctx = guests.Context(ctx)
	}
	// Goroutines that the arm starts, such as an extender's, inherit the label.
	labels := &labelMeter{on: pprof.WithLabels(ctx, pprof.Labels(meteredLabel, "true")), off: ctx}
	labels.Start()
	t, err := r.warmTrack(ctx, spec, heap)
	pprof.SetGoroutineLabels(ctx)
	if err != nil {
		return nil, 0, err
	}
	defer t.close()
	// A guest's memory grows at first, which a profile of few cycles would blow up.
	for start := time.Now(); time.Since(start) < r.Comparison.SampleTime; {
		if _, err := t.slice(drive.Unmetered{}); err != nil {
			return nil, 0, err
		}
	}
	switch kind {
	case results.CPUProfile:
		return cpuProfile(t, labels, r.Comparison.SampleTime)
	case results.AllocsProfile:
		p, err := allocsProfile(t)
		return p, countedCycles, err
	default:
		guests.Start()
		err := t.repeat(countedCycles, drive.Unmetered{})
		guests.Stop()
		return guests.Profile(), countedCycles, err
	}
}

// labelMeter labels the metered calls, and adds up their time.
type labelMeter struct {
	on, off context.Context
	started time.Time
	total   time.Duration
}

func (m *labelMeter) Start() {
	m.started = time.Now()
	pprof.SetGoroutineLabels(m.on)
}

func (m *labelMeter) Stop(point.Point) {
	pprof.SetGoroutineLabels(m.off)
	m.total += time.Since(m.started)
}

func cpuProfile(t *track, labels *labelMeter, sampleTime time.Duration) (*profile.Profile, int, error) {
	t.heap.prepare()
	stop, err := profiling.StartCPU()
	if err != nil {
		return nil, 0, err
	}
	t.cycles = 0
	for start := time.Now(); err == nil && labels.total < meteredShare*sampleTime && time.Since(start) < wallShare*sampleTime; {
		t.reporter.Tick("taking a CPU profile")
		err = t.repeat(10, labels)
	}
	p, stopErr := stop()
	if err = errors.Join(err, stopErr); err != nil {
		return nil, 0, err
	}
	return profiling.Keep(p, func(s *profile.Sample) bool {
		_, metered := s.Label[meteredLabel]
		return metered && !profiling.IsCollector(s)
	}), t.cycles, nil
}

// recordingMeter has the runtime record every allocation of the metered calls, and no other.
type recordingMeter struct{}

func (recordingMeter) Start()           { runtime.MemProfileRate = 1 }
func (recordingMeter) Stop(point.Point) { profiling.PauseAllocs() }

func allocsProfile(t *track) (*profile.Profile, error) {
	// At a rate of 0 or 1 the runtime does not scale its records.
	profiling.PauseAllocs()
	stop, err := profiling.StartAllocs()
	if err != nil {
		return nil, err
	}
	if err := t.repeat(countedCycles, recordingMeter{}); err != nil {
		return nil, err
	}
	return stop()
}
