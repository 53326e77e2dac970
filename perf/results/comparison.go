package results

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Comparison is a plugin's arms on one workload at one size in one tier.
type Comparison struct {
	Tier Tier `json:"tier"`
	// Plugin is a plugin's name, or several joined by "+".
	Plugin   string `json:"plugin"`
	Workload string `json:"workload"`
	// WorkloadRef is a built-in workload's name, or the path of a user's.
	WorkloadRef    string `json:"workloadRef"`
	WorkloadSHA256 string `json:"workloadSHA256"`
	// WorkloadNotes count what an imported workload lacks of the cluster that it stands for.
	WorkloadNotes []string `json:"workloadNotes,omitempty"`
	// SchedulerConfig is the path of a configuration that replaced the workload's own.
	SchedulerConfig string `json:"schedulerConfig,omitempty"`
	// SchedulerName and AllowRemote are as the user gave them.
	SchedulerName string `json:"schedulerName,omitempty"`
	AllowRemote   bool   `json:"allowRemote,omitempty"`
	// ProfilesLeftOut are those of the scheduler configuration that could not be run, and were not needed.
	ProfilesLeftOut []string `json:"profilesLeftOut,omitempty"`
	// SchedulerNotes say where the scheduler differed from its configuration.
	SchedulerNotes []string `json:"schedulerNotes,omitempty"`

	Nodes      int `json:"nodes"`
	WarmupPods int `json:"warmupPods"`
	Pods       int `json:"pods"`
	// Workers is the size of the parallelizer that the cycle tier calls the
	// plugin through, or 0 for direct calls.
	Workers int `json:"workers,omitempty"`
	// Scan is how many nodes a cycle looks at, or 0 for all.
	Scan int `json:"scan,omitempty"`
	// Cores is how many the scheduler tier gives each arm.
	Cores Cores `json:"cores,omitempty"`
	// SampleTime is about how long each arm runs in a round, or 0 for the tier's default.
	SampleTime time.Duration `json:"sampleTimeNs,omitempty"`
	Arms       []string      `json:"arms"`
	// Pairing is how the arms share the machine. Format version 1 lacks it.
	Pairing Pairing `json:"pairing,omitempty"`
	// Rounds is how many are planned. With a Precision it grows as the run goes on.
	Rounds int `json:"rounds"`
	// Precision, unless it is 0, is the [Estimate.Precision] of the overheads at which measuring stops.
	Precision float64 `json:"precision,omitempty"`
	// Took is how long the finished rounds took, with their set-up and without the samples of start-up and memory.
	Took time.Duration `json:"tookNs,omitempty"`
	// Unbatched lists the arms whose scheduler could not batch pods, if that of another arm could.
	Unbatched []string `json:"unbatched,omitempty"`
	// ReadBlanked lists the arms whose guests could read annotations whose values an import had blanked.
	ReadBlanked []string `json:"readBlanked,omitempty"`
	// Unpinned is set if some round's [Turns] were.
	Unpinned bool `json:"unpinned,omitempty"`
}

// Pairing is a way to give the arms of a round the same machine.
type Pairing string

// The pairings.
const (
	// OneProcess has the arms take turns in one process.
	OneProcess Pairing = "one-process"
	// ProcessPerArm has them take turns with a process each, of which only one runs at a time.
	ProcessPerArm Pairing = "process-per-arm"
	// ProfilePerArm has them take turns as the profiles of one scheduler in one cluster.
	ProfilePerArm Pairing = "profile-per-arm"
	// ClusterPerArm runs a cluster for each arm, one after the other.
	ClusterPerArm Pairing = "cluster-per-arm"
)

// About describes the pairing in a sentence, or returns "" if it is unknown.
func (p Pairing) About() string {
	return map[Pairing]string{
		OneProcess:    "The arms took turns in one process.",
		ProcessPerArm: "The arms took turns with a process each, of which only one ran at a time.",
		ProfilePerArm: "The arms took turns as the profiles of one scheduler in one cluster. An arm's CPU time, allocations and profiles are those of the whole process during its turns.",
		ClusterPerArm: "Each arm had a cluster of its own, one after the other.",
	}[p]
}

// Plugins lists the plugins that are on at once in the comparison.
func (c Comparison) Plugins() []string { return strings.Split(c.Plugin, "+") }

// ID is [Key.ID].
func (c Comparison) ID() string { return c.Key().ID() }

// Key returns what tells the comparison from any other.
func (c Comparison) Key() Key {
	return Key{c.Tier, c.Plugin, c.Workload, c.WorkloadSHA256, c.Nodes, c.Workers, c.Scan, c.Cores}
}

// Key identifies a comparison. Samples from two runs measure the same thing
// only if their keys are equal; an equal [Key.ID] is not enough.
type Key struct {
	Tier             Tier
	Plugin, Workload string
	// WorkloadSHA256 covers the workload's files and sizes. It is empty if only a benchmark's name is known.
	WorkloadSHA256       string
	Nodes, Workers, Scan int
	Cores                Cores
}

// ID is the name of the comparison's benchmarks without point and arm, such as
// "Cycle/plugin=NodeNumber/workload=basic/nodes=500".
func (k Key) ID() string {
	id := fmt.Sprintf("%s/plugin=%s/workload=%s/nodes=%d", k.Tier.Info().Benchmark, k.Plugin, k.Workload, k.Nodes)
	return strings.Join(append([]string{id}, k.variant()...), "/")
}

// String describes the comparison to a person, as in "cycle NodeNumber, basic, 500 nodes, workers=16".
func (k Key) String() string {
	what := fmt.Sprintf("%s %s, %s, %d nodes", k.Tier, k.Plugin, k.Workload, k.Nodes)
	return strings.Join(append([]string{what}, k.variant()...), ", ")
}

func (k Key) variant() (parts []string) {
	if k.Cores != AllCores {
		parts = append(parts, fmt.Sprintf("cores=%d", k.Cores))
	}
	if k.Workers > 0 {
		parts = append(parts, fmt.Sprintf("workers=%d", k.Workers))
	}
	if k.Scan > 0 {
		parts = append(parts, fmt.Sprintf("scan=%d", k.Scan))
	}
	return parts
}

// Key returns the comparison that a benchmark belongs to, without the
// workload's hash. ok is false if the name is not one of schedbench's.
func (n Name) Key() (k Key, ok bool) {
	number := func(key string) int {
		value, _ := strconv.Atoi(n.Get(key)) // A part that is missing is 0.
		return value
	}
	k = Key{Plugin: n.Get("plugin"), Workload: n.Get("workload"), Nodes: number("nodes"), Workers: number("workers"), Scan: number("scan")}
	k.Cores = Cores(number("cores"))
	i := slices.IndexFunc(tiers, func(info TierInfo) bool { return info.Benchmark == n.Base() })
	if i < 0 || k.Plugin == "" || k.Workload == "" || k.Nodes < 1 {
		return Key{}, false
	}
	k.Tier = tiers[i].Tier
	return k, true
}

// Comparison returns the planned comparison that a benchmark belongs to, or nil if no folder has it.
func (r *Result) Comparison(name Name) *Comparison {
	key, ok := name.Key()
	for _, f := range r.Folders {
		if c := f.Run.Plan.Find(key.ID()); ok && c != nil {
			return c
		}
	}
	return nil
}
