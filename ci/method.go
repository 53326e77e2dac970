package ci

import (
	"fmt"
	"slices"
)

// methodsDiffer reports whether two versions of schedbench's method measured the
// row. A change in it could then be the method's, and a lack of one could hide the code's.
func (c *comparison) methodsDiffer() bool {
	return c.base.series != nil && c.head.series != nil && c.base.series.Method.Differs(c.head.series.Method)
}

// methodWarning says if some row cannot be judged for that reason.
func methodWarning(comparisons []*comparison) []string {
	i := slices.IndexFunc(comparisons, (*comparison).methodsDiffer)
	if i < 0 {
		return nil
	}
	return []string{fmt.Sprintf("the base was measured by version %d of schedbench's method and the head by version %d, "+
		"which give different figures for the same code; measure both with one release of schedbench",
		comparisons[i].base.series.Method, comparisons[i].head.series.Method)}
}
