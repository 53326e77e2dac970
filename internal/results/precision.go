package results

import (
	"slices"

	"github.com/schedbench/schedbench/internal/stats"
)

// Precision is the worst [stats.Estimate.Precision] of the overheads in a group, or of
// the arms' own figures if it has no reference. It is what a run stops at.
func Precision(g Group) (worst float64) {
	for _, f := range decisiveFigures(g) {
		worst = max(worst, f.Precision())
	}
	return worst
}

// RestsOnFewRounds reports whether the width of one of the intervals behind
// [Precision] comes mostly from a few odd rounds. It is then itself a matter of luck.
func RestsOnFewRounds(g Group) bool {
	return slices.ContainsFunc(decisiveFigures(g), func(f Figure) bool { return stats.FewStandOut(f.Terms) })
}

// decisiveFigures are those whose precision counts. The extender and none are only yardsticks, and count only if no other arm does.
func decisiveFigures(g Group) []Figure {
	reference := g.Reference()
	var tested, yardsticks []Figure
	for _, s := range g.Arms {
		switch {
		case s == reference && len(g.Arms) > 1:
		case s.Arm == ArmExtender || s.Arm == ArmNone:
			yardsticks = append(yardsticks, Tracked(s, reference))
		default:
			tested = append(tested, Tracked(s, reference))
		}
	}
	if len(tested) == 0 {
		return yardsticks
	}
	return tested
}
