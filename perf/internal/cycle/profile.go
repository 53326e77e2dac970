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
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/guestprof"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/profiling"
	"github.com/schedbench/schedbench/perf/internal/tier"
)

// A CPU profile runs until the plugin's calls have taken meteredShare times the
// sample time, which by default gives 150 ticks, or all of it wallShare times.
const (
	meteredShare = 5
	wallShare    = 8
)

// countedCycles is how many pods a profile covers that records every allocation or call.
const countedCycles = 60

// rejectEvery is how many pods a guest's profile has for each that fits nowhere,
// so that its SignPod, queueing hints and PostFilter show too.
const rejectEvery = 10

// meteredLabel marks the CPU samples that belong to the plugin's calls.
const meteredLabel = "metered"

// Profile implements [tier.Measurer]. It takes the profiles of each arm in turn, of its metered calls only.
func (Tier) Profile(ctx context.Context, task tier.Task) (*job.Result, error) {
	r, err := newRound(task)
	if err != nil {
		return nil, err
	}
	var all []job.ProfileData
	for i, spec := range r.Arms {
		kinds := []results.ProfileKind{results.CPUProfile, results.AllocsProfile}
		if slices.ContainsFunc(spec.Parts, func(p arm.Part) bool { return p.Kind == arm.Wasm && p.Guest.Info.HasNames }) {
			kinds = append(kinds, results.GuestProfile)
		}
		for _, kind := range kinds {
			p, pods, err := r.profile(ctx, i, kind)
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
	return &job.Result{Profiles: all}, nil
}

func (r *round) profile(ctx context.Context, arm int, kind results.ProfileKind) (*profile.Profile, int, error) {
	guests := guestprof.New()
	if kind == results.GuestProfile {
		ctx = guests.Context(ctx)
	}
	// Goroutines that the arm starts, such as an extender's, inherit the label.
	labels := &labelMeter{on: pprof.WithLabels(ctx, pprof.Labels(meteredLabel, "true")), off: ctx}
	labels.Start()
	l, err := r.startLoop(ctx, arm)
	pprof.SetGoroutineLabels(ctx)
	if err != nil {
		return nil, 0, err
	}
	defer l.close()
	// A guest's memory grows at first, which a profile of few cycles would blow up.
	if err := l.warmUp(r.sampleTime / untimedShare); err != nil {
		return nil, 0, err
	}
	switch kind {
	case results.CPUProfile:
		return cpuProfile(l, labels, r.sampleTime)
	case results.AllocsProfile:
		p, err := allocsProfile(l)
		return p, countedCycles, err
	default:
		guests.Start()
		err := l.repeat(countedCycles, drive.Unmetered{})
		for range countedCycles / rejectEvery {
			err = errors.Join(err, l.reject(drive.Unmetered{}))
		}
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

func cpuProfile(l *loop, labels *labelMeter, sampleTime time.Duration) (*profile.Profile, int, error) {
	l.heap.MapPages()
	stop, err := profiling.StartCPU()
	if err != nil {
		return nil, 0, err
	}
	l.cycles = 0
	for start := time.Now(); err == nil && labels.total < meteredShare*sampleTime && time.Since(start) < wallShare*sampleTime; {
		l.Reporter.Tick("taking a CPU profile")
		err = l.repeat(10, labels)
	}
	p, stopErr := stop()
	if err = errors.Join(err, stopErr); err != nil {
		return nil, 0, err
	}
	return profiling.Keep(p, func(s *profile.Sample) bool {
		_, metered := s.Label[meteredLabel]
		return metered && !profiling.IsCollector(s)
	}), l.cycles, nil
}

// recordingMeter has the runtime record every allocation of the metered calls, and no other.
type recordingMeter struct{}

func (recordingMeter) Start()           { runtime.MemProfileRate = 1 }
func (recordingMeter) Stop(point.Point) { profiling.PauseAllocs() }

func allocsProfile(l *loop) (*profile.Profile, error) {
	// At a rate of 0 or 1 the runtime does not scale its records.
	profiling.PauseAllocs()
	stop, err := profiling.StartAllocs()
	if err != nil {
		return nil, err
	}
	if err := l.repeat(countedCycles, recordingMeter{}); err != nil {
		return nil, err
	}
	return stop()
}
