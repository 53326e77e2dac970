package results

import (
	"math"

	"github.com/aclements/go-moremath/stats"
)

// stoppingAllowance widens the intervals of means. A run that stops once its
// interval is narrow enough tends to stop when the rounds so far agree better
// than usual, and Student's interval then holds the truth in only 92% of runs.
// The loss shrinks as 1/n (Woodroofe, 1977), so the variance of n rounds is
// multiplied by 1 + stoppingAllowance/n. A simulation in the tests gives the value.
const stoppingAllowance = 4

// Mean estimates the mean of values, which must not be empty, with Student's
// interval. Like [Median] it has no interval below [MinRounds] values.
func Mean(values []float64) Estimate {
	mean, margin := stats.Mean(values), marginOfMean(values)
	return Estimate{Center: mean, Lo: mean - margin, Hi: mean + margin, N: len(values)}
}

// marginOfMean is half the width of the mean's interval.
func marginOfMean(values []float64) float64 {
	if len(values) < MinRounds {
		return math.Inf(1)
	}
	quantile := stats.InvCDF(stats.TDist{V: float64(len(values) - 1)})((1 + Confidence) / 2)
	return quantile * standardError(values)
}

func standardError(values []float64) float64 {
	n := float64(len(values))
	return math.Sqrt(stats.Variance(values) * (1 + stoppingAllowance/n) / n)
}

// pValueOfMean is the two-sided p-value of a mean that lies at distance from
// what was expected, for values that scatter as the given ones do.
func pValueOfMean(distance float64, values []float64) float64 {
	if len(values) < MinRounds || distance == 0 {
		return 1
	}
	t := math.Abs(distance) / standardError(values)
	if math.IsInf(t, 0) {
		return 0
	}
	return 2 * stats.TDist{V: float64(len(values) - 1)}.CDF(-t)
}

// ratioOfMeans estimates mean(costs) ÷ mean(bases) from pairs, by the delta
// method on the ratio's logarithm. All values are positive.
func ratioOfMeans(costs, bases []float64) (e Estimate, p float64) {
	cost, base := stats.Mean(costs), stats.Mean(bases)
	residuals := make([]float64, len(costs))
	for i := range costs {
		residuals[i] = costs[i]/cost - bases[i]/base
	}
	ratio, margin := cost/base, marginOfMean(residuals)
	e = Estimate{Center: ratio, Lo: ratio * math.Exp(-margin), Hi: ratio * math.Exp(margin), N: len(costs)}
	if math.IsInf(margin, 0) {
		e.Lo = math.Inf(-1)
	}
	return e, pValueOfMean(math.Log(ratio), residuals)
}
