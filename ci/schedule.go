package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/perf/results"
)

// The sizes of a first measurement, unless [Measure] gives others.
const (
	// The first two are for the cycle tier on the workloads that were asked for. Two
	// programs need more rounds than two guests, which share the machine's drift.
	guestRounds   = results.MinRounds
	programRounds = 10
	// fewRounds is for all else, and for everything under a time limit below tightLimit.
	fewRounds  = 4
	tightLimit = time.Minute

	cycleSampleTime     = 100 * time.Millisecond
	schedulerSampleTime = 200 * time.Millisecond
	// The main workload has the pods that are rare by their number, and fewer show all kinds on those that the gate adds.
	addedPods, addedWarmupPods = 300, 50
)

// The workloads that the gate adds, unless it is told which to use.
var (
	// guestWorkloads have pods that differ, nodes that change, and objects of a real size.
	guestWorkloads = []string{"cordoned", "churn", "realistic"}
	// programWorkloads are fewer, since the suite already has several.
	programWorkloads = []string{"churn"}
	// schedulerWorkload has pods that fail and wait besides those that bind.
	schedulerWorkload = "unschedulable"
	// reaching names a workload on which the scheduler makes a call that others do not bring about.
	reaching = map[string]string{"SignPod": "batching", "AddPod": preemptionWorkload, "RemovePod": preemptionWorkload}
)

// preemptionWorkload keeps its own size, since its warm-up pods must fill the nodes.
const preemptionWorkload = "preemption"

// sampler takes fresh samples of both sides.
type sampler interface {
	Take(context.Context, measure.Batch) (base, head *results.Result, err error)
	// Paired reports whether both sides are measured in the same rounds.
	Paired() bool
}

// schedule is a first measurement of everything, retakes of what is suspect, and profiles of what regressed.
type schedule struct {
	// request has a TimeLimit.
	request  Measure
	from     sampler
	policy   *Policy
	progress io.Writer
	// glance leaves out the workloads that the gate adds and all retakes, and noProfiles the profiles.
	glance, noProfiles bool

	deadline time.Time
	// base and head join the batches of the first measurement.
	base, head results.Result
	// subjects are by [results.Comparison.ID].
	subjects map[string]*subject
	// skipped says what the base cannot run, and unmeasured what there was no time for.
	skipped, unmeasured []string
	// convicted has the rows that were measured again before the first measurement was over, if one of them failed.
	convicted []*comparison
}

// subject is one of the head's comparisons, with the way to measure it again.
type subject struct {
	*results.Comparison
	batch measure.Batch
	// added is set if the gate chose the workload, beyond what it was asked for.
	added bool
	// roundTime is how long a round of both sides took.
	roundTime time.Duration
	// covered is set once a round has timed every pod of the workload.
	covered bool
	// short is set once time has cut its rounds short.
	short bool
	// tried is set once it has had its chance of an early retake.
	tried bool
}

// errOvertime ends a run that is still going well after the time limit.
var errOvertime = errors.New("it ran past the time limit; raise --time-limit, or measure less")

// errConvicted ends the first measurement once a row is shown to have failed.
var errConvicted = errors.New("a row has failed")

func (s *schedule) judge(ctx context.Context) (*Verdict, error) {
	s.deadline, s.subjects = awake.Now().Add(s.request.TimeLimit), map[string]*subject{}
	if err := s.measureFirst(ctx); err != nil && !errors.Is(err, errConvicted) {
		return nil, err
	}
	v, all, err := s.screen()
	if err != nil {
		return nil, err
	}
	for _, c := range all {
		if i := slices.IndexFunc(s.convicted, func(failed *comparison) bool { return failed.key() == c.key() }); i >= 0 {
			*c = *s.convicted[i]
		}
	}
	if len(v.Failures) == 0 && !s.glance {
		if err := s.settle(ctx, all); err != nil {
			return nil, err
		}
	}
	v.paired, v.Unmeasured = s.from.Paired(), append(s.unmeasured, unverified(&s.head)...)
	v.setRows(all)
	v.Warnings = slices.Concat(v.Warnings, s.skipped, unseen(&s.head, all), unseenMemory(all), s.unseenPods(all))
	if !s.noProfiles {
		s.profile(ctx, v)
	}
	return v, nil
}

