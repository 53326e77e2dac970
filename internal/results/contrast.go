package results

import "github.com/schedbench/schedbench/internal/stats"

// Contrast is all that tells an arm from its reference, over the rounds that both finished.
type Contrast struct {
	// Overhead is the estimate of [Overhead], or nil if there is none. Ratios are its rounds.
	Overhead *stats.Estimate
	Ratios   []float64
	// Difference is the arm's value less the reference's, in the series' unit.
	Difference stats.Estimate
	// P is the two-sided p-value of the hypothesis that both cost the same. It is 1 below [stats.MinRounds].
	P float64
}

// Compare contrasts two series of one unit. ok is false if they have no round in common.
func Compare(arm, reference *Series) (c Contrast, ok bool) {
	return CompareAt(arm, reference, stats.Alpha)
}

// CompareAt is [Compare] with the intervals of means at another level: they leave out "no difference" if P is below alpha.
// Those of medians stay as they are.
func CompareAt(arm, reference *Series, alpha float64) (c Contrast, ok bool) {
	values, bases := pairedValues(arm, reference)
	if len(values) == 0 {
		return Contrast{}, false
	}
	if overhead, ok := Overhead(arm, reference); ok {
		c.Overhead = &overhead.Estimate
		c.Ratios = overhead.Rounds
	}
	differences := stats.Differences(bases, values)
	if !arm.Metric.Mean {
		c.Difference = stats.Median(differences)
		c.P = 1
		if len(differences) >= stats.MinRounds {
			c.P = stats.SignTest(differences)
		}
		return c, true
	}
	c.Difference = arm.Stopping.MeanAt(differences, alpha)
	c.P = arm.Stopping.MeanP(differences)
	switch {
	case c.Overhead == nil:
	case arm.Metric.ByDifference:
		// The overhead must agree with the difference, which is what a report shows.
		base := stats.Average(bases)
		c.Overhead.Lo = 1 + c.Difference.Lo/base
		c.Overhead.Hi = 1 + c.Difference.Hi/base
	default:
		costs, baseCosts := pairedCosts(arm, reference)
		*c.Overhead, c.P = arm.Stopping.RatioOfMeansAt(costs, baseCosts, alpha)
		if arm.HigherIsBetter {
			c.Difference = rateDifference(1/stats.Average(baseCosts), *c.Overhead)
		}
	}
	return c, true
}

// rateDifference is the change of a rate whose cost has the given overhead.
func rateDifference(rate float64, overhead stats.Estimate) stats.Estimate {
	difference := overhead
	difference.Center = rate/overhead.Center - rate
	if overhead.Bounded() {
		difference.Lo = rate/overhead.Hi - rate
		difference.Hi = rate/overhead.Lo - rate
	}
	return difference
}
