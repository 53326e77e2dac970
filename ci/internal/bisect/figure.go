package bisect

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/verdict"
)

// figure returns what a result says of a row in one arm: its overhead, if that is what the gate judged.
func figure(row verdict.Row, r *results.Result, arm string) (results.Figure, error) {
	if len(r.Failures) > 0 {
		return results.Figure{}, errors.New(strings.Join(r.Failures, "\n"))
	}
	group := results.GroupOf(row.Row)
	for _, g := range r.Groups() {
		if g.Row != group || g.Arm(arm) == nil {
			continue
		}
		var reference *results.Series
		if row.Reference != "" {
			reference = g.Arm(row.Reference)
		}
		if f := results.Tracked(g.Arm(arm), reference); f.Reference == row.Reference {
			return f, nil
		}
	}
	return results.Figure{}, errors.New("it gave no " + row.Title())
}

// scaled returns a figure's terms on a scale where changes add up and more is worse:
// their logarithms, or for a count the terms themselves.
func scaled(row verdict.Row, f results.Figure) []float64 {
	return results.CostTerms(f, !results.MetricOf(row.Row).Count, row.HigherIsBetter)
}

// worsenings says how much worse the head was in each round, for the search.
func (s *bisection) worsenings(base, head results.Figure) []float64 {
	if !s.byMeans {
		// Every term of a mean depends on all the rounds, so a stall could not be trimmed from those.
		base = results.Figure{Terms: base.Rounds}
		head = results.Figure{Terms: head.Rounds}
	}
	rounds := min(len(base.Terms), len(head.Terms))
	return stats.Differences(scaled(s.row, base)[:rounds], scaled(s.row, head)[:rounds])
}

// fraction turns a worsening on the scale of the search into a change of the row.
func fraction(row verdict.Row, by float64) float64 {
	if row.HigherIsBetter {
		by = -by
	}
	if results.MetricOf(row.Row).Count {
		return stats.Change(row.Base.Center, row.Base.Center+by)
	}
	return math.Expm1(by)
}

// change is how a row differs between two commits, over all rounds that they shared. It goes by the
// figures that the gate and the report give for those rounds, with none trimmed. It is nil if there are none.
func (s *bisection) change(row verdict.Row, before, after git.Commit) *stats.Estimate {
	session := s.sessions[sessionKey{base: s.built[before.Hash].SHA256, head: s.built[after.Hash].SHA256}]
	if session == nil {
		return nil
	}
	baseResult, headResult, err := session.All()
	if err != nil {
		return nil
	}
	base, baseErr := figure(row, baseResult, row.Arm)
	head, headErr := figure(row, headResult, row.Arm)
	if baseErr != nil || headErr != nil {
		return nil
	}
	if row.Exact {
		change := stats.Change(base.Center, head.Center)
		return &stats.Estimate{Center: change, Lo: change, Hi: change, N: head.N}
	}
	worsening := stats.MeanDifference(scaled(row, base), scaled(row, head), session.Paired() && base.N == head.N)
	lo, hi := worsening.Bounds(stats.Alpha)
	lo = fraction(row, lo)
	hi = fraction(row, hi)
	return &stats.Estimate{Center: fraction(row, worsening.Center), Lo: min(lo, hi), Hi: max(lo, hi), N: head.N}
}

// timeChange measures what the slowdown between two commits costs in time, where the search has followed fuel. It is nil if that fails.
func (s *bisection) timeChange(ctx context.Context, before, after git.Commit) *stats.Estimate {
	b := s.batch
	b.Fuel = false
	b.Rounds = max(s.gate.Measure.Rounds, stats.MinRounds)
	session, err := s.session(before, after, nil)
	if err == nil {
		_, _, err = session.Take(ctx, b)
	}
	if err != nil {
		return nil
	}
	return s.change(s.timeRow, before, after)
}
