package stats

import (
	"cmp"
	"slices"
)

// Holm reports which p-values are significant by Holm's method, under which the chance of any
// false finding among them is at most alpha. It also returns the level that the others missed:
// exactly the significant p-values are at or below it, so intervals at that level agree with the findings.
func Holm(ps []float64, alpha float64) (significant []bool, missed float64) {
	order := make([]int, len(ps))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ps[a], ps[b]) })
	significant = make([]bool, len(ps))
	for rank, i := range order {
		level := alpha / float64(len(ps)-rank)
		if ps[i] > level {
			return significant, level
		}
		significant[i] = true
	}
	return significant, alpha
}
