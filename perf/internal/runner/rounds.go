package runner

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/internal/plan"
)

// tracked is a planned comparison with how far it has come. All of that is
// read from the store, so a resumed run decides as the first one would have.
type tracked struct {
	plan.Comparison
	plan  *plan.Plan
	store *store.Store
	// record is its entry in run.json, whose Rounds and Took change.
	record *results.Comparison
}

func track(p *plan.Plan, s *store.Store) []tracked {
	var all []tracked
	for _, c := range p.Comparisons {
		all = append(all, tracked{c, p, s, s.Run.Plan.Find(c.ID())})
	}
	return all
}

func (c tracked) failed() bool {
	return slices.ContainsFunc(c.store.Run.Failures, func(f results.Failure) bool { return f.Comparison == c.ID() })
}

// finishedRounds counts the rounds that every arm has.
func (c tracked) finishedRounds() int {
	rounds := math.MaxInt
	for _, arm := range c.Arms {
		rounds = min(rounds, len(c.store.Samples(c.Key(), arm)))
	}
	return rounds
}

func (c tracked) measuredPods(arm string) (pods int) {
	for _, sample := range c.store.Samples(c.Key(), arm) {
		pods += sample.Pods
	}
	return pods
}

// replan sets how many rounds a comparison with a precision is to have: one
// job more, unless it is out of time, or has seen every pod and is precise enough after enough rounds.
// The rule looks only at the interval's width, never at where it lies.
func (c tracked) replan() {
	done := c.finishedRounds()
	midRound := slices.ContainsFunc(c.Arms, func(arm string) bool { return c.store.Sample(c.Key(), arm, done+1) != nil })
	if c.Precision == 0 || done == 0 || midRound || c.failed() {
		return
	}
	perJob := c.Planner.RoundsPerJob(*c.record)
	covered := !slices.ContainsFunc(c.Arms, func(arm string) bool { return c.measuredPods(arm) < c.Pods })
	rounds := c.rounds()
	precise := covered && c.stopping().CanStop(done) && results.Precision(rounds) <= c.Precision && !results.RestsOnFewRounds(rounds)
	// Only the user's own limit is worth going without an interval.
	inTime := c.timeFor(perJob) <= c.timeAllowed() || done < stats.MinRounds && c.plan.Request.TimeLimit == 0
	c.record.Rounds = done
	if !precise && inTime {
		c.record.Rounds = max(done+perJob, stats.MinRounds)
	}
}

func (c tracked) stopping() stats.Stopping { return c.Stopping(results.CurrentMethod) }

// rounds returns the finished rounds in the tier's own unit.
func (c tracked) rounds() results.Group {
	unit := c.Tier.Info().Unit
	var group results.Group
	for _, arm := range c.Arms {
		series := results.NewSeries(results.Row{Benchmark: c.Key().Benchmark("", arm), Unit: unit})
		series.Stopping = c.stopping()
		for _, sample := range c.store.Samples(c.Key(), arm) {
			value, _ := sample.Value(unit)
			series.Values = append(series.Values, value)
		}
		group.Arms = append(group.Arms, series)
	}
	return group
}

// timeFor is about how long that many more rounds would take.
func (c tracked) timeFor(rounds int) time.Duration {
	if done := c.finishedRounds(); done > 0 {
		return c.record.Took * time.Duration(rounds) / time.Duration(done)
	}
	return c.RoundsEstimate(rounds)
}

// timeAllowed is how much longer the comparison's rounds may take.
func (c tracked) timeAllowed() time.Duration {
	limits, spent := tierLimits(c.plan, c.store, c.Tier)
	return min(limits.Each-c.record.Took, limits.All-spent)
}

// tierLimits returns a tier's limits, and how much of them its comparisons with a precision have spent.
func tierLimits(p *plan.Plan, s *store.Store, tier results.Tier) (limits plan.Limits, spent time.Duration) {
	var earlier time.Duration
	for _, info := range results.Tiers() {
		earlier += spent
		spent = 0
		for _, c := range s.Run.Plan.Comparisons {
			if c.Tier == info.Tier && c.Precision > 0 {
				spent += c.Took
			}
		}
		if info.Tier == tier {
			break
		}
	}
	return p.Limits(tier, earlier), spent
}

func (c tracked) describeRound(round int) string {
	switch {
	case c.Precision == 0:
		return fmt.Sprintf("round %d of %d", round, c.Rounds)
	case c.finishedRounds() < stats.MinRounds:
		return fmt.Sprintf("round %d", round)
	}
	return fmt.Sprintf("round %d, at ±%s", round, human.Fraction.Format(results.Precision(c.rounds())))
}

// timeLeft is about how long the run goes on if no precision is reached before its limit.
func timeLeft(p *plan.Plan, s *store.Store) (left time.Duration) {
	open := map[results.Tier]time.Duration{}
	for _, c := range track(p, s) {
		switch rounds := c.record.Rounds - c.finishedRounds(); {
		case c.failed():
			continue
		case c.Precision == 0:
			left += c.timeFor(rounds)
		case rounds > 0:
			limits, spent := tierLimits(p, s, c.Tier)
			open[c.Tier] = min(open[c.Tier]+max(c.timeAllowed(), 0), max(limits.All-spent, 0))
		}
		if c.record.Rounds > c.finishedRounds() {
			left += p.UntimedEstimate(c.Comparison, c.finishedRounds())
		}
		if !p.Request.NoProfiles && !s.Profiled(c.Key(), c.Arms[0]) {
			left += c.Planner.Estimate(*c.record).Profiles
		}
	}
	var rounds time.Duration
	for _, d := range open {
		rounds += d
	}
	if limit := p.Request.TimeLimit; limit > 0 {
		rounds = min(rounds, limit)
	}
	return left + rounds
}
