// Package clusterplan is what a plan has to know of the cluster tier. It stands apart from
// package cluster, which measures, so that planning does not link the API server.
package clusterplan

import (
	"slices"
	"time"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// LongestRun is scheduler_perf's limit on a whole run, which no option lifts.
const LongestRun = 30 * time.Minute

// Tier plans the cluster tier.
type Tier struct{}

// Unsupported implements [tier.Planner]. scheduler_perf runs every workload.
func (Tier) Unsupported(*workload.Workload) string { return "" }

// Pairing implements [tier.Planner]. A lone arm can be compared only with other
// runs, so its rounds should vary as whole clusters do.
func (Tier) Pairing(w *workload.Workload, arms []arm.Spec) results.Pairing {
	// Turns would part pods that wait for each other, and only their plugin knows which those are.
	mayWait := slices.ContainsFunc(arms, arm.Spec.MayWait)
	if len(arms) > 1 && w.Repeatable() && !mayWait && sortAlike(w, arms) && !extenderStopsBatching(w, arms) {
		return results.ProfilePerArm
	}
	return results.ClusterPerArm
}

// extenderStopsBatching reports whether an arm's extender could keep the other arms from batching
// pods. It does that to every profile of its scheduler. The default configuration batches nothing anyway.
func extenderStopsBatching(w *workload.Workload, arms []arm.Spec) bool {
	return w.SchedulerConfig() != nil && slices.ContainsFunc(arms, func(s arm.Spec) bool { return s.Has(arm.Extender) })
}

// sortAlike reports whether every arm sorts the queue with the in-tree plugin. A scheduler has only one queue.
func sortAlike(w *workload.Workload, arms []arm.Spec) bool {
	cfg, err := schedconfig.Decode(w.SchedulerConfig())
	if err != nil {
		return false
	}
	plugins := cfg.Profiles[0].Plugins
	changesSort := func(p arm.Part) bool { return p.Plugin == names.PrioritySort || p.CanSort() }
	return len(plugins.QueueSort.Enabled)+len(plugins.QueueSort.Disabled) == 0 &&
		slices.ContainsFunc(plugins.MultiPoint.Enabled, func(p config.Plugin) bool { return p.Name == names.PrioritySort }) &&
		!slices.ContainsFunc(arms, func(s arm.Spec) bool { return slices.ContainsFunc(s.Parts, changesSort) })
}

// RoundsPerJob implements [tier.Planner]. A shared cluster lasts long enough to be
// worth setting up, and for an interval if that stays well within [LongestRun].
func (Tier) RoundsPerJob(c results.Comparison) int {
	if c.Pairing != results.ProfilePerArm {
		return 1
	}
	const worthwhile, mostRounds = 30 * time.Second, 24
	round := max(sharedRound(c), time.Second)
	return max(min(max(int(worthwhile/round), stats.MinRounds), mostRounds, int(LongestRun/6/round)), 1)
}

// Estimate implements [tier.Planner].
func (t Tier) Estimate(c results.Comparison) tier.Estimate {
	const start, perNode = 7 * time.Second, 6 * time.Millisecond
	setUp := start + time.Duration(c.Nodes)*perNode + podsTime(c, c.WarmupPods)
	if c.Pairing != results.ProfilePerArm {
		all := time.Duration(len(c.Arms)) * (setUp + podsTime(c, c.Pods))
		return tier.Estimate{Job: all, Profiles: all}
	}
	return tier.Estimate{Job: setUp + time.Duration(t.RoundsPerJob(c))*sharedRound(c), Profiles: setUp + sharedRound(c)*3/2}
}

// LeastPods implements [tier.Planner]. In a shared cluster the first arm places the warm-up pods for all.
func (Tier) LeastPods(c results.Comparison, scheduledFirst int) int {
	if c.Pairing == results.ProfilePerArm {
		return c.Pods
	}
	return scheduledFirst + c.Pods
}

// podsTime is about how long that many pods take to be created and bound.
func podsTime(c results.Comparison, pods int) time.Duration {
	// At doubling nodes, a pod takes twice as long.
	const perPod, doubling = 6 * time.Millisecond, 5000
	return time.Duration(pods) * (perPod * time.Duration(doubling+c.Nodes) / doubling)
}

// sharedRound is about how long a round of turns takes. Removing a pod adds half to its time.
func sharedRound(c results.Comparison) time.Duration { return podsTime(c, len(c.Arms)*c.Pods) * 3 / 2 }
