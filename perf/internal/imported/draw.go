package imported

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
)

// Schedulers lists the schedulers that pods ask for, the commonest first. It leaves aside the pods that belong to a node.
func (c *Cluster) Schedulers() []string {
	count := map[string]int{}
	for _, p := range slices.Concat(c.Running, c.Pending) {
		if !p.PerNode {
			count[c.SchedulerOf(p)]++
		}
	}
	return slices.SortedFunc(maps.Keys(count), func(a, b string) int { return cmp.Or(cmp.Compare(count[b], count[a]), cmp.Compare(a, b)) })
}

// SchedulerName is the scheduler whose pods are measured unless a run names another.
func (c *Cluster) SchedulerName() string {
	return cmp.Or(c.Scheduler, cmp.Or(c.Schedulers()...), v1.DefaultSchedulerName)
}

// SchedulerOf names a pod's scheduler.
func (c *Cluster) SchedulerOf(p Pod) string {
	return cmp.Or(c.Specs[p.Spec].SchedulerName, v1.DefaultSchedulerName)
}

// Draw returns n of a scheduler's running pods, as models for new ones. Each
// spec has its share of them to within one pod. It leaves out the pods that
// belong to a node or are terminating, and returns none if there are no others.
func (c *Cluster) Draw(scheduler string, n int) []Pod {
	pool := slices.DeleteFunc(slices.Clone(c.Running), func(p Pod) bool { return p.PerNode || p.Terminating || c.SchedulerOf(p) != scheduler })
	slices.SortStableFunc(pool, func(a, b Pod) int { return cmp.Compare(a.Spec, b.Spec) })
	return Spaced(pool, n)
}
