// Package cycle is the cycle tier: it times only a plugin's own calls for one
// pod, against the scheduler's real cache and snapshot, with no API server.
//
// All arms of a round run in one process, taking turns in slices of a few
// milliseconds, so that whatever the machine does to one it does to all.
package cycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/latency"
	"github.com/schedbench/schedbench/perf/internal/pacing"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

const (
	// sliceTime is about how long the slowest arm runs before the next takes its turn.
	sliceTime = 5 * time.Millisecond
	// minSlices keeps a short sample from resting on a few moments of the machine.
	minSlices = 20
	// firstCycles are those in which a guest receives the nodes.
	firstCycles = 10
	// untimedShare is the part of the sample time that goes to each of: letting a
	// guest's heap reach its size, the points outside the cycle, and counting allocations.
	untimedShare = 4
)

// Tier is the cycle tier.
type Tier struct{}

// Unsupported implements [tier.Planner].
func (Tier) Unsupported(w *workload.Workload) string { return w.Needs().BeyondPlugin() }

// Pairing implements [tier.Planner].
func (Tier) Pairing(*workload.Workload, []arm.Spec) results.Pairing { return results.OneProcess }

// RoundsPerJob implements [tier.Planner]. A process's memory layout can favour an
// arm, so each round has a new one, and the interval covers that too.
func (Tier) RoundsPerJob(results.Comparison) int { return 1 }

// Estimate implements [tier.Planner].
func (Tier) Estimate(c results.Comparison) tier.Estimate {
	const start, perNode = 250 * time.Millisecond, 60 * time.Microsecond
	arms := time.Duration(len(c.Arms))
	each := tier.SampleTime(c)
	return tier.Estimate{Job: start + arms*(2*each+time.Duration(c.Nodes)*perNode), Profiles: start + arms*wallShare*each, Fuel: start + time.Second}
}

// LeastPods implements [tier.Planner]. They are the first ones, a warm-up, the timed ones, and those whose allocations are counted.
func (Tier) LeastPods(c results.Comparison, _ int) int {
	return 2*firstCycles + 2*min(c.Pods, tier.MinPods)
}

// garbageLimit is how much may be allocated between two collections.
const garbageLimit = 32 << 20

// round is a task with its workload's objects.
type round struct {
	tier.Task
	objects    *apiobjects.Set
	pods       apiobjects.Sequence
	env        arm.Environment
	heap       *pacing.Collector
	sampleTime time.Duration
}

func newRound(task tier.Task) (*round, error) {
	objects, env, err := task.Objects()
	if err != nil {
		return nil, err
	}
	env.AsInProfile = true
	return &round{task, objects, apiobjects.NewSequence(objects.Pods, task.Seed), env, pacing.Every(garbageLimit), tier.SampleTime(task.Comparison)}, nil
}

// Measure implements [tier.Measurer].
func (Tier) Measure(ctx context.Context, task tier.Task) (*job.Result, error) {
	r, err := newRound(task)
	if err != nil {
		return nil, err
	}
	loops := make([]*loop, len(r.Arms))
	for i, spec := range r.Arms {
		if loops[i], err = r.startLoop(ctx, i); err != nil {
			return nil, job.Blame(spec.Name, err)
		}
		defer loops[i].close()
	}
	r.heap.MapPages()
	for _, l := range loops {
		if err := l.warmUp(r.sampleTime / untimedShare); err != nil {
			return nil, job.Blame(l.arm.Name, err)
		}
	}
	samples, err := r.timeCycles(loops)
	if err == nil {
		err = r.timeQueuePoints(loops)
	}
	if err != nil {
		return nil, err
	}
	result := &job.Result{}
	for i, l := range loops {
		if err := r.complete(&samples[i], l); err != nil {
			return nil, job.Blame(l.arm.Name, err)
		}
		result.Samples = append(result.Samples, job.Sample{Arm: l.arm.Name, Sample: samples[i]})
	}
	return result, nil
}

