package results

import (
	"math"

	"github.com/aclements/go-moremath/stats"
)

// Mean estimates the mean of a fixed number of values, which must not be empty, with
// Student's interval. Like [Median] it has no interval below [MinRounds] values.
func Mean(values []float64) Estimate { return FixedRounds.Mean(values) }

// Mean is [Mean] for the values of rounds that ended by the rule s.
func (s Stopping) Mean(values []float64) Estimate {
	mean, margin := stats.Mean(values), s.marginOfMean(values)
	return Estimate{Center: mean, Lo: mean - margin, Hi: mean + margin, N: len(values)}
}

// marginOfMean is half the width of the mean's interval.
func (s Stopping) marginOfMean(values []float64) float64 {
	if len(values) < MinRounds {
		return math.Inf(1)
	}
	return studentsQuantile(len(values)) * s.standardError(values)
}

// studentsQuantile is how many standard errors the interval of n values reaches to each side.
func studentsQuantile(n int) float64 {
	return stats.InvCDF(stats.TDist{V: float64(n - 1)})((1 + Confidence) / 2)
}

func (s Stopping) standardError(values []float64) float64 {
	return math.Sqrt(stats.Variance(values) * s.varianceOfMean(len(values)))
}

// pValueOfMean is the two-sided p-value of a mean that lies at distance from
// what was expected, for values that scatter as the given ones do.
func (s Stopping) pValueOfMean(distance float64, values []float64) float64 {
	if len(values) < MinRounds || distance == 0 {
		return 1
	}
	t := math.Abs(distance) / s.standardError(values)
	if math.IsInf(t, 0) {
		return 0
	}
	return 2 * stats.TDist{V: float64(len(values) - 1)}.CDF(-t)
}

// ratioOfMeans estimates mean(costs) ÷ mean(bases) from pairs, by the delta
// method on the ratio's logarithm. All values are positive.
func (s Stopping) ratioOfMeans(costs, bases []float64) (e Estimate, p float64) {
	residuals := residualsOfRatio(costs, bases)
	ratio, margin := stats.Mean(costs)/stats.Mean(bases), s.marginOfMean(residuals)
	e = Estimate{Center: ratio, Lo: ratio * math.Exp(-margin), Hi: ratio * math.Exp(margin), N: len(costs)}
	if math.IsInf(margin, 0) {
		e.Lo = math.Inf(-1)
	}
	return e, s.pValueOfMean(math.Log(ratio), residuals)
}

// residualsOfRatio returns by what fraction each pair departs from the ratio of the means.
func residualsOfRatio(costs, bases []float64) []float64 {
	cost, base := stats.Mean(costs), stats.Mean(bases)
	residuals := make([]float64, len(costs))
	for i := range costs {
		residuals[i] = costs[i]/cost - bases[i]/base
	}
	return residuals
}
