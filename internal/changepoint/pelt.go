package changepoint

import (
	"math"
	"slices"
)

// pelt returns the steps that minimise the sum of squares plus a penalty for
// each step, with at least [MinRun] values at each level.
func (s *series) pelt(penalty float64) []ramp {
	// A start is a place at which the last level may begin.
	type start struct {
		at int
		// beaten is the end at which another start was found to be better for good, or 0.
		beaten int
		cost   float64
	}
	n := s.len()
	// best[end] is the least cost of the values before end, less their own squares, which no step changes.
	best := make([]float64, n+1)
	previous := make([]int, n+1)
	starts := []start{{at: 0}}
	for end := MinRun; end <= n; end++ {
		if at := end - MinRun; at >= MinRun {
			starts = append(starts, start{at: at})
		}
		best[end] = math.Inf(1)
		for i := range starts {
			c := &starts[i]
			c.cost = best[c.at] - square(s.sums[end]-s.sums[c.at])/float64(end-c.at)
			if c.cost+penalty < best[end] {
				best[end] = c.cost + penalty
				previous[end] = c.at
			}
		}
		kept := starts[:0]
		for _, c := range starts {
			if c.beaten == 0 && c.cost > best[end] {
				c.beaten = end
			}
			// What beat it can start a level only MinRun values later.
			if c.beaten == 0 || end+1 < c.beaten+MinRun {
				kept = append(kept, c)
			}
		}
		starts = kept
	}
	var steps []ramp
	for at := previous[n]; at > 0; at = previous[at] {
		steps = append(steps, ramp{at, at})
	}
	slices.Reverse(steps)
	return steps
}
