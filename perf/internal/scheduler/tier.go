// Package scheduler is the scheduler tier: Kubernetes' own scheduler, whole,
// with objects in memory in place of the API server.
//
// Each arm is a process of its own, so its garbage and its memory are its own.
// The worker coordinates them: it hands every arm the same few pods in turn, and
// keeps all but one stopped. A collection that is under way when a turn ends
// therefore goes on in the same arm's next turn.
//
// The coordinator's side is in tier.go, script.go and process.go. An arm's side
// is in serve.go, monitor.go and apiserver.go. protocol.go is what they say to each other.
package scheduler

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
)

const (
	// turnTime is about how long the slowest arm runs before the next takes its
	// turn: short against the machine's changes of speed, and long against
	// refilling the CPU's caches and waiting for the turn's last binding.
	turnTime = 20 * time.Millisecond
	// minTurnPods lets binding overlap the next pod's cycle, however slow a pod is.
	minTurnPods = 4
	// profileShare is how many rounds' worth of pods a profile covers.
	profileShare = 2
	// garbageLimit is how much the coordinator may allocate between two of its own collections.
	garbageLimit = 64 << 20
)

// Tier is the scheduler tier.
type Tier struct{}

// Unsupported implements [tier.Tier].
func (Tier) Unsupported(w *workload.Workload) string { return w.Needs().APIServer }

// Pairing implements [tier.Tier].
func (Tier) Pairing(*workload.Workload, []arm.Spec) results.Pairing { return results.ProcessPerArm }

// RoundsPerJob implements [tier.Tier]. A process's memory layout can favour an
// arm, so each round has new ones, and the interval covers that too.
func (Tier) RoundsPerJob(results.Comparison) int { return 1 }

// Estimate implements [tier.Tier].
func (Tier) Estimate(c results.Comparison) tier.Estimate {
	const start, perNode = 700 * time.Millisecond, 2 * time.Microsecond
	podTime := time.Duration(max(c.Nodes, 200)) * perNode
	setUp := start + time.Duration(c.WarmupPods+min(c.Pods/2, maxResident))*podTime
	arms, timed := time.Duration(len(c.Arms)), time.Duration(podsPerRound(c, max(c.Pods, 1), podTime))*podTime
	return tier.Estimate{Job: arms * (setUp + timed), Profiles: arms * (setUp + profileShare*tier.SampleTime(c))}
}

// podsPerRound is [tier.PodsPerRound], except that a fixed number of rounds
// covers the workload unless the user has chosen their length too.
func podsPerRound(c results.Comparison, workloadPods int, podTime time.Duration) int {
	pods := tier.PodsPerRound(workloadPods, podTime, tier.SampleTime(c))
	if c.Precision == 0 && c.SampleTime == 0 {
		return max(pods, (workloadPods+c.Rounds-1)/c.Rounds)
	}
	return pods
}

// Measure implements [tier.Tier].
func (Tier) Measure(ctx context.Context, task tier.Task) (*job.Result, error) { return run(ctx, task) }

// Profile implements [tier.Tier].
func (Tier) Profile(ctx context.Context, task tier.Task) (*job.Result, error) { return run(ctx, task) }

// round is the coordinator's state.
type round struct {
	tier.Task
	script    *script
	processes []*process
	// collectAt is the total of allocated bytes at which the coordinator next collects.
	collectAt uint64
}

func run(ctx context.Context, task tier.Task) (*job.Result, error) {
	if task.Child {
		return nil, job.Blame(task.Arms[0].Name, serve(ctx, task))
	}
	r := &round{Task: task}
	result, err := r.take()
	for _, p := range r.processes {
		p.kill()
	}
	if died, ok := errors.AsType[*death](err); ok {
		died.follow(task.Reporter)
	}
	return result, err
}

