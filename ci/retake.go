package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/perf/results"
)

// retakes is how often a suspect row may be measured again. Each retake is
// judged on its own samples alone, at an equal share of alpha. Adding samples to
// the first ones until a row is significant would raise the false-alarm rate.
const retakes = 2

// What would settle a row that the gate has measured.
const (
	moreTime   = "the time ran out; raise --time-limit"
	moreRounds = "raise --rounds or --sample-time"
)

// A round of the cycle tier times every pod of the workload if that takes at
// most ten times the sample time. A fifth of a pass leaves room for error.
const (
	passesPerSample = 5
	// wholeRounds is the size of a retake in such rounds, which are long and steady.
	wholeRounds   = results.MinRounds
	maxSampleTime = 10 * time.Second
)

// gross is how many times its threshold a row must be worse by to be measured again at once.
const gross = 4

// convictEarly measures grossly regressed rows again before the rest is measured, which a slow
// guest would leave no time for. It returns errConvicted if one fails. If none does, the retake
// is dropped, and the rows keep their first result.
func (s *schedule) convictEarly(ctx context.Context) error {
	v, all, err := s.screen()
	if err != nil || len(v.Failures) > 0 {
		return err
	}
	all = slices.DeleteFunc(all, func(c *comparison) bool {
		subject := s.subjects[comparisonID(c.Name)]
		return subject == nil || subject.tried || !c.Judged || c.Status != Regressed || c.worsening() < gross*c.Threshold
	})
	for _, subject := range s.subjects {
		subject.tried = true
	}
	switch failed, err := s.retake(ctx, all, 1); {
	case failed:
		s.convicted = all
		return errConvicted
	case errors.Is(err, errOvertime):
		return nil // The batch that comes next is noted as unmeasured.
	default:
		return err
	}
}

// settle measures suspect rows again until one is shown to fail, all are cleared, or the time is up.
func (s *schedule) settle(ctx context.Context, all []*comparison) (err error) {
	failed := len(s.convicted) > 0
	if !failed {
		failed, err = s.retake(ctx, all, 1)
	}
	if err == nil && !failed {
		err = s.probe(ctx, all)
	}
	if err == nil && !failed {
		failed, err = s.retake(ctx, all, 2)
	}
	if err != nil && !errors.Is(err, errOvertime) {
		return err
	}
	for _, c := range all {
		subject := s.subjects[comparisonID(c.Name)]
		if !c.Judged || subject == nil {
			continue
		}
		if c.leansWorse && c.Status == Unchanged && (c.kind.steady || c.P <= alpha) {
			c.worsenTo(Inconclusive, "it may have regressed, but that was not confirmed")
		}
		c.Note = strings.Replace(c.Note, moreSamples, "", 1)
		switch {
		case !c.suspect() || c.code() != exit.Inconclusive:
		case failed:
			c.addNote("the gate stopped measuring once another row had failed")
		case subject.short || err != nil:
			c.addNote(moreTime)
		default:
			c.addNote(moreRounds)
		}
	}
	return nil
}

// suspect reports whether more samples could clear or convict a row.
func (c *comparison) suspect() bool {
	doubtful := c.Status == Regressed || c.Status == OverBudget || c.Status == Inconclusive && !c.lacksReference && !c.methodsDiffer()
	return c.Judged && (doubtful || c.leansWorse || c.nearThreshold)
}

// retake measures the suspects' comparisons one by one, the likeliest to fail
// first, and stops at the first that does. The suspects share the retake's level.
func (s *schedule) retake(ctx context.Context, all []*comparison, retake int) (failed bool, err error) {
	suspects := slices.DeleteFunc(slices.Clone(all), func(c *comparison) bool { return !c.suspect() || s.subjects[comparisonID(c.Name)] == nil })
	rank := func(c *comparison) (rank int) {
		if c.code() != exit.Failed {
			rank += 2
		}
		if c.Name.Base() != results.Cycle.Info().Benchmark {
			rank++ // Its rounds cost more.
		}
		return rank
	}
	slices.SortStableFunc(suspects, func(a, b *comparison) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(b.worsening(), a.worsening())) })
	level := alpha / retakes / float64(len(suspects))
	for len(suspects) > 0 && !failed {
		subject, rows := s.subjects[comparisonID(suspects[0].Name)], map[rowKey]*comparison{}
		for _, c := range suspects {
			if comparisonID(c.Name) == subject.ID() {
				rows[c.key()] = c
			}
		}
		b, fits := s.retakeBatch(subject, all, rows, retake)
		suspects = slices.DeleteFunc(suspects, func(c *comparison) bool { return rows[c.key()] != nil })
		if !fits {
			subject.short = true
			continue
		}
		fmt.Fprintf(s.progress, "measuring %s again\n", subject.Key())
		fresh, err := s.again(ctx, subject, b)
		if err != nil {
			return false, err
		}
		fresh = slices.DeleteFunc(fresh, func(c *comparison) bool { return rows[c.key()] == nil })
		decide(fresh, level*float64(len(rows)), s.from.Paired())
		for _, c := range fresh {
			before := rows[c.key()]
			if c.addNote("measured again"); before.compared() {
				c.Note += fmt.Sprintf("; at first %s (p=%.3f)", signedPercent(before.Change), before.P)
			}
			*before, failed = *c, failed || c.code() == exit.Failed
		}
	}
	return failed, nil
}

