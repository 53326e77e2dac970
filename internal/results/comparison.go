package results

import (
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/stats"
)

// Comparison is a plugin's arms on one workload at one size in one tier.
type Comparison struct {
	Tier Tier `json:"tier"`
	// Plugin is a plugin's name, or several joined by "+".
	Plugin   string `json:"plugin"`
	Workload string `json:"workload"`
	// WorkloadRef is a built-in workload's name, or the path of a user's.
	WorkloadRef string `json:"workloadRef"`
	// WorkloadSHA256 covers what the workload means. WorkloadFilesSHA256 covers the text of its files, as the
	// former did before format version 3.
	WorkloadSHA256      string `json:"workloadSHA256"`
	WorkloadFilesSHA256 string `json:"workloadFilesSHA256,omitempty"`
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
	// Precision, unless it is 0, is the [stats.Estimate.Precision] of the overheads at which measuring stops.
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

// Stopping returns the rule by which the comparison's rounds end under a method.
func (c Comparison) Stopping(method Method) stats.Stopping {
	switch {
	case c.Precision == 0:
		return stats.FixedRounds
	case method == FirstMethod:
		return stats.Stopping{PreciseFrom: stats.MinRounds}
	}
	return stats.Stopping{PreciseFrom: stats.MinRoundsToStop}
}

// Comparison returns the planned comparison with a [Key.ID], or nil if no folder has it.
func (r *Result) Comparison(id string) *Comparison {
	for _, f := range r.Folders {
		if c := f.Run.Plan.Find(id); c != nil {
			return c
		}
	}
	return nil
}
