package results

import (
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// Precision is the worst [Estimate.Precision] of the overheads in a group, or of
// the arms' own figures if it has no reference.
func (g Group) Precision() (worst float64) {
	reference := g.Reference()
	for _, s := range g.decisive() {
		e := s.Estimate()
		if reference != nil && s != reference {
			if c, ok := Compare(s, reference); ok && c.Overhead != nil {
				e = *c.Overhead
			}
		}
		worst = max(worst, e.Precision())
	}
	return worst
}

// RestsOnFewRounds reports whether the width of one of the intervals behind
// [Group.Precision] comes mostly from a few odd rounds. It is then itself a matter of luck.
func (g Group) RestsOnFewRounds() bool {
	reference := g.Reference()
	return slices.ContainsFunc(g.decisive(), func(s *Series) bool {
		if reference == nil || s == reference {
			return fewStandOut(deviations(s.Values))
		}
		return fewStandOut(residualsOfRatio(pairs(s, reference)))
	})
}

// decisive lists the arms whose precision counts. The extender and none are only yardsticks, and count only if no other arm does.
func (g Group) decisive() []*Series {
	reference := g.Reference()
	var tested, yardsticks []*Series
	for _, s := range g.Arms {
		switch arm := s.Name.Get("arm"); {
		case s == reference && len(g.Arms) > 1:
		case arm == ArmExtender || arm == ArmNone:
			yardsticks = append(yardsticks, s)
		default:
			tested = append(tested, s)
		}
	}
	if len(tested) == 0 {
		return yardsticks
	}
	return tested
}

// deviations returns how far each value lies from their mean.
func deviations(values []float64) []float64 {
	mean := stats.Mean(values)
	all := make([]float64, len(values))
	for i, v := range values {
		all[i] = v - mean
	}
	return all
}
