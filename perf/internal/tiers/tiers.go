// Package tiers ties each tier of [results.Tiers] to its implementation, for
// suites, the plan and the worker.
package tiers

import (
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/cluster"
	"github.com/schedbench/schedbench/perf/internal/cycle"
	"github.com/schedbench/schedbench/perf/internal/scheduler"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

var implementations = map[results.Tier]tier.Tier{
	results.Cycle:     cycle.Tier{},
	results.Scheduler: scheduler.Tier{},
	results.Cluster:   cluster.Tier{},
}

// Of returns the implementation of a known tier.
func Of(t results.Tier) tier.Tier { return implementations[t] }

// Supporting lists the tiers that can run a workload, or all for nil. The cluster tier is always among them.
func Supporting(w *workload.Workload) (tiers []results.Tier) {
	for _, info := range results.Tiers() {
		if w == nil || Of(info.Tier).Unsupported(w) == "" {
			tiers = append(tiers, info.Tier)
		}
	}
	return tiers
}
