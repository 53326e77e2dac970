package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

// Unseen says what a verdict on these rows is silent about, although a reader would expect it not to be.
func Unseen(head *results.Result, pairs []*Pair) (warnings []string) {
	add := func(format string, args ...any) {
		if warning := fmt.Sprintf(format, args...); !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	for _, f := range head.Folders {
		for _, plugin := range f.Run.Verification.Unexercised {
			add("verifying %s showed nothing, or not all: its reference never rejected a node or told two apart, or read something that never varied; "+
				"give a --workload or --guest-config that makes it decide", plugin)
		}
	}
	uncalled := UncalledPoints(head)
	for _, plugin := range slices.Sorted(maps.Keys(uncalled)) {
		if points := uncalled[plugin]; len(points) > 0 {
			add("%s implements points that were never called, and so not measured: %s", plugin, strings.Join(points, ", "))
		}
	}
	for _, p := range pairs {
		// No other row has the time of these calls.
		if !results.TimedApart(p.Benchmark) || p.Unit != results.UnitTime || p.Arm != results.ArmWasm || p.Judged {
			continue
		}
		switch p.Status {
		case verdict.Added:
			add("only the head has %s of %s, so its time was not judged", p.Point, p.Comparison.Plugin)
		case verdict.Removed:
			if p.Point == point.SignPod.String() {
				add("only the base of %s signs pods, so the head keeps the scheduler from batching; the workload batching shows what that costs", p.Comparison.Plugin)
			}
		case verdict.Regressed:
			add("%s of %s regressed, and no sum includes it, but the policy lets it only inform; leave it out of that rule", p.Point, p.Comparison.Plugin)
		}
	}
	return warnings
}

// UncalledPoints lists, for each plugin, the points that its guests implement and that no sample reached.
func UncalledPoints(r *results.Result) map[string][]string {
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