// screen judges the first measurement, as far as it has come.
func (s *schedule) screen() (*Verdict, []*comparison, error) {
	v, all, err := match(&s.base, &s.head, s.policy, s.added)
	if err != nil {
		return nil, nil, err
	}
	for _, c := range all {
		c.screening = true
	}
	decide(all, alpha, s.from.Paired())
	return v, all, nil
}

func (s *schedule) added(name results.Name) bool {
	subject := s.subjects[comparisonID(name)]
	return subject != nil && subject.added
}

// measureFirst measures what was asked for and then, unless that names its workloads, what else could show a fault.
func (s *schedule) measureFirst(ctx context.Context) error {
	r := s.request
	chooses := r.Suite == "" && len(r.Workloads) == 0
	tiers, asked := r.Tiers, r.Tiers
	if len(tiers) == 0 {
		tiers = []results.Tier{results.Cycle, results.Scheduler}
		if asked = tiers; chooses {
			asked = tiers[:1]
		}
	}
	var refusal error
	for i, tier := range asked {
		if slices.Contains(asked[:i], tier) {
			continue
		}
		b := s.batch(tier, r.Plugins, r.Workloads...)
		if b.Optional = len(r.Tiers) == 0 && len(s.subjects) > 0; tier == results.Cycle && r.TimeLimit >= tightLimit {
			if b.Rounds = cmp.Or(r.Rounds, programRounds); s.from.Paired() {
				b.Rounds = cmp.Or(r.Rounds, guestRounds)
			}
		}
		err := s.take(ctx, b, false)
		// A workload may be beyond the cycle tier, and within the next.
		if exit.CodeOf(err) == exit.Usage && len(r.Tiers) == 0 && i+1 < len(asked) {
			refusal = err
			s.skip(b, err)
		} else if err != nil {
			return cmp.Or(refusal, err)
		}
	}
	if !chooses || s.glance {
		return nil
	}
	if slices.Contains(tiers, results.Cycle) {
		workloads := programWorkloads
		if s.from.Paired() {
			workloads = guestWorkloads
		}
		if err := s.add(ctx, results.Cycle, workloads...); err != nil {
			return err
		}
	}
	if !slices.Contains(tiers, results.Scheduler) {
		return nil
	}
	if err := s.add(ctx, results.Scheduler, schedulerWorkload); err != nil {
		return err
	}
	var workloads []string
	for _, points := range uncalledPoints(&s.head) {
		for _, p := range points {
			if workload, ok := reaching[p]; ok {
				workloads = append(workloads, workload)
			}
		}
	}
	slices.Sort(workloads)
	return s.add(ctx, results.Scheduler, slices.Compact(workloads)...)
}

func (s *schedule) batch(tier results.Tier, plugins []string, workloads ...string) measure.Batch {
	sampleTimes := map[results.Tier]time.Duration{results.Cycle: cycleSampleTime, results.Scheduler: schedulerSampleTime}
	return measure.Batch{
		Tier: tier, Plugins: plugins, Workloads: workloads,
		Rounds: cmp.Or(s.request.Rounds, fewRounds), SampleTime: cmp.Or(s.request.SampleTime, sampleTimes[tier]),
	}
}

// add measures further workloads, with all plugins so far turned on together.
func (s *schedule) add(ctx context.Context, tier results.Tier, workloads ...string) error {
	var plugins []string
	for _, subject := range s.subjects {
		plugins = append(plugins, subject.Plugins()...)
	}
	slices.Sort(plugins)
	plugin := strings.Join(slices.Compact(plugins), "+")
	for _, workload := range workloads {
		measured := false
		for _, c := range s.subjects {
			measured = measured || c.Tier == tier && c.Plugin == plugin && c.WorkloadRef == workload
		}
		if measured {
			continue
		}
		b := s.batch(tier, []string{plugin}, workload)
		if b.Optional = true; workload != preemptionWorkload {
			b.Pods, b.WarmupPods = addedPods, addedWarmupPods
		}
		if err := s.take(ctx, b, true); err != nil {
			return err
		}
	}
	return nil
}

