package stats

import (
	"math"
	"slices"

	moremath "github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"
)

// Confidence is the level of an interval, unless another is asked for. It is benchstat's default.
const Confidence = 0.95

// Alpha is the chance that such an interval misses the truth.
const Alpha = 1 - Confidence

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
func Median(values []float64) Estimate { return summarize(benchmath.AssumeNothing, values) }

// Mode summarises values that have no noise, as benchstat does: by the commonest, with their range as its interval.
func Mode(values []float64) Estimate { return summarize(benchmath.AssumeExact, values) }

func summarize(assumption benchmath.Assumption, values []float64) Estimate {
	summary := assumption.Summary(newSample(values), Confidence)
	return Estimate{Center: summary.Center, Lo: summary.Lo, Hi: summary.Hi, N: len(values)}
}

// newSample copies the values, since benchmath sorts them in place, which would destroy the pairing by round.
func newSample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

// Average is the mean of values, with no interval.
func Average(values []float64) float64 { return moremath.Mean(values) }

// StdDev is the standard deviation of a sample.
func StdDev(values []float64) float64 { return moremath.StdDev(values) }

// Quantile interpolates the value below which a share of the values lie. For 0.5 it is their median.
func Quantile(values []float64, share float64) float64 {
	return moremath.Sample{Xs: values}.Quantile(share)
}

// Differences subtracts each round of base from the same round of head. They have the same length.
func Differences(base, head []float64) []float64 {
	differences := make([]float64, len(base))
	for i := range base {
		differences[i] = head[i] - base[i]
	}
	return differences
}

// Change is head ÷ base - 1, with the sign of head - base. It is infinite for a change from 0.
func Change(base, head float64) float64 {
	if base == head {
		return 0
	}
	return (head - base) / math.Abs(base)
}
