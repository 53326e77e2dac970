package bisect

import (
	"errors"
	"math"
	"strings"

	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// figure returns what a result says of the row in one arm: its overhead, if that is what the gate judged.
func (s *bisection) figure(r *results.Result, arm string) (results.Figure, error) {
	if len(r.Failures) > 0 {
		return results.Figure{}, errors.New(strings.Join(r.Failures, "\n"))
	}
	group := results.GroupOf(s.row.Row)
	for _, g := range r.Groups() {
		if g.Row != group || g.Arm(arm) == nil {
			continue
		}
		var reference *results.Series
		if s.row.Reference != "" {
			reference = g.Arm(s.row.Reference)
		}
		if f := results.Tracked(g.Arm(arm), reference); f.Reference == s.row.Reference {
			return f, nil
		}
	}
	return results.Figure{}, errors.New("it gave no " + s.row.Title())
}

// scaled returns a figure's terms on a scale where changes add up and more is worse:
// their logarithms, or for a count the terms themselves.
func (s *bisection) scaled(f results.Figure) []float64 {
	return results.CostTerms(f, !results.MetricOf(s.row.Row).Count, s.row.HigherIsBetter)
}

// worsenings says how much worse the head was in each round, for the search.
func (s *bisection) worsenings(base, head results.Figure) []float64 {
	if !s.byMeans {
		// Every term of a mean depends on all the rounds, so a stall could not be trimmed from those.
		base = results.Figure{Terms: base.Rounds}
		head = results.Figure{Terms: head.Rounds}
	}
	rounds := min(len(base.Terms), len(head.Terms))
	return stats.Differences(s.scaled(base)[:rounds], s.scaled(head)[:rounds])
}

// fraction turns a worsening on the scale of the search into a change of the row.
func (s *bisection) fraction(by float64) float64 {
	if s.row.HigherIsBetter {
		by = -by
	}
	if results.MetricOf(s.row.Row).Count {
		return stats.Change(s.row.Base.Center, s.row.Base.Center+by)
	}
	return math.Expm1(by)
}

// change is how the row differs between two commits, over all rounds that they shared. It goes by the
// figures that the gate and the report give for those rounds, with none trimmed. It is nil if there are none.
func (s *bisection) change(before, after git.Commit) *stats.Estimate {
	session := s.sessions[sessionKey{base: s.built[before.Hash].SHA256, head: s.built[after.Hash].SHA256}]
	if session == nil {
		return nil
	}
	baseResult, headResult, err := session.All()
	if err != nil {
		return nil
	}
	base, baseErr := s.figure(baseResult, s.row.Arm)
	head, headErr := s.figure(headResult, s.row.Arm)
	if baseErr != nil || headErr != nil {
		return nil
	}
	worsening := stats.MeanDifference(s.scaled(base), s.scaled(head), session.Paired() && base.N == head.N)
	lo, hi := worsening.Bounds(stats.Alpha)
	lo = s.fraction(lo)
	hi = s.fraction(hi)
	return &stats.Estimate{Center: s.fraction(worsening.Center), Lo: min(lo, hi), Hi: max(lo, hi), N: head.N}
}
