package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/verdict"
)

// retakes is how often a row may be measured again. Each retake is judged on its own
// samples alone, at an equal share of the level. Adding samples to the first
// ones until a row is significant would raise the false-alarm rate.
const retakes = 2

// What would settle a row that the gate has measured.
const (
	MoreTime   = "the time ran out; raise --time-limit"
	moreRounds = "raise --rounds or --sample-time"
)

// largeRegression is how many times its threshold a row must be worse by to be measured again at once.
const largeRegression = 4

// looksLarge reports whether a row's first measurement leaves little doubt that it regressed.
func looksLarge(p *judge.Pair) bool {
	isLarge := p.Worsening() >= largeRegression*p.Threshold
	if results.MetricOf(p.Key()).Footprint {
		return isLarge && p.NeedsRetake() // Its one round is too few for a test.
	}
	return p.Status == verdict.Regressed && (isLarge || p.Exact)
}

// retakeEarly measures large regressions again before the rest is measured, which a slow
// guest would leave no time for. It returns errRowFailed if one is confirmed. If none is, the retake
// is dropped, and the rows keep their first result.
func (s *Schedule) retakeEarly(ctx context.Context) error {
	if s.Whole {
		return nil
	}
	v, pairs, err := s.screen()
	if err != nil || len(v.Failures) > 0 {
		return err
	}
	large := slices.DeleteFunc(pairs, func(p *judge.Pair) bool {
		subject := s.subjects[p.ID]
		return subject == nil || subject.screened || !p.Judged || !looksLarge(p)
	})
	for _, subject := range s.subjects {
		subject.screened = true
	}
	failed, err := s.retake(ctx, large, 1)
	if failed {
		s.retakenEarly = large
		return errRowFailed
	}
	if errors.Is(err, ErrOvertime) {
		return nil // The batch that comes next is noted as unmeasured.
	}
	return err
}

// settle measures rows again until one is confirmed to fail, all are cleared, or the time is up.
func (s *Schedule) settle(ctx context.Context, pairs []*judge.Pair) (err error) {
	failed := len(s.retakenEarly) > 0
	if !failed {
		failed, err = s.retake(ctx, pairs, 1)
	}
	if err == nil && !failed {
		err = s.lookForSlowPods(ctx, pairs)
	}
	if err == nil && !failed {
		failed, err = s.retake(ctx, pairs, 2)
	}
	if err != nil && !errors.Is(err, ErrOvertime) {
		return err
	}
	for _, p := range pairs {
		subject := s.subjects[p.ID]
		if !p.Judged || subject == nil {
			continue
		}
		if p.Unconfirmed && p.Status == verdict.Unchanged && (p.Steady() || p.P <= judge.Alpha) {
			p.WorsenTo(verdict.Inconclusive, "it may have regressed, but that was not confirmed")
		}
		if p.Status == verdict.Inconclusive && fuelExcuses(subject, p, pairs) {
			p.Judged = false
		}
		switch {
		case !p.NeedsRetake() || p.Code() != exit.Inconclusive:
		case failed:
			p.AddNote("the gate stopped measuring once another row had failed")
		case subject.short || err != nil:
			p.AddNote(MoreTime)
		default:
			p.AddNote(moreRounds)
		}
	}
	return nil
}

// mostExcused is the largest slowdown that fuel can put down to the machine. Fuel does not see a guest wait, or the host work for it.
const mostExcused = 0.25

// fuelExcuses reports whether a doubt can be let go: it is about the time on a workload that the gate added, where fuel is no worse.
func fuelExcuses(subject *subject, p *judge.Pair, pairs []*judge.Pair) bool {
	if !subject.added || p.Key() != subject.timeRow() || p.HasBudget() || subject.hasSlowPod || p.Worsening() > mostExcused {
		return false
	}
	fuel := find(pairs, results.Row{Benchmark: p.Benchmark, Unit: results.UnitGuestFuel})
	return fuel != nil && fuel.Judged && fuel.Code() == exit.OK
}

// retake measures again the comparisons of the rows that need it, the likeliest to fail first, and stops at
// the first that does, unless the schedule is Whole. Those rows share the retake's level. number counts the retakes from 1.
func (s *Schedule) retake(ctx context.Context, pairs []*judge.Pair, number int) (failed bool, err error) {
	waiting := slices.DeleteFunc(slices.Clone(pairs), func(p *judge.Pair) bool { return !p.NeedsRetake() || s.subjects[p.ID] == nil })
	slices.SortStableFunc(waiting, func(a, b *judge.Pair) int {
		return cmp.Or(retakeRank(a)-retakeRank(b), cmp.Compare(b.Worsening(), a.Worsening()))
	})
	levelOfRow := judge.Alpha / retakes / float64(len(waiting))
	for len(waiting) > 0 && !failed {
		subject := s.subjects[waiting[0].ID]
		var own, others []*judge.Pair
		for _, p := range waiting {
			if p.ID == subject.ID() {
				own = append(own, p)
			} else {
				others = append(others, p)
			}
		}
		waiting = others
		b, fits := s.retakeBatch(subject, own, number)
		if !fits {
			subject.short = true
			continue
		}
		fmt.Fprintf(s.Progress, "measuring %s again\n", subject.Key())
		fresh, err := s.takeFresh(ctx, subject, b)
		if err != nil {
			return false, err
		}
		fresh = slices.DeleteFunc(fresh, func(p *judge.Pair) bool { return find(own, p.Key()) == nil })
		judge.Decide(fresh, s.design(levelOfRow*float64(len(own))))
		for _, p := range fresh {
			replace(find(own, p.Key()), p)
			failed = failed || p.Code() == exit.Failed && !s.Whole
		}
	}
	return failed, nil
}

