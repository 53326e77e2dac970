// Package request has the one description of what to measure. The command line,
// suites and a resumed run fill it in; perf.Options is its public name.
// It imports nothing of Kubernetes.
package request

import (
	"io"
	"time"

	"github.com/schedbench/schedbench/internal/results"
)

// Request has a field for each flag of `schedbench run`. The zero value runs the
// default suite into a new folder under results/. A result folder keeps it as request.json.
type Request struct {
	// Suite is "quick", "default", "full" or a file.
	Suite string `json:"suite,omitempty"`

	// Tiers, Plugins, Workloads, Arms and Nodes narrow the suite, and add what it does not list.
	Tiers   []results.Tier `json:"tiers,omitempty"`
	Plugins []string       `json:"plugins,omitempty"`
	// Workloads are built-in names, folders of imported clusters, or FILE[:CASE/WORKLOAD] of scheduler_perf.
	Workloads []string `json:"workloads,omitempty"`
	Arms      []string `json:"arms,omitempty"`
	Nodes     []int    `json:"nodes,omitempty"`
	// Cores does the same for the numbers of cores that the scheduler tier runs on, of which one may be [results.AllCores].
	Cores []results.Cores `json:"cores,omitempty"`

	// SchedulerConfig is a file with a KubeSchedulerConfiguration for every workload, in place of its own.
	SchedulerConfig string `json:"schedulerConfig,omitempty"`
	// SchedulerName is the scheduler whose profile and pods are measured. By default the pods decide.
	SchedulerName string `json:"schedulerName,omitempty"`
	// AllowRemote lets the run call the extenders, and download the guests, that a scheduler configuration has on other machines.
	AllowRemote bool `json:"allowRemote,omitempty"`

	// Rounds, Pods, WarmupPods, SampleTime and Precision replace the suite's, unless they are 0.
	// Rounds fixes the number of samples of each arm.
	Rounds     int `json:"rounds,omitempty"`
	Pods       int `json:"pods,omitempty"`
	WarmupPods int `json:"warmupPods,omitempty"`
	// SampleTime is about how long each arm runs in a round of the cycle and scheduler tiers.
	SampleTime time.Duration `json:"sampleTimeNs,omitempty"`
	// Precision, instead of Rounds, has rounds taken until each overhead's
	// interval reaches no further than this fraction of it. The default is 0.02.
	Precision float64 `json:"precision,omitempty"`
	// TimeLimit bounds all the rounds that a Precision takes, or all of a gate's measuring.
	TimeLimit time.Duration `json:"timeLimitNs,omitempty"`

	// Guests are arms of the plugins that they name, or of the one plugin in Plugins.
	Guests []Guest `json:"guests,omitempty"`
	// GuestConfig is the arguments of the one plugin in Plugins: for its guests, and for NodeNumber or a plugin that the program added.
	GuestConfig string `json:"guestConfig,omitempty"`
	// GuestArgs set the wasm plugin's arguments, after those of the suite.
	GuestArgs []GuestArg `json:"guestArgs,omitempty"`
	// ExtensionPoints, if any, are the only ones at which guests run.
	ExtensionPoints []string `json:"extensionPoints,omitempty"`

	NoProfiles   bool `json:"noProfiles,omitempty"`
	NoPlacements bool `json:"noPlacements,omitempty"`
	NoVerify     bool `json:"noVerify,omitempty"`
	// NoFuel leaves out the count of the guests' fuel, and NoFootprint the scheduler tier's memory and start-up.
	NoFuel      bool `json:"noFuel,omitempty"`
	NoFootprint bool `json:"noFootprint,omitempty"`
	// VerifyTime, unless it is 0, cuts each plugin's verification short. The result then says so.
	VerifyTime time.Duration `json:"-"`
	// Shard is "I/N", to measure the I-th of N parts of the plan.
	Shard string `json:"shard,omitempty"`

	// Out is the result folder, which must be new or empty unless Resume is set.
	Out string `json:"-"`
	// Resume finishes the run in Out, or in results/latest. If no field above says
	// what to measure, they are as they were when that run was started.
	// NoProfiles, NoPlacements, NoVerify and TimeLimit may differ from then.
	Resume bool `json:"-"`

	// StallTimeout is how long a worker may make no progress. For 0 it is 45 s,
	// and 90 s in the cluster tier.
	StallTimeout time.Duration `json:"-"`
	// MemoryLimit is how many bytes a worker may hold, on Linux. For 0 it is
	// three quarters of the machine's, or of its control group's limit.
	MemoryLimit uint64 `json:"-"`
	// Progress, if set, is told what is going on.
	Progress io.Writer `json:"-"`
}

// Guest is a wasm module as an arm. The arms "wasm" and "control" replace the built-in ones.
type Guest struct {
	Arm  string `json:"arm"`
	File string `json:"file"`
	// Plugin is the plugin that the guest is an arm of. It may be empty if only one is measured.
	Plugin string `json:"plugin,omitempty"`
}

// GuestArg sets one of the wasm plugin's arguments, such as callTimeout.
type GuestArg struct {
	// Arm is empty for every guest. An argument for one arm outranks that.
	Arm string `json:"arm,omitempty"`
	Key string `json:"key"`
	// Value is as in a scheduler configuration. A list may also be written with commas alone.
	Value string `json:"value"`
	// Plugin, if set, keeps the argument to that plugin's guest of Arm, and outranks one for the whole arm.
	Plugin string `json:"plugin,omitempty"`
}
