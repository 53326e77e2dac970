// Package tiers ties each tier of [results.Tiers] to its planner, for suites and the plan.
package tiers

import (
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/clusterplan"
	"github.com/schedbench/schedbench/perf/internal/cycle"
	"github.com/schedbench/schedbench/perf/internal/scheduler"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

var planners = map[results.Tier]tier.Planner{
	results.Cycle:     cycle.Tier{},
	results.Scheduler: scheduler.Tier{},
	results.Cluster:   clusterplan.Tier{},
}

// Of returns the planner of a known tier.
func Of(t results.Tier) tier.Planner { return planners[t] }

// Supporting lists the tiers that can run a workload, or all for nil. The cluster tier is always among them.
func Supporting(w *workload.Workload) (tiers []results.Tier) {
	for _, info := range results.Tiers() {
		if w == nil || Of(info.Tier).Unsupported(w) == "" {
			tiers = append(tiers, info.Tier)
		}
	}
	return tiers
}
