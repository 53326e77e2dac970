package main

import "github.com/schedbench/schedbench/guests/sdk"

// load is what a pod counts for in a node's score.
type load struct {
	milliCPU, memory int64
	// demands are for a strategy other than the default.
	demands []demand
}

// assumed is what a container counts for if it asks for no CPU or no memory.
var assumed = sdk.ResourceList{{Name: sdk.ResourceCPU, Milli: 100}, {Name: sdk.ResourceMemory, Milli: 1000 * (200 << 20)}}

func (p *Fit) loadOf(pod *sdk.Pod) *load {
	requests := *pod.ContainerRequests()
	requests.Pod = nil // The in-tree plugin filters by the pod's own requests, but scores by its containers'.
	total := requests.Total(assumed)
	cpu, _ := total.Get(sdk.ResourceCPU)
	memory, _ := total.Get(sdk.ResourceMemory)
	l := &load{milliCPU: cpu.Milli, memory: memory.Value()}
	if p.strategy != nil {
		l.demands = p.strategy.demandsOf(total, p.listers)
	}
	return l
}

// PreScore implements sdk.PreScorePlugin.
func (p *Fit) PreScore(cycle *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) *sdk.Status {
	stateOf(cycle).load = p.loadOf(pod)
	return nil
}

// Score is by default the mean share of CPU and of memory that the node would have left. One that the node has none of is left out.
func (p *Fit) Score(cycle *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) (int64, *sdk.Status) {
	l := stateOf(cycle).load
	usage := node.Usage()
	if l == nil { // The profile has no PreScore.
		l = p.loadOf(pod)
	}
	if p.strategy != nil {
		return p.strategy.score(l.demands, usage)
	}
	used := &usage.NonZeroRequested
	has := &usage.Allocatable
	sum := shareLeft(used.MilliCPU+l.milliCPU, has.MilliCPU) + shareLeft(used.Memory+l.memory, has.Memory)
	if has.MilliCPU == 0 || has.Memory == 0 {
		return sum, nil
	}
	return sum / 2, nil
}

func shareLeft(used, allocatable int64) int64 {
	if used >= allocatable {
		return 0
	}
	return sdk.MaxScore * (allocatable - used) / allocatable
}
