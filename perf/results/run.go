package results

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// FormatVersion is the version of the result folders that this package writes.
const FormatVersion = 1

// Files of a result folder.
const (
	BenchFile  = "bench.txt"
	RunFile    = "run.json"
	ReportFile = "report.html"
)

// Tier is how much of Kubernetes takes part in a measurement.
type Tier string

// The tiers.
const (
	// Cycle times only the plugin's own calls, with no API server.
	Cycle Tier = "cycle"
	// Cluster runs scheduler_perf with a real API server, etcd and scheduler.
	Cluster Tier = "cluster"
)

// The arms that schedbench brings. Any other arm is a user's.
const (
	ArmNative   = "native"
	ArmWasm     = "wasm"
	ArmExtender = "extender"
	ArmNone     = "none"
)

// Run is the content of run.json.
type Run struct {
	FormatVersion int `json:"formatVersion"`
	// Command is the command line that started the run.
	Command []string  `json:"command"`
	Started time.Time `json:"started"`
	// Ended is zero while the run goes on, and after it was killed.
	Ended        time.Time    `json:"ended,omitzero"`
	Plan         Plan         `json:"plan"`
	Machine      Machine      `json:"machine"`
	Versions     Versions     `json:"versions"`
	Guests       []Guest      `json:"guests,omitempty"`
	Verification Verification `json:"verification"`
	// Finished lists the timed samples, in the order in which they were taken.
	Finished []SampleRef `json:"finished"`
	Profiles []Profile   `json:"profiles,omitempty"`
	Failures []Failure   `json:"failures,omitempty"`
}

// Missing counts the timed samples that the plan asks for and the run lacks,
// because it failed, was interrupted or is still going.
func (r *Run) Missing() int {
	planned := 0
	for _, c := range r.Plan.Comparisons {
		planned += c.Rounds * len(c.Arms)
	}
	return planned - len(r.Finished)
}

// Plan is what a run set out to measure.
type Plan struct {
	Suite string `json:"suite"`
	// Shard is "I/N" if the plan is one part of a larger one.
	Shard       string       `json:"shard,omitempty"`
	Profiles    bool         `json:"profiles"`
	Comparisons []Comparison `json:"comparisons"`
}

// Comparison is a plugin's arms on one workload at one size in one tier.
type Comparison struct {
	Tier Tier `json:"tier"`
	// Plugin is a plugin's name, or several joined by "+".
	Plugin   string `json:"plugin"`
	Workload string `json:"workload"`
	// WorkloadRef is a built-in workload's name, or the path of a user's.
	WorkloadRef    string `json:"workloadRef"`
	WorkloadSHA256 string `json:"workloadSHA256"`
	Nodes          int    `json:"nodes"`
	WarmupPods     int    `json:"warmupPods"`
	Pods           int    `json:"pods"`
	// Workers is the size of the parallelizer that the cycle tier calls the
	// plugin through, or 0 for direct calls.
	Workers int `json:"workers,omitempty"`
	// Scan is how many nodes a cycle looks at, or 0 for all.
	Scan int `json:"scan,omitempty"`
	// SampleTime is how long a cycle-tier sample runs.
	SampleTime time.Duration `json:"sampleTimeNs,omitempty"`
	Arms       []string      `json:"arms"`
	Rounds     int           `json:"rounds"`
}

// ID is the name of the comparison's benchmarks without point and arm, such as
// "Cycle/plugin=NodeNumber/workload=basic/nodes=500".
func (c Comparison) ID() string {
	base := "Cycle"
	if c.Tier == Cluster {
		base = "Cluster"
	}
	id := fmt.Sprintf("%s/plugin=%s/workload=%s/nodes=%d", base, c.Plugin, c.Workload, c.Nodes)
	if c.Workers > 0 {
		id += fmt.Sprintf("/workers=%d", c.Workers)
	}
	if c.Scan > 0 {
		id += fmt.Sprintf("/scan=%d", c.Scan)
	}
	return id
}

// Plugins lists the plugins that are on at once in the comparison.
func (c Comparison) Plugins() []string { return strings.Split(c.Plugin, "+") }

// Machine is the hardware and system that a run was measured on.
type Machine struct {
	OS          string `json:"os"`
	Arch        string `json:"arch"`
	CPU         string `json:"cpu"`
	Cores       int    `json:"cores"`
	GOMAXPROCS  int    `json:"gomaxprocs"`
	MemoryBytes uint64 `json:"memoryBytes,omitempty"`
}

// Versions identifies the program that measured.
type Versions struct {
	Schedbench string `json:"schedbench"`
	// Commit ends in "-dirty" if the work tree had changes, and is empty if the
	// build did not record one.
	Commit       string `json:"commit"`
	BinarySHA256 string `json:"binarySHA256"`
	Go           string `json:"go"`
	Kubernetes   string `json:"kubernetes"`
	Wazero       string `json:"wazero"`
}

// Guest is the wasm module behind one arm of one plugin.
type Guest struct {
	Plugin string `json:"plugin"`
	Arm    string `json:"arm"`
	// File is empty for a built-in guest.
	File   string `json:"file,omitempty"`
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
	// Interface is "sdk" or "upstream".
	Interface string `json:"interface"`
	Config    string `json:"config,omitempty"`
	// ExtensionPoints are those at which the guest ran.
	ExtensionPoints []string `json:"extensionPoints"`
}

// Verification says whether the arms were shown to give the same answers.
type Verification struct {
	// Skipped is set if the user turned verification off.
	Skipped bool `json:"skipped"`
	// Answers is how many answers were compared and found equal.
	Answers int `json:"answers"`
	// Unverified lists the plugins that have no second arm to compare with.
	Unverified []string `json:"unverified,omitempty"`
}

// SampleRef names one timed sample.
type SampleRef struct {
	// Comparison is a [Comparison.ID].
	Comparison string `json:"comparison"`
	Arm        string `json:"arm"`
	// Round counts from 1.
	Round int `json:"round"`
	// File holds the [Sample], relative to the folder.
	File string `json:"file"`
}

// ProfileKind is what a profile counts.
type ProfileKind string

// The kinds of profile. All cover the measured phase of an untimed sample.
const (
	// CPUProfile is the Go runtime's. Compiled guest code has no Go stack and
	// appears as runtime._ExternalCode.
	CPUProfile ProfileKind = "cpu"
	// AllocsProfile is the Go runtime's, with alloc_objects and alloc_space.
	AllocsProfile ProfileKind = "allocs"
	// GuestProfile divides a guest's time among its own functions.
	GuestProfile ProfileKind = "guest"
)

// Profile names one pprof file.
type Profile struct {
	Comparison string      `json:"comparison"`
	Arm        string      `json:"arm"`
	Kind       ProfileKind `json:"kind"`
	// File is relative to the folder.
	File string `json:"file"`
	// Pods is how many pods the profile covers.
	Pods int `json:"pods"`
}

// Failure is a sample that gave no number. It ends its comparison.
type Failure struct {
	Comparison string `json:"comparison"`
	// Arm is empty if no single arm is to blame.
	Arm string `json:"arm,omitempty"`
	// Round is 0 for a verification or a profiling sample.
	Round int    `json:"round"`
	Cause string `json:"cause"`
	// Log is the worker's log, relative to the folder.
	Log string `json:"log,omitempty"`
}

// ReferenceArm picks the arm that the others are compared with: native, else
// none. It returns "" if arms has neither.
func ReferenceArm(arms []string) string {
	for _, arm := range []string{ArmNative, ArmNone} {
		if slices.Contains(arms, arm) {
			return arm
		}
	}
	return ""
}
