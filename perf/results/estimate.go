package results

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// Confidence is the level of every interval. It is benchstat's default.
const Confidence = 0.95

// MinRounds is the fewest samples whose median has a finite interval at [Confidence].
const MinRounds = 6

// Estimate is a mean, a median or a ratio with its confidence interval.
type Estimate struct {
	// Lo and Hi are infinite below [MinRounds] samples.
	Center, Lo, Hi float64
	N              int
}

// Bounded reports whether there were enough samples for an interval.
func (e Estimate) Bounded() bool { return !math.IsInf(e.Lo, 0) && !math.IsInf(e.Hi, 0) }

// Precision is how far the interval reaches from the center on its longer side,
// as a fraction of the center. It is infinite if there is no interval.
func (e Estimate) Precision() float64 { return max(e.Hi-e.Center, e.Center-e.Lo) / math.Abs(e.Center) }

// Median estimates the median of values, which must not be empty, as benchstat does.
func Median(values []float64) Estimate {
	// NewSample sorts in place, which would destroy the pairing by round.
	sample := benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
	summary := benchmath.AssumeNothing.Summary(sample, Confidence)
	return Estimate{Center: summary.Center, Lo: summary.Lo, Hi: summary.Hi, N: len(values)}
}

// Ratios gives the cost of arm divided by that of reference in each round that
// both finished. For a rate, the cost is its inverse, so above 1 is always
// worse. It returns nil if a ratio is undefined, as with no allocations in the
// reference.
func Ratios(arm, reference *Series) []float64 {
	var ratios []float64
	values, bases := pairs(arm, reference)
	for i, cost := range values {
		base := bases[i]
		if arm.HigherIsBetter {
			cost, base = base, cost
		}
		if base <= 0 || math.IsInf(cost/base, 0) {
			return nil
		}
		ratios = append(ratios, cost/base)
	}
	return ratios
}

// Overhead estimates the median of [Ratios], if there are any. It overlooks a
// cost that most rounds miss; [Compare] does not.
func Overhead(arm, reference *Series) (Estimate, bool) {
	ratios := Ratios(arm, reference)
	if len(ratios) == 0 {
		return Estimate{}, false
	}
	return Median(ratios), true
}