// takeTurns gives each loop that many turns, in a new random order each time.
func (r *round) takeTurns(loops []*loop, turns int, run func(i, turn int) error) error {
	for turn := range turns {
		r.Reporter.Tick("timing the arms")
		for _, i := range rand.Perm(len(loops)) {
			if err := run(i, turn); err != nil {
				return job.Blame(loops[i].arm.Name, err)
			}
		}
	}
	return nil
}

// timeCycles returns each arm's sample, so far with its pods and its guests' figures.
// How many pods an arm gets is settled beforehand, so no pod's own time bears on whether it is timed.
func (r *round) timeCycles(loops []*loop) ([]results.Sample, error) {
	samples := make([]results.Sample, len(loops))
	turns := minSlices
	for i, l := range loops {
		samples[i].Pods = tier.PodsPerRound(r.pods.Len(), l.cycleTime, r.sampleTime)
		turns = max(turns, int(time.Duration(samples[i].Pods)*l.cycleTime/sliceTime))
		l.guestsBefore = l.arm.Guests.Read()
		l.cycles = 0
	}
	err := r.takeTurns(loops, turns, func(i, turn int) error {
		pods := samples[i].Pods
		return loops[i].timeSlice(pods*(turn+1)/turns - pods*turn/turns)
	})
	for i, l := range loops {
		longestCall := l.arm.Guests.TakeLongestCall()
		work := l.arm.Guests.Work(l.guestsBefore, l.cycles, r.CacheDir != "")
		work.AddTo(&samples[i], longestCall)
		l.owedPerPod = work.OwedPerPod
	}
	return samples, err
}

// timeQueuePoints times the calls that only some pods of some clusters bring about, on any workload.
func (r *round) timeQueuePoints(loops []*loop) error {
	const mostPods = 10 // in a turn
	slice := r.sampleTime / untimedShare / minSlices
	return r.takeTurns(loops, minSlices+1, func(i, turn int) error {
		meter := drive.Meter(loops[i].times)
		if turn == 0 {
			meter = drive.Unmetered{} // A first call sets things up.
		}
		for n, start := 0, time.Now(); n == 0 || n < mostPods && time.Since(start) < slice; n++ {
			began := time.Now()
			if err := loops[i].reject(meter); err != nil {
				return err
			}
			r.Reporter.PodTook(loops[i].arm.Name, time.Since(began))
		}
		return nil
	})
}

// complete adds the times and the host's allocations to a sample.
func (r *round) complete(sample *results.Sample, l *loop) error {
	var total time.Duration
	for at := range point.Count {
		if durations := l.times.durations[at]; len(durations) > 0 {
			sample.Points = append(sample.Points, latency.Summarize(at.String(), durations))
			if results.Cycle.Info().Sums(at.String()) {
				total += latency.Sum(durations)
			}
		}
	}
	if total == 0 {
		return fmt.Errorf("the plugin was not called for a pod that fits: it runs at no extension point that the cycle tier sums; use --tier %s", results.Scheduler)
	}
	if sample.Guest != nil {
		sample.Guest.Uncalled = l.arm.Guests.Uncalled(l.guestsBefore)
	}
	// Counting stops the world twice a call, so a slow arm does with part of the workload.
	var allocations allocationMeter
	pods := min(r.pods.Len(), max(minSlices, int(r.sampleTime/cmp.Or(l.cycleTime, 1))))
	err := l.repeat(pods, &allocations)
	// A CycleState allocates a little more or less as its random hashes collide, which rounding hides.
	perPod := func(count uint64) float64 { return math.Round(float64(count) / float64(pods)) }
	sample.Values = append([]results.Value{
		{Value: float64(total)/float64(sample.Pods) + l.owedPerPod, Unit: results.UnitTime},
		{Value: l.owedPerPod, Unit: results.UnitComputedPerPod},
		{Value: perPod(allocations.bytes), Unit: results.UnitBytes},
		{Value: perPod(allocations.objects), Unit: results.UnitAllocs},
	}, sample.Values...)
	return errors.Join(err, l.arm.Guests.Fault())
}