// retakeBatch sizes a retake, and reports whether there is time for it.
func (s *schedule) retakeBatch(subject *subject, all []*comparison, rows map[rowKey]*comparison, retake int) (b measure.Batch, fits bool) {
	left := awake.Until(s.deadline)
	// Rounds that catch a rare slow pod only now and then scatter too much to convict it.
	if c := rows[subject.timeKey()]; c != nil && c.Status != Regressed {
		if b, roundTime, partial := subject.wholePasses(all); partial && wholeRounds*roundTime <= left {
			b.Rounds = wholeRounds
			return b, true
		} else if partial && c.probed {
			return b, false
		}
	}
	// A mean that is clearly worse takes few rounds to confirm.
	plain := retake == 1 && slices.ContainsFunc(slices.Collect(maps.Values(rows)), func(c *comparison) bool { return c.Mean && c.Status == Regressed })
	if b = subject.batch; plain {
		b.Rounds = max(b.Rounds, results.MinRounds)
	} else {
		b.Rounds *= 1 + retake
	}
	return b, subject.roundTime*time.Duration(min(b.Rounds, results.MinRounds)) <= left
}

// again takes a batch, and returns its rows, not yet decided.
func (s *schedule) again(ctx context.Context, subject *subject, b measure.Batch) ([]*comparison, error) {
	b.Target, b.Deadline = s.deadline, s.deadline
	base, head, err := s.from.Take(ctx, b)
	if err != nil {
		return nil, err
	}
	subject.record(head, b)
	v, fresh, err := match(base, head, s.policy, s.added)
	if err == nil && len(v.Failures) > 0 {
		err = exit.With(exit.Failed, errors.New(strings.Join(v.Failures, "\n")))
	}
	return fresh, err
}

// timeKey names the row of the guest's time for a pod, or that of a program's own plugin.
func (c *subject) timeKey() rowKey {
	arm := results.ArmWasm
	if len(c.Arms) > 0 && !slices.Contains(c.Arms, arm) {
		arm = c.Arms[len(c.Arms)-1]
	}
	return rowKey{results.Name(c.ID() + "/arm=" + arm), results.UnitTime}
}

// timeRow returns the row that timeKey names, if it is the cycle tier's and is judged.
func (c *subject) timeRow(all []*comparison) *comparison {
	i := slices.IndexFunc(all, func(row *comparison) bool { return row.key() == c.timeKey() && row.Judged && row.compared() })
	if i < 0 || c.Tier != results.Cycle {
		return nil
	}
	return all[i]
}

// wholePasses returns a batch in which every round times every pod, and about how
// long such a round takes. partial is false if the subject's rounds do so already.
func (c *subject) wholePasses(all []*comparison) (b measure.Batch, roundTime time.Duration, partial bool) {
	row := c.timeRow(all)
	if row == nil {
		return b, 0, false
	}
	pass := func(s *results.Series) time.Duration {
		return time.Duration(results.Mean(s.Values).Center) * time.Duration(c.Pods)
	}
	base, head := pass(row.base.series), pass(row.head.series)
	b = c.batch
	// The harness's own work can be what keeps a pass from fitting, hence at least twice the sample time.
	b.SampleTime = min(max(max(base, head)/passesPerSample, 2*b.SampleTime).Round(time.Millisecond), maxSampleTime)
	// Warming up and counting allocations take each side about one and a half sample times.
	roundTime = c.roundTime + base + head + 3*b.SampleTime
	return b, roundTime, b.SampleTime > c.batch.SampleTime && slices.Min(row.head.series.Iterations) < c.Pods
}

// probe times every pod once wherever no round has, since one that was missed
// could be the slow one. A row that is then beyond its threshold becomes suspect.
func (s *schedule) probe(ctx context.Context, all []*comparison) error {
	for _, c := range all {
		subject := s.subjects[comparisonID(c.Name)]
		if subject == nil || subject.covered || c.key() != subject.timeKey() || c.suspect() {
			continue
		}
		b, roundTime, partial := subject.wholePasses(all)
		if !partial || roundTime > awake.Until(s.deadline) {
			continue
		}
		b.Rounds = 1
		fmt.Fprintf(s.progress, "timing every pod of %s\n", subject.Key())
		fresh, err := s.again(ctx, subject, b)
		if err != nil {
			return err
		}
		decide(fresh, alpha, s.from.Paired())
		if row := subject.timeRow(fresh); row != nil && row.worsening() > c.Threshold {
			c.leansWorse, c.probed = true, true
			c.addNote("one round with every pod gave " + signedPercent(row.Change))
			return nil // The time that is left goes to the retake.
		}
	}
	return nil
}

// unseenPods names the comparisons in which a slow pod could have been missed, unless the gate has failed anyway.
func (s *schedule) unseenPods(all []*comparison) (warnings []string) {
	if slices.ContainsFunc(all, func(c *comparison) bool { return c.code() == exit.Failed }) {
		return nil
	}
	for _, subject := range s.subjects {
		if !subject.covered && subject.timeRow(all) != nil {
			warnings = append(warnings, fmt.Sprintf("no round of %s timed all %d pods, so a rare slow one could have been missed; raise --time-limit", subject.Key(), subject.Pods))
		}
	}
	slices.Sort(warnings)
	return warnings
}
