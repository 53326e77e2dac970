package plan

import (
	"time"

	"github.com/schedbench/schedbench/perf/results"
)

// What things take on two cores. They only feed estimates of the time left, and the dealing of shards.
const (
	workerStart   = 250 * time.Millisecond
	cycleNodeTime = 60 * time.Microsecond
	// A cycle-tier arm runs for half its sample time untimed, and for many times it to give profiles.
	cycleShare        = 1.5
	cycleProfileShare = 18

	clusterStart    = 7 * time.Second
	clusterNodeTime = 3 * time.Millisecond
	clusterPodTime  = 5 * time.Millisecond
	// At this many nodes, a pod takes twice clusterPodTime.
	clusterDoubling = 5000
)

// JobEstimate is how long one worker takes to measure or profile that many of c's arms.
func (c Comparison) JobEstimate(arms int, profile bool) time.Duration {
	if c.Tier == results.Cluster {
		pods := time.Duration(c.WarmupPods+c.Pods) * clusterPodTime * time.Duration(clusterDoubling+c.Nodes) / clusterDoubling
		return time.Duration(arms) * (clusterStart + time.Duration(c.Nodes)*clusterNodeTime + pods)
	}
	share := cycleShare
	if profile {
		share = cycleProfileShare
	}
	return workerStart + time.Duration(arms)*(time.Duration(share*float64(c.SampleTime))+time.Duration(c.Nodes)*cycleNodeTime)
}

// Estimate is how long all of c takes.
func (c Comparison) Estimate(profiles bool) time.Duration {
	total := time.Duration(c.Rounds) * c.JobEstimate(len(c.Arms), false)
	if profiles {
		total += c.JobEstimate(len(c.Arms), true)
	}
	return total
}

// Estimate is how long the whole plan takes.
func (p *Plan) Estimate() time.Duration {
	var total time.Duration
	for _, c := range p.Comparisons {
		total += c.Estimate(!p.Request.NoProfiles)
	}
	return total
}
