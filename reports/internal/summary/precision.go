package summary

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// Precision is [results.Precision] of the comparison's main metric, which
// is what a run stops at. It is infinite without an interval.
func (c *Comparison) Precision() float64 {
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
	return c.Plan.Precision > 0 && c.Precision() > c.Plan.Precision
}

// timeNeeded estimates how long the comparison would take, in all, to reach the precision asked for. It is 0 if unknown.
func (c *Comparison) timeNeeded() time.Duration {
	done := c.Rounds()
	rounds, ok := c.Main().Cells[0].Stopping.RoundsNeeded(done, c.Precision(), c.Plan.Precision)
	if !ok {
		return 0
	}
	return c.Plan.Took / time.Duration(done) * time.Duration(rounds)
}

// Status says how well a comparison with samples was measured, as in
// "12 rounds, ±4.1% (±2% needs about 4 min)".
func (c *Comparison) Status() string {
	parts := []string{human.Plural(c.Rounds(), "round")}
	if c.Noisy() {
		parts = append(parts, "noisy")
	}
	if c.Plan.Precision > 0 {
		reached := "no interval"
		wanted := "±" + human.Fraction.Tick(c.Plan.Precision)
		if p := c.Precision(); !math.IsInf(p, 0) {
			// Rounding up keeps a near miss from reading as the precision asked for.
			reached = "±" + human.Fraction.Format(math.Ceil(p*1000-1e-9)/1000)
		}
		if needed := c.timeNeeded(); c.fallsShort() && needed > 0 {
			reached += fmt.Sprintf(" (%s needs about %s)", wanted, human.Duration(needed))
		} else if c.fallsShort() {
			reached += " (" + wanted + " was asked for)"
		}
		parts = append(parts, reached)
	}
	return strings.Join(parts, ", ")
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
