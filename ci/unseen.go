package ci

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/results"
)

// unseen says what a verdict on these rows is silent about, although a reader would expect it not to be.
func unseen(head *results.Result, all []*comparison) (warnings []string) {
	add := func(format string, args ...any) {
		if warning := fmt.Sprintf(format, args...); !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	for _, f := range head.Folders {
		for _, plugin := range f.Run.Verification.Unexercised {
			add("verifying %s showed nothing, since its reference never rejected a node or told two apart; give a --workload or --guest-config that makes it decide", plugin)
		}
	}
	uncalled := uncalledPoints(head)
	for _, plugin := range slices.Sorted(maps.Keys(uncalled)) {
		if points := uncalled[plugin]; len(points) > 0 {
			add("%s implements points that were never called, and so not measured: %s", plugin, strings.Join(points, ", "))
		}
	}
	for _, c := range all {
		plugin, at := c.Name.Get("plugin"), c.Name.Get("point")
		switch isGuest := c.Name.Get("arm") == results.ArmWasm; {
		case at == "" || !c.kind.byMeans || c.Judged || !isGuest:
		case c.Status == Added:
			add("only the head has %s of %s, so its time was not judged", at, plugin)
		case c.Status == Regressed:
			add("%s of %s regressed, and no sum includes it, but the policy lets it only inform; leave it out of that rule, as ci/gate.yaml does", at, plugin)
		}
	}
	return warnings
}

// unverified names the verifications that were cut short. The answers that were left out could have differed.
func unverified(head *results.Result) (unmeasured []string) {
	for _, f := range head.Folders {
		for _, plugin := range f.Run.Verification.Unfinished {
			unmeasured = append(unmeasured, fmt.Sprintf("the rest of the verification of %s, since its time ran out; raise --verify-time and --time-limit", plugin))
		}
	}
	return unmeasured
}

// uncalledPoints lists, for each plugin, the points that its guests implement and that no sample reached.
func uncalledPoints(r *results.Result) map[string][]string {
	uncalled := map[string][]string{}
	for _, f := range r.Folders {
		for _, ref := range f.Run.Finished {
			// The verdict rests on bench.txt, and stands without the samples' own files.
			sample, err := f.Sample(ref)
			c := f.Run.Plan.Find(ref.Comparison)
			if err != nil || c == nil || sample.Guest == nil {
				continue
			}
			for _, plugin := range c.Plugins() {
				points, seen := uncalled[plugin]
				if !seen {
					points = slices.Clone(sample.Guest.Uncalled)
					point.Sort(points)
				}
				uncalled[plugin] = slices.DeleteFunc(points, func(p string) bool { return !slices.Contains(sample.Guest.Uncalled, p) })
			}
		}
	}
	return uncalled
}

// unseenMemory says which of the guests' own figures no row compares.
func unseenMemory(all []*comparison) (warnings []string) {
	if !slices.ContainsFunc(all, func(c *comparison) bool { return c.Name.Get("arm") == results.ArmWasm }) {
		return nil // A program's own plugins are no guests.
	}
	for _, unit := range []string{results.UnitGuestBytes, results.UnitGuestGrowth} {
		if !slices.ContainsFunc(all, func(c *comparison) bool { return c.Unit == unit && c.compared() }) {
			m, _ := results.Cycle.Metric(unit)
			warnings = append(warnings, fmt.Sprintf("%s was not seen; both guests must be built with the current SDK to tell it", strings.ToLower(m.Label)))
		}
	}
	return warnings
}
