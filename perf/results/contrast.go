package results

import (
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// Additive reports whether the series is one of schedbench's, in a [Metric] that is additive.
func (s *Series) Additive() bool {
	key, ours := s.Name.Key()
	m, _ := key.Tier.Metric(s.Unit)
	return ours && m.Additive
}

// Estimate summarises the rounds: by their mean if the series is additive, so
// that a slow pod counts even if most rounds miss it, and else by their median.
// The mean of a rate is the inverse of its mean cost.
func (s *Series) Estimate() Estimate {
	switch {
	case !s.Additive():
		return Median(s.Values)
	case s.HigherIsBetter && slices.Min(s.Values) > 0:
		e, _ := s.Stopping.ratioOfMeans(slices.Repeat([]float64{1}, len(s.Values)), inverses(s.Values))
		return e
	}
	e := s.Stopping.Mean(s.Values)
	if e.Bounded() && slices.Min(s.Values) >= 0 {
		e.Lo = max(e.Lo, 0)
	}
	return e
}

// Contrast compares an arm with its reference over the rounds that both finished.
type Contrast struct {
	// Overhead is the arm's cost ÷ the reference's, where the cost of a rate is
	// its inverse. It is nil if the reference costs nothing.
	Overhead *Estimate
	// Difference is the arm's value less the reference's, in the series' unit.
	Difference Estimate
	// P is the two-sided p-value of the hypothesis that both cost the same. It is 1 below [MinRounds].
	P float64
}

// Compare contrasts two series of one unit, by means or medians as
// [Series.Estimate] does. ok is false if they have no round in common.
func Compare(arm, reference *Series) (c Contrast, ok bool) {
	values, bases := pairs(arm, reference)
	if len(values) == 0 {
		return Contrast{}, false
	}
	differences := make([]float64, len(values))
	for i := range values {
		differences[i] = values[i] - bases[i]
	}
	if !arm.Additive() {
		if overhead, ok := Overhead(arm, reference); ok {
			c.Overhead = &overhead
		}
		c.Difference, c.P = Median(differences), signTest(differences)
		return c, true
	}
	c.Difference = arm.Stopping.Mean(differences)
	c.P = arm.Stopping.pValueOfMean(c.Difference.Center, differences)
	switch positive := slices.Min(values) > 0 && slices.Min(bases) > 0; {
	case positive && arm.HigherIsBetter:
		overhead, p := arm.Stopping.ratioOfMeans(inverses(values), inverses(bases))
		rate := 1 / stats.Mean(inverses(bases))
		c = Contrast{Overhead: &overhead, P: p, Difference: c.Difference}
		c.Difference.Center = rate/overhead.Center - rate
		if overhead.Bounded() {
			c.Difference.Lo, c.Difference.Hi = rate/overhead.Hi-rate, rate/overhead.Lo-rate
		}
	case positive:
		overhead, p := arm.Stopping.ratioOfMeans(values, bases)
		c.Overhead, c.P = &overhead, p
	case slices.Min(bases) > 0 && !arm.HigherIsBetter:
		// The arm costs nothing in some round, which has no logarithm.
		base, d := stats.Mean(bases), c.Difference
		c.Overhead = &Estimate{Center: 1 + d.Center/base, Lo: 1 + d.Lo/base, Hi: 1 + d.Hi/base, N: d.N}
	}
	return c, true
}

// pairs returns the two series' values in the rounds that both have.
func pairs(arm, reference *Series) (values, bases []float64) {
	j := 0
	for i, value := range arm.Values {
		for j < len(reference.Values) && reference.Round(j) < arm.Round(i) {
			j++
		}
		if j < len(reference.Values) && reference.Round(j) == arm.Round(i) {
			values, bases = append(values, value), append(bases, reference.Values[j])
		}
	}
	return values, bases
}

func inverses(values []float64) []float64 {
	inverted := make([]float64, len(values))
	for i, v := range values {
		inverted[i] = 1 / v
	}
	return inverted
}

// signTest is the two-sided p-value of the hypothesis that the median difference is 0.
func signTest(differences []float64) float64 {
	above, below := 0, 0
	for _, d := range differences {
		if d > 0 {
			above++
		} else if d < 0 {
			below++
		}
	}
	if len(differences) < MinRounds || above+below == 0 {
		return 1
	}
	return min(1, 2*stats.BinomialDist{N: above + below, P: 0.5}.CDF(float64(min(above, below))))
}
