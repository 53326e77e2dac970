// Package scheduler is the scheduler tier: Kubernetes' own scheduler, whole,
// with objects in memory in place of the API server.
//
// Each arm is a process of its own, so its garbage and its memory are its own.
// The worker coordinates them: it hands every arm the same few pods in turn, and
// keeps all but one stopped. A collection that is under way when a turn ends
// therefore goes on in the same arm's next turn.
//
// The coordinator's side starts in round.go. It has a script write the commands, gives
// them to a group of processes, and keeps an account of each arm's turns. A workload with no steady
// state has a replay in place of a script, and gangs.go finds the pods that wait for each other. An arm's
// side starts in serve.go. protocol.go is what they say to each other.
package scheduler

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/plugin"
)

const (
	// turnPods is how many pods an arm schedules before the next takes its turn. The
	// ratio of two arms' turns scatters as much for 20 pods as for 4, so shorter turns give more
	// precision in the same time. With fewer than 4, binding would hardly overlap the next pod's cycle.
	turnPods = 4
	// sortedTurnPods takes its place where a queue sort is measured, which has work only while pods wait in the queue.
	sortedTurnPods = 32
	// profileShare is how many rounds' worth of pods a profile covers.
	profileShare = 2
)

// timedTurnPods is how many pods a turn that counts has.
func timedTurnPods(arms []arm.Spec) int {
	if slices.ContainsFunc(arms, measuresQueueSort) {
		return sortedTurnPods
	}
	return turnPods
}

// measuresQueueSort is the same for all arms of a comparison.
func measuresQueueSort(spec arm.Spec) bool {
	return slices.ContainsFunc(spec.Parts, func(p arm.Part) bool { return p.PluginSorts })
}

// Tier is the scheduler tier.
type Tier struct{}

// Unsupported implements [tier.Planner].
func (Tier) Unsupported(w *workload.Workload) string { return w.Needs().APIServer }

// Pairing implements [tier.Planner].
func (Tier) Pairing(*workload.Workload, []arm.Spec) results.Pairing { return results.ProcessPerArm }

// RoundsPerJob implements [tier.Planner]. A process's memory layout can favour an
// arm, so each round has new ones, and the interval covers that too.
func (Tier) RoundsPerJob(results.Comparison) int { return 1 }

// Estimate implements [tier.Planner].
func (Tier) Estimate(c results.Comparison) tier.Estimate {
	const start, coldStart, perNode = 300 * time.Millisecond, time.Second, 3 * time.Microsecond
	podTime := time.Duration(max(c.Nodes, 200)) * perNode
	setUp := start + time.Duration(c.WarmupPods+apiobjects.SchedulerResidents(c.Pods))*podTime/2
	arms := time.Duration(len(c.Arms))
	timed := time.Duration(podsPerRound(c, max(c.Pods, 1), podTime)) * podTime
	return tier.Estimate{Job: arms * (setUp + timed), Profiles: arms * (setUp + profileShare*tier.SampleTime(c)), Footprint: arms * (coldStart + setUp),
		Fuel: coldStart + setUp + time.Duration(c.Pods)*podTime}
}

// LeastPods implements [tier.Planner].
func (Tier) LeastPods(c results.Comparison, scheduledFirst int) int {
	return scheduledFirst + untimedPods(c.Pods) + min(c.Pods, tier.MinPods)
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

// Measure implements [tier.Measurer].
func (Tier) Measure(ctx context.Context, task tier.Task) (*job.Result, error) { return run(ctx, task) }

// Profile implements [tier.Measurer].
func (Tier) Profile(ctx context.Context, task tier.Task) (*job.Result, error) { return run(ctx, task) }

// Meter implements [tier.Meterer].
func (Tier) Meter(ctx context.Context, task tier.Task) (*job.Result, error) {
	return run(plugin.WithFuelMeter(ctx), task)
}

func run(ctx context.Context, task tier.Task) (*job.Result, error) {
	if task.Child {
		return nil, serve(ctx, task)
	}
	result, err := coordinate(task)
	if died, ok := errors.AsType[*death](err); ok {
		died.report(task.Reporter)
	}
	return result, err
}

// coordinate does a job. It starts over if pods turn out to wait for each other, or if a replay was stopped from outside.
func coordinate(task tier.Task) (*job.Result, error) {
	for retakes := 0; ; {
		r := &round{Task: task}
		result, err := r.attempt()
		stuck, isStuck := errors.AsType[*stuckArm](err)
		switch {
		case err == nil:
			result.Gangs = task.Gangs
			return result, nil
		case errors.Is(err, errReplayStopped) && retakes < maxRetakes:
			retakes++
		case isStuck && task.Gangs == nil && r.objects.Replay == nil:
			if task.Gangs, err = r.findGangs(stuck); err != nil {
				return nil, err
			}
		default:
			return nil, err
		}
	}
}
