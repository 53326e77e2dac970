package perf

import (
	"io"
	"time"

	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/results"
)

// Options are the flags of `schedbench run`. The zero value runs the default
// suite into a new folder under results/.
type Options struct {
	// Suite is "quick", "default", "full" or a file.
	Suite string

	// Tiers, Plugins, Workloads, Arms and Nodes narrow the suite, and add what it does not list.
	Tiers   []results.Tier
	Plugins []string
	// Workloads are built-in names, or FILE[:CASE/WORKLOAD] of scheduler_perf.
	Workloads []string
	Arms      []string
	Nodes     []int

	// Rounds, Pods, WarmupPods and SampleTime replace the suite's, unless they are 0.
	Rounds, Pods, WarmupPods int
	// SampleTime is how long each arm runs in a round of the cycle tier.
	SampleTime time.Duration

	// Guests are arms of the one plugin in Plugins.
	Guests []Guest
	// GuestConfig goes to the guests, to NodeNumber and to a [Native].
	GuestConfig string
	// ExtensionPoints, if any, are the only ones at which guests run.
	ExtensionPoints []string

	NoProfiles, NoVerify bool
	// Shard is "I/N", to measure the I-th of N parts of the plan.
	Shard string

	// Out is the result folder, which must be new or empty unless Resume is set.
	Out string
	// Resume finishes the run in Out, or in results/latest. If none of the fields
	// above Out is set, they are as they were when that run was started.
	Resume bool

	// StallTimeout is how long a worker may make no progress. For 0 it is 45 s,
	// and 90 s in the cluster tier.
	StallTimeout time.Duration
	// MemoryLimit is how many bytes a worker may hold, on Linux. For 0 it is
	// three quarters of the machine's.
	MemoryLimit uint64
	// Progress, if set, is told what is going on.
	Progress io.Writer
}

// Guest is a wasm module as an arm. The arm "wasm" replaces a built-in guest.
type Guest struct {
	Arm, File string
}

func (o Options) request() plan.Request {
	r := plan.Request{
		Suite: o.Suite, Tiers: o.Tiers, Plugins: o.Plugins, Workloads: o.Workloads, Arms: o.Arms, Nodes: o.Nodes,
		Rounds: o.Rounds, Pods: o.Pods, WarmupPods: o.WarmupPods, SampleTime: o.SampleTime,
		GuestConfig: o.GuestConfig, ExtensionPoints: o.ExtensionPoints, NoProfiles: o.NoProfiles, NoVerify: o.NoVerify, Shard: o.Shard,
	}
	for _, g := range o.Guests {
		r.Guests = append(r.Guests, plan.GuestFile(g))
	}
	return r
}
