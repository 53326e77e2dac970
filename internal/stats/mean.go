package stats

import (
	"math"
	"slices"

	moremath "github.com/aclements/go-moremath/stats"
)

// Mean estimates the mean of the rounds, which must not be empty, with Student's
// interval. Like [Median] it has no interval below [MinRounds] values.
func (s Stopping) Mean(values []float64) Estimate { return s.MeanAt(values, Alpha) }

// MeanAt is [Stopping.Mean] with the interval that a two-sided test at level alpha gives.
func (s Stopping) MeanAt(values []float64, alpha float64) Estimate {
	mean := s.student(values)
	lo, hi := mean.Bounds(alpha)
	return Estimate{Center: mean.Center, Lo: lo, Hi: hi, N: len(values)}
}

// MeanP is the two-sided p-value of the hypothesis that the rounds' mean is 0. It is 1 below [MinRounds].
func (s Stopping) MeanP(values []float64) float64 { return s.student(values).P() }

func (s Stopping) student(values []float64) Student {
	mean := Student{Center: Average(values)}
	if len(values) >= MinRounds {
		mean.StandardError = math.Sqrt(moremath.Variance(values) * s.varianceOfMean(len(values)))
		mean.Freedom = float64(len(values) - 1)
	}
	return mean
}

// RatioOfMeans estimates mean(costs) ÷ mean(bases) from paired rounds, and gives the two-sided
// p-value of the hypothesis that it is 1. The bases are positive.
func (s Stopping) RatioOfMeans(costs, bases []float64) (ratio Estimate, p float64) {
	return s.RatioOfMeansAt(costs, bases, Alpha)
}

// RatioOfMeansAt is [Stopping.RatioOfMeans] with the interval that leaves out 1 if p is below alpha.
func (s Stopping) RatioOfMeansAt(costs, bases []float64, alpha float64) (ratio Estimate, p float64) {
	if slices.Min(costs) <= 0 {
		// Such a ratio may be 0, which has no logarithm.
		terms := RatioTerms(costs, bases)
		return s.MeanAt(terms, alpha), s.MeanP(Differences(slices.Repeat([]float64{1}, len(terms)), terms))
	}
	ratio = Estimate{Center: Average(costs) / Average(bases), Lo: math.Inf(-1), Hi: math.Inf(1), N: len(costs)}
	logarithm := s.student(LogTerms(RatioTerms(costs, bases)))
	logarithm.Center = math.Log(ratio.Center)
	if margin := logarithm.Margin(alpha); !math.IsInf(margin, 0) {
		ratio.Lo = ratio.Center * math.Exp(-margin)
		ratio.Hi = ratio.Center * math.Exp(margin)
	}
	return ratio, logarithm.P()
}

// RatioTerms turns a ratio of means into a mean, by the delta method. It returns a term for each
// round. The terms average to mean(costs) ÷ mean(bases), and scatter as that ratio does.
func RatioTerms(costs, bases []float64) []float64 {
	base := Average(bases)
	ratio := Average(costs) / base
	terms := make([]float64, len(costs))
	for i := range costs {
		terms[i] = ratio + (costs[i]-ratio*bases[i])/base
	}
	return terms
}

// LogTerms does the same for the logarithm of a mean, which must be positive.
func LogTerms(values []float64) []float64 {
	mean := Average(values)
	logarithm := math.Log(mean)
	terms := make([]float64, len(values))
	for i, v := range values {
		terms[i] = logarithm + (v-mean)/mean
	}
	return terms
}

// FewestForMeans is the size of the smallest samples whose scatter a test of means trusts.
const FewestForMeans = 4

// MeanDifference is mean(head) - mean(base). Paired samples have the same length.
// Unlike a [Shift], it is moved by a cost that most samples miss.
func MeanDifference(base, head []float64, paired bool) Student {
	difference := Student{Center: Average(head) - Average(base)}
	baseCount := float64(len(base))
	headCount := float64(len(head))
	switch {
	case min(baseCount, headCount) < FewestForMeans:
	case paired:
		difference.StandardError = math.Sqrt(moremath.Variance(Differences(base, head)) / baseCount)
		difference.Freedom = baseCount - 1
	default:
		ofBase := moremath.Variance(base) / baseCount
		ofHead := moremath.Variance(head) / headCount
		difference.StandardError = math.Sqrt(ofBase + ofHead)
		difference.Freedom = min(baseCount, headCount) - 1
		if difference.StandardError > 0 {
			// The approximation of Welch and Satterthwaite, for unequal variances.
			share := ofBase / (ofBase + ofHead)
			difference.Freedom = 1 / (share*share/(baseCount-1) + (1-share)*(1-share)/(headCount-1))
		}
	}
	return difference
}

// Trimmed is the mean of values less a share of them at each end, with
// Tukey and McLaughlin's standard error. For a share of 0 it is their mean.
func Trimmed(values []float64, share float64) Student {
	n := len(values)
	cut := int(share * float64(n))
	sorted := slices.Sorted(slices.Values(values))
	mean := Student{Center: Average(sorted[cut : n-cut])}
	kept := float64(n - 2*cut)
	if kept < FewestForMeans {
		return mean
	}
	// The scatter is that of the values with each one that was cut replaced by the nearest that was kept.
	for i := range cut {
		sorted[i] = sorted[cut]
		sorted[n-1-i] = sorted[n-1-cut]
	}
	mean.StandardError = math.Sqrt(moremath.Variance(sorted) * float64(n-1) / kept / (kept - 1))
	mean.Freedom = kept - 1
	return mean
}
