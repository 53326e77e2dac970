package imported

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
)

// SchedulerName is the scheduler that most of the pods ask for, leaving aside those that belong to a node.
func (c *Cluster) SchedulerName() string {
	count := map[string]int{v1.DefaultSchedulerName: 0}
	for _, p := range slices.Concat(c.Running, c.Pending) {
		if !p.PerNode {
			count[c.SchedulerOf(p)]++
		}
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(count)), func(a, b string) int { return cmp.Compare(count[a], count[b]) })
}

// SchedulerOf names a pod's scheduler.
func (c *Cluster) SchedulerOf(p Pod) string {
	return cmp.Or(c.Specs[p.Spec].SchedulerName, v1.DefaultSchedulerName)
}

// Draw returns n of a scheduler's running pods, as models for new ones. Each
// spec has its share of them to within one pod. It leaves out the pods that
// belong to a node, and returns none if there are no others.
func (c *Cluster) Draw(scheduler string, n int) []Pod {
	pool := slices.DeleteFunc(slices.Clone(c.Running), func(p Pod) bool { return p.PerNode || c.SchedulerOf(p) != scheduler })
	slices.SortStableFunc(pool, func(a, b Pod) int { return cmp.Compare(a.Spec, b.Spec) })
	return Spaced(pool, n)
}
