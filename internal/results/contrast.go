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
	values, bases := pairedValues(arm, reference)
	if len(values) == 0 {
		return Contrast{}, false
	}
	if overhead, ok := Overhead(arm, reference); ok {
		c.Overhead = &overhead.Estimate
		c.Ratios = overhead.Rounds
	}
	differences := stats.Differences(bases, values)
	if !arm.Metric.Additive {
		c.Difference = stats.Median(differences)
		c.P = 1
		if len(differences) >= stats.MinRounds {
			c.P = stats.SignTest(differences)
		}
		return c, true
	}
	c.Difference = arm.Stopping.Mean(differences)
	if c.Overhead == nil {
		c.P = arm.Stopping.MeanP(differences)
		return c, true
	}
	_, c.P = arm.Stopping.RatioOfMeans(pairedCosts(arm, reference))
	if arm.HigherIsBetter {
		// The difference of two rates must agree with their overhead.
		rate := 1 / stats.Average(inverses(bases))
		c.Difference.Center = rate/c.Overhead.Center - rate
		if c.Overhead.Bounded() {
			c.Difference.Lo = rate/c.Overhead.Hi - rate
			c.Difference.Hi = rate/c.Overhead.Lo - rate
		}
	}
	return c, true
}
