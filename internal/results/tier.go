package results

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/point"
)

// Tier is how much of Kubernetes takes part in a measurement.
type Tier string

// The tiers.
const (
	// Cycle times only the plugin's own calls, with no API server.
	Cycle Tier = "cycle"
	// Scheduler runs the whole scheduler on objects in memory.
	Scheduler Tier = "scheduler"
	// Cluster runs scheduler_perf with a real API server, etcd and scheduler.
	Cluster Tier = "cluster"
)

// TierInfo is what planning, storing, the reports and the gate know of a tier.
type TierInfo struct {
	Tier Tier
	// Benchmark is the first part of the tier's benchmark names.
	Benchmark string
	// Title names what is measured, as a heading. About says it in a clause.
	Title, About string
	// Unit is that of the metric that stands for the tier, and that a precision applies to.
	Unit string
	// PluginOnly is set if nothing but the plugin runs, so that leaving it out costs nothing.
	PluginOnly bool
	// Pinned is set if the arms can be held to a number of [Cores].
	Pinned bool
	// CountsFuel is set if the tier gives its guests' fuel too.
	CountsFuel bool
	// APIServer is set if the measured process holds an API server too.
	APIServer bool
	// Unsummed names the extension points that stay out when a pod's time is
	// divided among the points.
	Unsummed []string

	// SampleTime is the default time that each arm runs in a round, or 0 if a round is the workload's pods.
	SampleTime time.Duration
	// TimeLimit is the default time for one comparison to reach its precision.
	TimeLimit time.Duration
	// StallTimeout is the default time that a worker may make no progress.
	StallTimeout time.Duration
}

var tiers = []TierInfo{{
	Tier: Cycle, Benchmark: "Cycle", Unit: UnitTime, PluginOnly: true, CountsFuel: true,
	Title: "Plugin's own calls", About: "the plugin's own calls, for one pod",
	// These are timed apart, and are not part of the time for a pod.
	Unsummed:   []string{point.SignPod.String(), point.QueueingHint.String(), point.QueueSort.String(), point.PostFilter.String()},
	SampleTime: 300 * time.Millisecond, TimeLimit: 30 * time.Second, StallTimeout: 45 * time.Second,
}, {
	Tier: Scheduler, Benchmark: "Scheduler", Unit: UnitTime, Pinned: true, CountsFuel: true,
	Title: "Whole scheduler", About: "the whole scheduler, on objects in memory",
	// Bind is mostly waiting, while the scheduler goes on to the next pod.
	Unsummed:   []string{point.Bind.String()},
	SampleTime: time.Second, TimeLimit: time.Minute, StallTimeout: 45 * time.Second,
}, {
	Tier: Cluster, Benchmark: "Cluster", Unit: UnitThroughput, APIServer: true,
	Title: "Whole cluster", About: "scheduler_perf, with a real API server and etcd",
	// Bind is mostly the wait for the API server.
	Unsummed:  []string{point.Bind.String()},
	TimeLimit: 3 * time.Minute, StallTimeout: 90 * time.Second,
}}

// Sums reports whether an extension point's time is part of a pod's.
func (i TierInfo) Sums(point string) bool { return !slices.Contains(i.Unsummed, point) }

// Tiers lists the tiers, from the one with the least of Kubernetes to the one with the most.
func Tiers() []TierInfo { return slices.Clone(tiers) }

// TierNames lists the names of [Tiers].
func TierNames() (names []string) {
	for _, info := range tiers {
		names = append(names, string(info.Tier))
	}
	return names
}

// Info returns the tier's entry, which is zero if the tier is unknown.
func (t Tier) Info() TierInfo {
	for _, info := range tiers {
		if info.Tier == t {
			return info
		}
	}
	return TierInfo{}
}

// Check returns an error if the tier is unknown.
func (t Tier) Check() error {
	if t.Info().Tier == "" {
		return fmt.Errorf("unknown tier %q; the tiers are %s", t, strings.Join(TierNames(), ", "))
	}
	return nil
}