// retakeRank puts rows that fail before those in doubt, and among either the cycle tier's first, whose rounds cost least.
func retakeRank(p *judge.Pair) (rank int) {
	if p.Code() != exit.Failed {
		rank += 2
	}
	if p.Comparison.Tier != results.Cycle {
		rank++
	}
	return rank
}

// replace puts a row's retake in its place, with a note of what it was.
func replace(first, retaken *judge.Pair) {
	retaken.AddNote("measured again")
	if first.Compared() {
		retaken.AddNote("at first " + human.Change(first.Change))
	}
	*first = *retaken
}

// retakeBatch sizes the retake of some of a subject's rows, and reports whether there is time for it.
func (s *Schedule) retakeBatch(subject *subject, own []*judge.Pair, number int) (b measure.Batch, fits bool) {
	b, fits = s.timedRetake(subject, own, number)
	timed := false
	for _, p := range own {
		needed := subject.batchFor(p.Key())
		if needed.FootprintRounds > 0 && p.HasBudget() {
			needed.FootprintRounds = stats.MinRounds // A budget takes an interval.
		}
		b.Fuel = b.Fuel || needed.Fuel
		b.FootprintRounds = max(b.FootprintRounds, needed.FootprintRounds)
		timed = timed || !needed.Fuel && needed.FootprintRounds == 0
	}
	if !timed {
		b.Rounds = 1
		fits = subject.roundTime*time.Duration(1+b.FootprintRounds) <= awake.Until(s.deadline)
	}
	b.Rounds = max(b.Rounds, b.FootprintRounds)
	return b, fits
}

// timedRetake is retakeBatch for the rows that every round gives.
func (s *Schedule) timedRetake(subject *subject, own []*judge.Pair, number int) (b measure.Batch, fits bool) {
	left := awake.Until(s.deadline)
	// If only some rounds include the slow pod, the variance is too high for significance. Make each round time every pod.
	if p := find(own, subject.timeRow()); p != nil && p.Status != verdict.Regressed {
		long, roundTime, needed := subject.everyPod(own)
		long.Rounds = stats.MinRounds // Such rounds are steady.
		if needed && time.Duration(long.Rounds)*roundTime <= left {
			return long, true
		}
		if needed && subject.hasSlowPod {
			return long, false
		}
	}
	b = subject.batch
	clearlyWorse := slices.ContainsFunc(own, func(p *judge.Pair) bool { return p.Mean && p.Status == verdict.Regressed })
	if number == 1 && clearlyWorse {
		b.Rounds = max(b.Rounds, stats.MinRounds) // Such a mean takes few rounds to confirm.
	} else {
		b.Rounds *= 1 + number
	}
	return b, subject.roundTime*time.Duration(min(b.Rounds, stats.MinRounds)) <= left
}

// takeFresh takes a batch, and returns its rows, not yet decided.
func (s *Schedule) takeFresh(ctx context.Context, subject *subject, b measure.Batch) ([]*judge.Pair, error) {
	b.Target = s.deadline
	b.Deadline = s.deadline
	base, head, err := s.sample(ctx, b)
	if err != nil {
		return nil, err
	}
	subject.record(head, b)
	v, fresh, err := judge.Match(base, head, s.Policy, s.conditions())
	if err == nil {
		err = v.Err()
	}
	return fresh, err
}

// lookForSlowPods times every pod once wherever no round has, since one that was missed
// could be the slow one. A row that is then beyond its threshold needs a retake.
func (s *Schedule) lookForSlowPods(ctx context.Context, pairs []*judge.Pair) error {
	for _, p := range pairs {
		subject := s.subjects[p.ID]
		if subject == nil || subject.covered || p.Key() != subject.timeRow() || p.NeedsRetake() {
			continue
		}
		b, roundTime, needed := subject.everyPod(pairs)
		if !needed || roundTime > awake.Until(s.deadline) {
			continue
		}
		b.Rounds = 1
		fmt.Fprintf(s.Progress, "timing every pod of %s\n", subject.Key())
		fresh, err := s.takeFresh(ctx, subject, b)
		if err != nil {
			return err
		}
		judge.Decide(fresh, s.design(judge.Alpha))
		if whole := subject.timePair(fresh); whole != nil && whole.Worsening() > p.Threshold {
			subject.hasSlowPod = true
			p.Unconfirmed = true
			p.AddNote("one round with every pod gave " + human.Change(whole.Change))
			return nil // The time that is left goes to the retake.
		}
	}
	return nil
}
