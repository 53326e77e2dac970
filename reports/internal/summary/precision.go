package summary

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// precision is [results.Precision] of the comparison's main metric, which
// is what a run stops at. It is infinite without an interval.
func (c *Comparison) precision() float64 {
	var group results.Group
	for _, cell := range c.Main().Cells {
		group.Arms = append(group.Arms, cell.Series)
	}
	worst := results.Precision(group)
	if math.IsNaN(worst) {
		return math.Inf(1)
	}
	return worst
}

// fallsShort reports whether a precision was asked for and not reached.
func (c *Comparison) fallsShort() bool {
	return c.Plan.Precision > 0 && c.precision() > c.Plan.Precision
}

// timeNeeded estimates how long the comparison would take, in all, to reach the precision asked for. It is 0 if unknown.
func (c *Comparison) timeNeeded() time.Duration {
	done := c.Rounds()
	rounds, ok := c.Main().Cells[0].Stopping.RoundsNeeded(done, c.precision(), c.Plan.Precision)
	if !ok {
		return 0
	}
	return c.Plan.Took / time.Duration(done) * time.Duration(rounds)
}

// Status says how long a comparison with samples was measured, as in "12 rounds; ±2% needs about 4 min".
func (c *Comparison) Status() string {
	rounds := human.Plural(c.Rounds(), "round")
	if !c.fallsShort() {
		return rounds
	}
	wanted := "±" + human.Fraction.Tick(c.Plan.Precision)
	if needed := c.timeNeeded(); needed > 0 {
		return fmt.Sprintf("%s; %s needs about %s", rounds, wanted, human.Duration(needed))
	}
	return fmt.Sprintf("%s; too few for %s", rounds, wanted)
}

// noisySpan is the ratio of an interval's ends above which it is called noisy.
// It is the slowdown that the gate, too, must be able to see.
const noisySpan = 1.25

// isNoisy reports whether an arm under test has an interval wider than [noisySpan] in the main metric:
// that of its overhead, or else of its own value.
func (c *Comparison) isNoisy() bool {
	return slices.ContainsFunc(c.Main().Cells, func(cell *Cell) bool {
		e := cell.Value
		if cell.Overhead != nil {
			e = *cell.Overhead
		}
		isUnderTest := cell.Arm == "" || slices.Contains(c.Subjects(), cell.Arm)
		return isUnderTest && e.Bounded() && e.Lo > 0 && e.Hi > noisySpan*e.Lo
	})
}

// coverage is the share of the workload's pods that an arm was timed on, for
// the arm with the fewest. It is 1 in a tier whose every round has all pods.
func (c *Comparison) coverage() (share float64, arm string) {
	share = 1
	if c.Tier.Info().SampleTime == 0 || c.Plan.Pods <= 0 {
		return share, ""
	}
	for _, cell := range c.Main().Cells {
		timed := 0
		for _, pods := range cell.Iterations {
			timed += pods
		}
		if covered := float64(timed) / float64(c.Plan.Pods); covered < share {
			share = covered
			arm = cell.Arm
		}
	}
	return share, arm
}
