// Package cycle is the cycle tier: it times only a plugin's own calls for one
// pod, against the scheduler's real cache and snapshot, with no API server.
//
// All arms of a round run in one process, taking turns in slices of a few
// milliseconds, so that whatever the machine does to one it does to all.
package cycle

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/latency"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/plugin"
)

const (
	// sliceTime is how long an arm runs before the next takes its turn.
	sliceTime = 5 * time.Millisecond
	// countedCycles is the length of a pass that is not timed.
	countedCycles = 60
	// untimedShare is the part of the sample time that is run first, for a
	// guest's heap to reach its size, and again last, to count allocations.
	untimedShare = 4
	minPasses    = 3
	// minSlices keeps a slow arm's sample from resting on a few cycles.
	minSlices = 20
)

// Round is one sample of each of Arms.
type Round struct {
	Comparison  results.Comparison
	Arms        []arm.Spec
	Environment arm.Environment
	Objects     *workload.Objects
	Reporter    *job.Reporter
}

// Measure takes the samples.
func (r Round) Measure(ctx context.Context) ([]job.Sample, error) {
	heap := takeOverCollector()
	tracks := make([]*track, len(r.Arms))
	for i, spec := range r.Arms {
		t, err := r.warmTrack(ctx, spec, heap)
		if err != nil {
			return nil, job.Blame(spec.Name, err)
		}
		defer t.close()
		tracks[i] = t
	}
	heap.prepare()
	if _, err := r.interleave(tracks, r.Comparison.SampleTime/untimedShare, 1); err != nil {
		return nil, err
	}
	before := make([]plugin.Stats, len(tracks))
	for i, t := range tracks {
		before[i], t.cycles = t.standalone.Guests.Stats(), 0
	}
	times, err := r.interleave(tracks, r.Comparison.SampleTime, minSlices)
	if err != nil {
		return nil, err
	}
	samples := make([]job.Sample, len(tracks))
	for i, t := range tracks {
		sample, err := r.summarize(t, times[i], before[i])
		if err != nil {
			return nil, job.Blame(t.standalone.Name, err)
		}
		samples[i] = job.Sample{Arm: t.standalone.Name, Sample: sample}
	}
	return samples, nil
}

// warmTrack sets an arm up and runs its first cycles, in which a guest receives the nodes.
func (r Round) warmTrack(ctx context.Context, spec arm.Spec, heap *collector) (*track, error) {
	r.Reporter.Step(spec.Name, "loading the plugin")
	t, err := newTrack(ctx, r, spec, heap)
	if err != nil {
		return nil, err
	}
	r.Reporter.Step(spec.Name, "running its first cycles")
	if err := t.repeat(countedCycles, drive.Unmetered{}); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// interleave gives the tracks slices in turn, for the given time each.
func (r Round) interleave(tracks []*track, each time.Duration, atLeast int) ([]*timeMeter, error) {
	meters := make([]*timeMeter, len(tracks))
	for i := range meters {
		meters[i] = newTimeMeter()
	}
	start, total := time.Now(), each*time.Duration(len(tracks))
	for turn := 0; turn < atLeast || time.Since(start) < total; turn++ {
		r.Reporter.Tick("timing the arms")
		for k := range tracks {
			// Every other turn runs backwards, so that no arm always follows the same one.
			i := k
			if turn%2 == 1 {
				i = len(tracks) - 1 - k
			}
			timed, err := tracks[i].slice(meters[i])
			if err != nil {
				return nil, job.Blame(tracks[i].standalone.Name, err)
			}
			meters[i].cycles += timed
		}
	}
	return meters, nil
}

// summarize makes a sample of a track's timed slices, before which its guests' counters were at before.
func (r Round) summarize(t *track, times *timeMeter, before plugin.Stats) (results.Sample, error) {
	sample := results.Sample{Pods: times.cycles}
	var total time.Duration
	for at, durations := range times.durations {
		if len(durations) > 0 {
			total += latency.Sum(durations)
			sample.Points = append(sample.Points, latency.Summarize(point.Point(at).String(), durations))
		}
	}
	if len(sample.Points) == 0 {
		return sample, fmt.Errorf("the plugin was not called: it runs at no extension point that the cycle tier drives; use --tier %s", results.Cluster)
	}
	if len(t.standalone.Guests) > 0 {
		var usage arm.Usage
		usage.Add(before, t.standalone.Guests.Stats())
		sample.Guest = usage.PerPod(t.cycles, r.Environment.CacheDir != "")
	}
	bytes, objects, err := countAllocations(t, r.Comparison.SampleTime/untimedShare)
	sample.Values = []results.Value{
		{Value: float64(total) / float64(times.cycles), Unit: results.UnitTime},
		{Value: bytes, Unit: results.UnitBytes},
		{Value: objects, Unit: results.UnitAllocs},
	}
	return sample, errors.Join(err, t.standalone.Guests.Fault())
}

// countAllocations returns what a cycle allocates, rounded. It is the median of
// passes over the same pods, since one pass can meet the growth of a guest's
// memory, and a CycleState allocates as its random hashes collide.
func countAllocations(t *track, length time.Duration) (bytes, objects float64, err error) {
	var bytesByPass, objectsByPass []uint64
	for start := time.Now(); len(bytesByPass) < minPasses || time.Since(start) < length; {
		var meter allocationMeter
		t.next = 0
		if err := t.repeat(countedCycles, &meter); err != nil {
			return 0, 0, err
		}
		bytesByPass, objectsByPass = append(bytesByPass, meter.bytes), append(objectsByPass, meter.objects)
	}
	perCycle := func(passes []uint64) float64 {
		slices.Sort(passes)
		return math.Round(float64(passes[len(passes)/2]) / countedCycles)
	}
	return perCycle(bytesByPass), perCycle(objectsByPass), nil
}
