package machine

import "slices"

// PickCores chooses n of the cores that this process may use, or returns nil
// where the system does not tell them. It starts at the core that the process is
// on, since the kernel has put it on one that is free.
func PickCores(n int) []int {
	allowed, current := cores()
	return pick(allowed, current, n)
}

func pick(allowed []int, current, n int) []int {
	if n > len(allowed) {
		return nil
	}
	first := max(slices.Index(allowed, current), 0)
	picked := slices.Concat(allowed[first:], allowed[:first])[:n]
	slices.Sort(picked)
	return picked
}
