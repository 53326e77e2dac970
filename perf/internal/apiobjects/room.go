package apiobjects

// Room is how many of the measured pods a cluster has room for at a time, or [AmpleRoom].
// With the functions below it decides, for every tier, which measured pods stay on their nodes.
//
// In a tight cluster, pods come in groups of that many and leave before the next group comes. Each
// pod fits if it is alone, so if one finds no room all the same, the rest of its group leaves at once.
type Room int

// AmpleRoom is room for all the measured pods.
const AmpleRoom Room = 0

// Tight reports whether only some of the measured pods fit at a time.
func (r Room) Tight() bool { return r != AmpleRoom }

// Together returns how many pods may come in one group, of those that a tier would like to send.
func (r Room) Together(wanted int) int {
	if r.Tight() {
		return min(wanted, int(r))
	}
	return wanted
}

// Staying returns how many pods may stay when their group is done, of those that a tier would like to keep.
func (r Room) Staying(wanted int) int {
	if r.Tight() {
		return 0
	}
	return wanted
}

// The scheduler and cycle tiers go through a workload's pods again and again. The oldest pod makes
// way for the newest, so that a fast arm, which gets through more, does not face a fuller cluster.

// SchedulerResidents is how many measured pods the scheduler tier keeps on their nodes. It is half of them,
// which is what scheduler_perf's cluster holds on average, up to a number that every round can afford to bind first.
func SchedulerResidents(pods int) int { return min(pods/2, 100) }

// CycleResidents is how many the cycle tier keeps. Nodes take pods in turn there, so about half of them stay free.
func CycleResidents(pods, nodes int) int { return min(pods, nodes/2+1, 256) }