// take adds a batch to the first measurement. It gets a quarter of the time
// that is left, so that some remains for the batches and retakes to come.
func (s *schedule) take(ctx context.Context, b measure.Batch, added bool) error {
	if err := s.convictEarly(ctx); err != nil {
		s.skipped = append(s.skipped, fmt.Sprintf("measuring stopped before %s, since %v", b, errConvicted))
		return err
	}
	start := awake.Now()
	b.Target, b.Deadline = start.Add(s.deadline.Sub(start)/4), s.deadline
	var base, head *results.Result
	err := errOvertime
	if len(s.subjects) == 0 || start.Before(s.deadline) {
		base, head, err = s.from.Take(ctx, b)
	}
	switch {
	case errors.Is(err, errOvertime) && len(s.subjects) > 0:
		s.unmeasured = append(s.unmeasured, fmt.Sprintf("%s, since %s", b, moreTime))
		return nil
	case errors.Is(err, measure.ErrNoBase):
		s.skip(b, err)
		return nil
	case err != nil:
		return err
	}
	join(&s.base, base)
	join(&s.head, head)

	var comparisons []results.Comparison
	rounds := 0
	for _, f := range head.Folders {
		for _, c := range f.Run.Plan.Comparisons {
			comparisons, rounds = append(comparisons, c), rounds+c.Rounds
		}
	}
	for _, c := range comparisons {
		again := b
		again.Plugins, again.Optional = []string{c.Plugin}, false
		if len(b.Workloads) > 0 {
			again.Workloads = []string{c.WorkloadRef}
		}
		subject := &subject{Comparison: &c, batch: again, added: added, roundTime: awake.Since(start) / time.Duration(max(rounds, 1))}
		subject.record(head, b)
		s.subjects[c.ID()] = subject
	}
	return nil
}

// record notes how much of a batch a result has of the subject.
func (c *subject) record(head *results.Result, b measure.Batch) {
	for _, series := range head.Series {
		if series.Name == c.timeKey().name {
			c.covered = c.covered || slices.ContainsFunc(series.Iterations, func(pods int) bool { return pods >= c.Pods })
			c.short = c.short || series.Unit == results.UnitTime && len(series.Values) < b.Rounds
		}
	}
}

func (s *schedule) skip(b measure.Batch, err error) {
	s.skipped = append(s.skipped, fmt.Sprintf("%s was not measured: %s", b, strings.ReplaceAll(err.Error(), "\n", ": ")))
}

// join adds to a result one that has other benchmarks.
func join(all, more *results.Result) {
	all.Folders, all.Series = append(all.Folders, more.Folders...), append(all.Series, more.Series...)
	all.Warnings, all.Unread = append(all.Warnings, more.Warnings...), append(all.Unread, more.Unread...)
	all.Failures = append(all.Failures, more.Failures...)
}

const noGrowth = "profiles of both sides show no function that grew; they cover few pods"

// profile takes both sides' profiles where the worst row regressed, and names the
// functions that grew. If none did, it tries the worst row of another tier.
func (s *schedule) profile(ctx context.Context, v *Verdict) {
	var done []*subject
	for _, r := range v.Rows {
		c := s.subjects[comparisonID(r.Name)]
		if c == nil || !r.Judged || r.Status != Regressed || slices.ContainsFunc(done, func(d *subject) bool { return d.Tier == c.Tier }) {
			continue
		}
		done = append(done, c)
		b := c.batch
		b.Rounds, b.Profiles = 1, true
		fmt.Fprintf(s.progress, "taking profiles of %s\n", c.Key())
		base, head, err := s.from.Take(ctx, b)
		if err != nil {
			v.Warnings = append(v.Warnings, "no profiles were taken: "+strings.ReplaceAll(err.Error(), "\n", ": "))
			return
		}
		if v.explain(base, head); len(v.Grown) > 0 {
			return
		}
	}
	if len(done) > 0 {
		v.Warnings = append(v.Warnings, noGrowth)
	}
}