func (r *round) take() (*job.Result, error) {
	if err := r.startProcesses(); err != nil {
		return nil, err
	}
	podTime, err := r.setUp()
	if err != nil {
		return nil, err
	}
	pods := podsPerRound(r.Comparison, r.script.pods.Len(), podTime)
	if r.Kind == job.Profile {
		pods = max(profileShare*int(tier.SampleTime(r.Comparison)/podTime), minTurnPods)
	}
	if err := r.each(command{Step: begin}, "starting to measure", nil); err != nil {
		return nil, err
	}
	accounts := make([]account, len(r.processes))
	for left, perTurn := pods, max(int(turnTime/podTime), minTurnPods); left > 0; {
		turn := r.script.turn(min(perTurn, left))
		left -= len(turn.Pods)
		if err := r.each(turn, "scheduling pods", func(i int, got *reply) { accounts[i].add(r.processes[i], turn, got) }); err != nil {
			return nil, err
		}
	}
	result := &job.Result{}
	return result, r.each(command{Step: end}, "finishing", func(i int, got *reply) {
		if result.Profiles = append(result.Profiles, got.Profiles...); r.Kind == job.Measure {
			result.Samples = append(result.Samples, job.Sample{Arm: r.Arms[i].Name, Sample: accounts[i].sample(r.processes[i], got.Totals)})
		}
	})
}

// startProcesses builds the workload's objects while the arms' processes start, and stops those.
func (r *round) startProcesses() error {
	var pids []int
	for _, spec := range r.Arms {
		p, err := startProcess(r.Job, spec, r.Reporter)
		if err != nil {
			return err
		}
		r.processes, pids = append(r.processes, p), append(pids, p.pid())
	}
	r.Reporter.Send(job.Event{Note: "building the workload's objects", Moved: true, Children: pids})
	objects, _, err := r.Objects()
	if err != nil {
		return err
	}
	r.script = newScript(objects, workload.NewSequence(objects.Pods, r.Seed), r.Earlier[0])
	// From here on the coordinator collects only between turns, while no arm runs.
	debug.SetGCPercent(-1)
	for _, p := range r.processes {
		if _, err := p.await("starting"); err != nil {
			return err
		}
	}
	return nil
}

// setUp brings every arm's cluster to its steady state, and returns about how long the slowest takes for a pod.
func (r *round) setUp() (podTime time.Duration, err error) {
	start, warmUp := r.script.warmUp()
	if err := r.each(start, "starting the scheduler", func(i int, got *reply) { r.processes[i].startup = got.Took }); err != nil {
		return 0, err
	}
	for _, c := range warmUp {
		if err := r.each(c, "scheduling the warm-up pods", nil); err != nil {
			return 0, err
		}
	}
	if err := r.paceCollectors(); err != nil {
		return 0, err
	}
	took, pods := make([]time.Duration, len(r.processes)), 0
	for !r.script.steady() {
		turn := r.script.fill()
		pods += len(turn.Pods)
		if err := r.each(turn, "filling the cluster", func(i int, got *reply) { took[i] += got.Took }); err != nil {
			return 0, err
		}
	}
	return slices.Max(took) / time.Duration(pods), nil
}

// paceCollectors has every arm allocate as much between two collections as the one with the smallest heap.
func (r *round) paceCollectors() error {
	const note = "weighing the heaps"
	heaps := make([]int64, len(r.processes))
	if err := r.each(command{Step: weigh}, note, func(i int, got *reply) { heaps[i] = got.LiveHeap }); err != nil {
		return err
	}
	return r.each(command{Step: scatter, LeastHeap: slices.Min(heaps)}, note, nil)
}

// each gives every arm the same command, one at a time and in random order.
func (r *round) each(c command, note string, use func(arm int, got *reply)) error {
	r.Reporter.Tick(note)
	if allocated := observe.ReadProcess().Bytes; allocated >= r.collectAt {
		runtime.GC()
		r.collectAt = allocated + garbageLimit
	}
	for _, i := range rand.Perm(len(r.processes)) {
		got, err := r.processes[i].do(c, note)
		if err != nil {
			return err
		}
		if use != nil {
			use(i, got)
		}
	}
	return nil
}
