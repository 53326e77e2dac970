package cluster

import (
	"context"
	"time"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
)

// Tier is the cluster tier.
type Tier struct{}

// Unsupported implements [tier.Tier]. scheduler_perf runs every workload.
func (Tier) Unsupported(*workload.Workload) string { return "" }

// Pairing implements [tier.Tier].
func (Tier) Pairing(*workload.Workload, []arm.Spec) results.Pairing { return results.ClusterPerArm }

// RoundsPerJob implements [tier.Tier].
func (Tier) RoundsPerJob(results.Comparison) int { return 1 }

// Estimate implements [tier.Tier].
func (Tier) Estimate(c results.Comparison) tier.Estimate {
	const (
		start, perNode, perPod = 7 * time.Second, 3 * time.Millisecond, 5 * time.Millisecond
		// At this many nodes, a pod takes twice as long.
		doubling = 5000
	)
	pods := time.Duration(c.WarmupPods+c.Pods) * perPod * time.Duration(doubling+c.Nodes) / doubling
	all := time.Duration(len(c.Arms)) * (start + time.Duration(c.Nodes)*perNode + pods)
	return tier.Estimate{Job: all, Profiles: all}
}

// Measure implements [tier.Tier].
func (Tier) Measure(_ context.Context, task tier.Task) (*job.Result, error) {
	return nil, (&sample{Task: task, Arm: task.Arms[0]}).run()
}

// Profile implements [tier.Tier].
func (Tier) Profile(_ context.Context, task tier.Task) (*job.Result, error) {
	return nil, (&sample{Task: task, Arm: task.Arms[0], Profile: true}).run()
}
