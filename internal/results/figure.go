package results

import (
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/stats"
)

// Figure is what some rounds say of a row: its own value, from [Summarize], or its [Overhead].
type Figure struct {
	stats.Estimate
	// Reference is the arm that an overhead is over, and "" for a value.
	Reference string
	// HigherIsBetter is never set for an overhead.
	HigherIsBetter bool
	// Mean is set if the estimate is made of the rounds' means, and not of their median.
	Mean bool
	// Rounds has the figure of each round by itself.
	Rounds []float64
	// Terms are what a test of the figure is given. If Mean is set they average to the
	// estimate, which the Rounds of a ratio or a rate do not. Otherwise they are the Rounds.
	Terms []float64
}

// Summarize gives a series' own figure: the mean of its rounds or their median,
// as [Metric.Mean] says. The mean of a rate is the inverse of its mean cost.
func Summarize(s *Series) Figure {
	f := Figure{HigherIsBetter: s.HigherIsBetter, Mean: s.Metric.Mean && !s.Exact, Rounds: s.Values, Terms: s.Values}
	switch {
	case s.Exact:
		f.Estimate = stats.Mode(s.Values)
	case !f.Mean:
		f.Estimate = stats.Median(s.Values)
	case s.HigherIsBetter && slices.Min(s.Values) > 0:
		ones := slices.Repeat([]float64{1}, len(s.Values))
		f.Estimate, _ = s.Stopping.RatioOfMeans(ones, inverses(s.Values))
		f.Terms = stats.RatioTerms(ones, inverses(s.Values))
	default:
		f.Estimate = s.Stopping.Mean(s.Values)
		if f.Bounded() && slices.Min(s.Values) >= 0 {
			f.Lo = max(f.Lo, 0)
		}
	}
	return f
}

// Overhead is an arm's cost ÷ its reference's, over the rounds that both finished. Under [Metric.Mean] that
// is the ratio of their means, and else the median of each round's ratio. The cost of a rate is its inverse,
// so above 1 is always worse. ok is false if there is no such round, or if the reference cost nothing in one.
func Overhead(arm, reference *Series) (f Figure, ok bool) {
	costs, bases := pairedCosts(arm, reference)
	if len(costs) == 0 {
		return Figure{}, false
	}
	f = Figure{Reference: reference.Arm, Mean: arm.Metric.Mean}
	for i := range costs {
		ratio := costs[i] / bases[i]
		if bases[i] <= 0 || math.IsInf(ratio, 0) || math.IsInf(bases[i], 0) {
			return Figure{}, false
		}
		f.Rounds = append(f.Rounds, ratio)
	}
	if f.Mean {
		f.Estimate, _ = arm.Stopping.RatioOfMeans(costs, bases)
		f.Terms = stats.RatioTerms(costs, bases)
	} else {
		f.Estimate = stats.Median(f.Rounds)
		f.Terms = f.Rounds
	}
	return f, true
}

// Tracked is the figure by which a row is followed from one result to the next. That is its overhead,
// which cancels the machine's drift. It is its own value if there is no overhead, as when
// reference is nil, or if it is a count, which does not drift.
func Tracked(s, reference *Series) Figure {
	if reference != nil && reference != s && !s.IsCount() {
		if overhead, ok := Overhead(s, reference); ok {
			return overhead
		}
	}
	return Summarize(s)
}

// CostTerms returns a figure's terms on a scale where more is worse. If logarithmic
// is set they are the terms of its logarithm, and its Rounds must be positive.
func CostTerms(f Figure, logarithmic, higherIsBetter bool) []float64 {
	terms := slices.Clone(f.Terms)
	switch {
	case logarithmic && f.Mean:
		terms = stats.LogTerms(terms)
	case logarithmic:
		for i := range terms {
			terms[i] = math.Log(terms[i])
		}
	}
	if higherIsBetter {
		for i := range terms {
			terms[i] = -terms[i]
		}
	}
	return terms
}

// pairedValues returns the two series' values in the rounds that both have.
func pairedValues(arm, reference *Series) (values, bases []float64) {
	j := 0
	for i, value := range arm.Values {
		for j < len(reference.Values) && reference.Round(j) < arm.Round(i) {
			j++
		}
		if j < len(reference.Values) && reference.Round(j) == arm.Round(i) {
			values = append(values, value)
			bases = append(bases, reference.Values[j])
		}
	}
	return values, bases
}

// pairedCosts is pairedValues with rates turned into costs.
func pairedCosts(arm, reference *Series) (costs, bases []float64) {
	costs, bases = pairedValues(arm, reference)
	if arm.HigherIsBetter {
		return inverses(costs), inverses(bases)
	}
	return costs, bases
}

func inverses(values []float64) []float64 {
	inverted := make([]float64, len(values))
	for i, v := range values {
		inverted[i] = 1 / v
	}
	return inverted
}
