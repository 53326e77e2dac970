package shift

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// fewestForMeans is the size of the smallest samples whose scatter is trusted.
const fewestForMeans = 4

// Mean is a shift of means, with Student's intervals. Unlike a [Shift], it is
// moved by a cost that most samples miss.
type Mean struct {
	center, standardError float64
	// freedom is the degrees of freedom, or 0 if the samples are too few.
	freedom float64
}

// MeanDifference is mean(head) - mean(base). Paired samples have the same length.
func MeanDifference(base, head []float64, paired bool) Mean {
	m := Mean{center: stats.Mean(head) - stats.Mean(base)}
	b, h := float64(len(base)), float64(len(head))
	switch {
	case min(b, h) < fewestForMeans:
	case paired:
		differences := make([]float64, len(base))
		for i := range base {
			differences[i] = head[i] - base[i]
		}
		m.standardError, m.freedom = math.Sqrt(stats.Variance(differences)/b), b-1
	default:
		ofBase, ofHead := stats.Variance(base)/b, stats.Variance(head)/h
		m.standardError, m.freedom = math.Sqrt(ofBase+ofHead), min(b, h)-1
		if m.standardError > 0 { // Welch and Satterthwaite.
			share := ofBase / (ofBase + ofHead)
			m.freedom = 1 / (share*share/(b-1) + (1-share)*(1-share)/(h-1))
		}
	}
	return m
}

// MeanRatio is the logarithm of mean(head) ÷ mean(base), by the delta method. All values are positive.
func MeanRatio(base, head []float64, paired bool) Mean {
	relative := func(values []float64) []float64 {
		mean, scaled := stats.Mean(values), make([]float64, len(values))
		for i, v := range values {
			scaled[i] = v / mean
		}
		return scaled
	}
	m := MeanDifference(relative(base), relative(head), paired)
	m.center = math.Log(stats.Mean(head) / stats.Mean(base))
	return m
}

// Center is the estimate of the shift.
func (m Mean) Center() float64 { return m.center }

// P is the two-sided p-value of the hypothesis that there is no shift.
func (m Mean) P() float64 {
	switch {
	case m.freedom == 0 || m.center == 0:
		return 1
	case m.standardError == 0:
		return 0
	}
	return 2 * stats.TDist{V: m.freedom}.CDF(-math.Abs(m.center)/m.standardError)
}

// Bounds is as [Shift.Bounds].
func (m Mean) Bounds(alpha float64) (lo, hi float64) {
	if m.freedom == 0 {
		return math.Inf(-1), math.Inf(1)
	}
	margin := stats.InvCDF(stats.TDist{V: m.freedom})(1-alpha/2) * m.standardError
	return m.center - margin, m.center + margin
}

// Fewest is as [Shift.Fewest].
func (Mean) Fewest(float64) int { return fewestForMeans }

// Trimmed is the mean of differences less a share of them at each end, with
// Tukey and McLaughlin's interval. For a share of 0 it is their mean.
func Trimmed(differences []float64, share float64) Mean {
	n := len(differences)
	cut, sorted := int(share*float64(n)), slices.Sorted(slices.Values(differences))
	m := Mean{center: stats.Mean(sorted[cut : n-cut])}
	if kept := float64(n - 2*cut); kept >= fewestForMeans {
		for i := range cut {
			sorted[i], sorted[n-1-i] = sorted[cut], sorted[n-1-cut]
		}
		m.standardError, m.freedom = math.Sqrt(stats.Variance(sorted)*float64(n-1)/kept/(kept-1)), kept-1
	}
	return m
}

// Less is m less a multiple of an independent shift.
func (m Mean) Less(factor float64, other Mean) Mean {
	return Mean{m.center - factor*other.center, math.Hypot(m.standardError, factor*other.standardError), min(m.freedom, other.freedom)}
}
