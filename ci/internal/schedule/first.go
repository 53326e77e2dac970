package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// The sizes of the first pass, unless the request gives others.
const (
	// The first two are for the workloads that were asked for. Two programs
	// need more rounds than two guests, which share the machine's drift.
	guestRounds   = stats.MinRounds
	programRounds = 10
	// FewRounds is for all else, and for everything under a time limit below tightLimit.
	FewRounds  = 4
	tightLimit = time.Minute

	// The main workload has the pods that are rare by their number, and fewer show all kinds on those that the gate adds.
	addedPods, addedWarmupPods = 300, 50
)

var sampleTimes = map[results.Tier]time.Duration{results.Cycle: 100 * time.Millisecond, results.Scheduler: 200 * time.Millisecond}

// The workloads that the gate adds, unless it is told which to use.
var (
	// guestWorkloads have pods that differ, nodes that change, and objects of a real size.
	guestWorkloads = []string{"cordoned", "churn", "realistic"}
	// programWorkloads are fewer, since the suite already has several.
	programWorkloads = []string{"churn"}
	// schedulerWorkloads have pods that fail and wait, and pods that the scheduler can batch if all plugins sign them.
	schedulerWorkloads = []string{"unschedulable", "batching"}
	// reaching names a workload on which the scheduler makes a call that others do not bring about.
	reaching = map[string]string{"AddPod": preemptionWorkload, "RemovePod": preemptionWorkload}
)

// preemptionWorkload keeps its own size, since its warm-up pods must fill the nodes.
const preemptionWorkload = "preemption"

// allPluginsWorkload gives every built-in plugin work, so that the scheduler tier can have several on at once.
const allPluginsWorkload = "mixed"

// failureCostTime bounds the measuring of the whole scheduler once a row has failed, since the head may be very slow.
const failureCostTime = 25 * time.Second

// firstPass measures what was asked for and then, unless that names its workloads, what else could show a fault.
func (s *Schedule) firstPass(ctx context.Context) error {
	if err := s.measureMain(ctx); err != nil {
		return err
	}
	if !s.choosesWorkloads() || s.MainOnly {
		return nil
	}
	return s.measureAdded(ctx)
}

func (s *Schedule) choosesWorkloads() bool {
	return s.Request.Suite == "" && len(s.Request.Workloads) == 0
}

// tiers lists those to measure.
func (s *Schedule) tiers() []results.Tier {
	switch {
	case len(s.Request.Tiers) > 0:
		return s.Request.Tiers
	case s.MainOnly && s.choosesWorkloads():
		return []results.Tier{results.Cycle}
	}
	return []results.Tier{results.Cycle, results.Scheduler}
}

// measureMain measures the workloads that were asked for.
func (s *Schedule) measureMain(ctx context.Context) error {
	tiers := s.tiers()
	choosesTiers := len(s.Request.Tiers) == 0
	var refusal error
	for i, tier := range tiers {
		if slices.Contains(tiers[:i], tier) {
			continue
		}
		b := s.mainBatch(tier)
		b.Optional = choosesTiers && len(s.subjects) > 0
		err := s.take(ctx, b, false)
		// A workload may be beyond the cycle tier, and within the next.
		if exit.CodeOf(err) == exit.Usage && !errors.Is(err, errRowFailed) && choosesTiers && i+1 < len(tiers) {
			refusal = err
			s.skip(b, err)
		} else if err != nil {
			return cmp.Or(refusal, err)
		}
	}
	return nil
}

func (s *Schedule) mainBatch(tier results.Tier) measure.Batch {
	b := s.batch(tier, s.Request.Plugins, s.Request.Workloads...)
	if plugins := s.plugins(); tier == results.Scheduler && s.choosesWorkloads() && len(plugins) > 1 {
		b = s.batch(tier, []string{strings.Join(plugins, "+")}, allPluginsWorkload)
	}
	b.Rounds = cmp.Or(s.Request.Rounds, s.mainRounds(tier))
	b.Fuel = true
	if tier == results.Scheduler {
		b.FootprintRounds = 1
	}
	return b
}

// measureCostOfFailure measures the whole scheduler where a row has failed early, unless that is done. The verdict stands without it.
func (s *Schedule) measureCostOfFailure(ctx context.Context) {
	failed := s.subjects[judge.Rows(s.retakenEarly)[0].ID]
	if !slices.Contains(s.tiers(), results.Scheduler) || s.hasMeasured(results.Scheduler, failed.Plugin, failed.WorkloadRef) {
		return
	}
	ctx, cancel := awake.WithTimeoutCause(ctx, failureCostTime, errors.New("it takes too long"))
	defer cancel()
	b := s.batch(results.Scheduler, failed.batch.Plugins, failed.batch.Workloads...)
	b.Pods = failed.batch.Pods
	b.WarmupPods = failed.batch.WarmupPods
	b.Rounds = FewRounds
	b.Target = s.deadline
	b.Deadline = s.deadline
	base, head, err := s.sample(ctx, b)
	if err != nil {
		s.skip(b, err)
		return
	}
	s.keep(base, head, b, failed.added)
}

