package results

import (
	"fmt"
	"strconv"
	"strings"
)

// Key identifies a comparison. Samples from two runs measure the same thing
// only if their keys are equal; an equal [Key.ID] is not enough.
type Key struct {
	Tier             Tier
	Plugin, Workload string
	// WorkloadSHA256 covers the workload's objects, operations and scheduler. It is empty if only a benchmark's name is known.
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

// Benchmark returns that of an arm at an extension point, or for the point "" that of the whole pod.
func (k Key) Benchmark(point, arm string) Benchmark {
	return ParseName(Name(k.ID()).with(pointKey, point).with(armKey, arm))
}

// FileStem starts the names of a comparison's files, such as "Cycle_NodeNumber_basic_500".
func FileStem(k Key) string {
	words := []string{k.Tier.Info().Benchmark, k.Plugin, k.Workload, strconv.Itoa(k.Nodes)}
	stem := strings.Join(append(words, k.variant()...), "_")
	return strings.NewReplacer("/", "_", "=", "").Replace(stem)
}
