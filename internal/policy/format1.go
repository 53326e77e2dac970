package policy

import (
	"slices"

	"github.com/schedbench/schedbench/internal/results"
)

// A policy of format 1 judges every row that schedbench measured when that format was set.
// It was written without the later kinds of row in mind. So a rule can relax one of those, but
// makes it stricter, or gives it a budget, only if the rule's match names it.

// format1Units are those that schedbench measured then.
var format1Units = []string{
	results.UnitTime, results.UnitBytes, results.UnitAllocs, results.UnitP50, results.UnitP90, results.UnitP99,
	results.UnitThroughput, results.UnitCPUPerPod, results.UnitAlgorithmPerPod, results.UnitBytesPerPod, results.UnitAllocsPerPod,
}

// laterField returns the field that makes a row one of a later kind. ok is false if it is none.
func laterField(row Row) (field results.Field, ok bool) {
	switch {
	case !row.Ours():
		return 0, false
	case !slices.Contains(format1Units, row.Unit):
		return results.UnitField, true
	case row.Comparison.Tier == results.Scheduler:
		return results.TierField, true
	case results.TimedApart(row.Benchmark):
		return results.PointField, true
	case row.Added:
		return results.WorkloadField, true
	}
	return 0, false
}

func format1Defaults(row Row) defaults {
	if _, later := laterField(row); !later {
		return defaults{Limits: results.Limits{Floor: row.Metric.Floor, Required: true}}
	}
	limits, judged := results.LimitsOf(row.Row, row.Sharpness)
	limits.Required = row.Point == "" && row.Unit == results.UnitTime
	return defaults{Limits: limits, inform: !judged}
}

// onlyRelaxes reports whether a rule matches a row of a later kind without naming it.
func onlyRelaxes(r rule, row Row) bool {
	field, later := laterField(row)
	return later && !r.filter.DependsOn(field, row.Row, row.Package())
}