func (s *Schedule) mainRounds(tier results.Tier) int {
	switch {
	case tier == results.Cluster || s.Request.TimeLimit < tightLimit:
		return FewRounds
	case !s.Sampler.Paired():
		return programRounds
	case tier == results.Scheduler:
		return 1 + guestRounds // The round that gives memory and start-up time is a run of its own.
	}
	return guestRounds
}

// measureAdded measures the workloads of the gate's own choice.
func (s *Schedule) measureAdded(ctx context.Context) error {
	tiers := s.tiers()
	if slices.Contains(tiers, results.Cycle) {
		workloads := programWorkloads
		if s.Sampler.Paired() {
			workloads = guestWorkloads
		}
		if err := s.add(ctx, results.Cycle, workloads...); err != nil {
			return err
		}
	}
	if !slices.Contains(tiers, results.Scheduler) {
		return nil
	}
	if err := s.add(ctx, results.Scheduler, schedulerWorkloads...); err != nil {
		return err
	}
	var workloads []string
	for _, points := range judge.UncalledPoints(&s.head) {
		for _, p := range points {
			if workload, ok := reaching[p]; ok {
				workloads = append(workloads, workload)
			}
		}
	}
	slices.Sort(workloads)
	return s.add(ctx, results.Scheduler, slices.Compact(workloads)...)
}

func (s *Schedule) batch(tier results.Tier, plugins []string, workloads ...string) measure.Batch {
	return measure.Batch{
		Tier:       tier,
		Plugins:    plugins,
		Workloads:  workloads,
		Rounds:     cmp.Or(s.Request.Rounds, FewRounds),
		SampleTime: cmp.Or(s.Request.SampleTime, sampleTimes[tier]),
	}
}

// plugins lists all that have been measured.
func (s *Schedule) plugins() (plugins []string) {
	for _, subject := range s.subjects {
		plugins = append(plugins, subject.Plugins()...)
	}
	slices.Sort(plugins)
	return slices.Compact(plugins)
}

// add measures further workloads, with all plugins so far turned on together.
func (s *Schedule) add(ctx context.Context, tier results.Tier, workloads ...string) error {
	plugin := strings.Join(s.plugins(), "+")
	for _, workload := range workloads {
		if s.hasMeasured(tier, plugin, workload) {
			continue
		}
		b := s.batch(tier, []string{plugin}, workload)
		b.Optional = true
		b.Fuel = tier == results.Cycle
		if workload != preemptionWorkload {
			b.Pods = addedPods
			b.WarmupPods = addedWarmupPods
		}
		if err := s.take(ctx, b, true); err != nil {
			return err
		}
	}
	return nil
}

func (s *Schedule) hasMeasured(tier results.Tier, plugin, workload string) bool {
	for _, subject := range s.subjects {
		if subject.Tier == tier && subject.Plugin == plugin && subject.WorkloadRef == workload {
			return true
		}
	}
	return false
}

// take adds a batch to the first pass. It gets a quarter of the time
// that is left, so that some remains for the batches and retakes to come.
func (s *Schedule) take(ctx context.Context, b measure.Batch, added bool) error {
	if err := s.retakeEarly(ctx); err != nil {
		s.skipped = append(s.skipped, fmt.Sprintf("measuring was cut short from %s on, since %v", b, errRowFailed))
		return err
	}
	start := awake.Now()
	b.Target = start.Add(s.deadline.Sub(start) / 4)
	b.Deadline = s.deadline
	isFirst := len(s.subjects) == 0
	var base, head *results.Result
	err := ErrOvertime
	if isFirst || start.Before(s.deadline) {
		base, head, err = s.sample(ctx, b)
	}
	switch {
	case errors.Is(err, ErrOvertime) && !isFirst:
		s.unmeasured = append(s.unmeasured, fmt.Sprintf("%s, since %s", b, MoreTime))
		return nil
	case errors.Is(err, measure.ErrNoBase) && added:
		s.skip(b, err) // Nobody asked for the workload, and it may not suit the plugin.
		return nil
	case errors.Is(err, measure.ErrNoBase), errors.Is(err, measure.ErrUnlike):
		s.unmeasured = append(s.unmeasured, fmt.Sprintf("%s, since %s", b, oneLine(err)))
		return nil
	case err != nil:
		return err
	}
	if isFirst {
		s.stretch(base)
	}
	s.keep(base, head, b, added)
	return nil
}

// keep makes what a batch gave part of the first pass.
func (s *Schedule) keep(base, head *results.Result, b measure.Batch, added bool) {
	join(&s.base, base)
	join(&s.head, head)
	for _, subject := range subjectsOf(head, b) {
		subject.added = added
		if !s.Sampler.Paired() {
			subject.roundTime *= 2 // The base takes its rounds apart.
		}
		s.subjects[subject.ID()] = subject
	}
}

func (s *Schedule) skip(b measure.Batch, err error) {
	s.skipped = append(s.skipped, fmt.Sprintf("%s was not measured: %s", b, oneLine(err)))
}

// join adds to a result one that has other benchmarks.
func join(all, more *results.Result) {
	all.Folders = append(all.Folders, more.Folders...)
	all.Series = append(all.Series, more.Series...)
	all.Warnings = append(all.Warnings, more.Warnings...)
	all.Unread = append(all.Unread, more.Unread...)
	all.Failures = append(all.Failures, more.Failures...)
}
