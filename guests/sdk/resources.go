package sdk

import (
	"math"
	"slices"
	"strings"
)

// Resources are amounts of a node's resources.
type Resources struct {
	MilliCPU, Memory, EphemeralStorage, Pods int64
	// Scalar has extended resources and huge pages.
	Scalar map[string]int64
}

// The names of the resources that are not in [Resources.Scalar].
const (
	ResourceCPU              = "cpu"
	ResourceMemory           = "memory"
	ResourceEphemeralStorage = "ephemeral-storage"
)

// Quantity is an amount of a resource in thousandths, of a core or of a byte:
// "1.1Gi" is no whole number of bytes. Beyond 9 PB, Milli stays at its highest value.
type Quantity struct {
	Name  string
	Milli int64
}

// Value returns the amount in whole units, rounded away from zero.
func (q Quantity) Value() int64 { return q.Milli/1000 + max(-1, min(q.Milli%1000, 1)) }

// ResourceList is amounts of resources, in no order. One that is missing differs from one that is 0.
type ResourceList []Quantity

func (l ResourceList) index(name string) int {
	return slices.IndexFunc(l, func(q Quantity) bool { return q.Name == name })
}

// Get returns the amount of a resource, and whether the list has it.
func (l ResourceList) Get(name string) (Quantity, bool) {
	if i := l.index(name); i >= 0 {
		return l[i], true
	}
	return Quantity{Name: name}, false
}

// merge combines other into l, in place, as append does.
func (l ResourceList) merge(other ResourceList, combine func(have, other int64) int64) ResourceList {
	for _, q := range other {
		if i := l.index(q.Name); i >= 0 {
			l[i].Milli = combine(l[i].Milli, q.Milli)
		} else {
			l = append(l, q)
		}
	}
	return l
}

func sum(a, b int64) int64    { return a + min(b, math.MaxInt64-a) }
func larger(a, b int64) int64 { return max(a, b) }
func second(_, b int64) int64 { return b }

// ContainerResources is a container's requests, or its limits.
type ContainerResources struct {
	// Sidecar is set for an init container that runs for as long as the pod.
	Sidecar bool
	Amounts ResourceList
}

// addTo adds the container's amounts to total, and the defaults for those that it lacks.
func (c *ContainerResources) addTo(total, defaults ResourceList) ResourceList {
	for i, q := range defaults {
		if c.Amounts.index(q.Name) < 0 {
			total = total.merge(defaults[i:i+1], sum)
		}
	}
	return total.merge(c.Amounts, sum)
}

// PodResources is a pod's requests, or its limits. The containers are in the order of [Pod.InitContainers] and [Pod.Containers].
type PodResources struct {
	InitContainers, Containers []ContainerResources
	// Pod is from spec.resources, and Overhead is spec.overhead.
	Pod, Overhead ResourceList
	// Limits tells that these are limits. It is set in what [Pod.ContainerLimits] returns.
	Limits bool
}

// Total returns the most that the pod needs at any time. Init containers run one
// after another, each beside the sidecars before it; then the sidecars and containers
// run together. An amount of CPU, memory or huge pages in Pod replaces the containers'.
// The overhead comes on top, but not on a limit that is missing or 0, which means no limit.
// A container that lacks one of defaults, which may be nil, counts as having it.
func (r *PodResources) Total(defaults ResourceList) ResourceList {
	running := make(ResourceList, 0, 4)
	var peak ResourceList
	for i := range r.InitContainers {
		if c := &r.InitContainers[i]; c.Sidecar {
			running = c.addTo(running, defaults)
		} else {
			peak = peak.merge(c.addTo(slices.Clone(running), defaults), larger)
		}
	}
	for i := range r.Containers {
		running = r.Containers[i].addTo(running, defaults)
	}
	total := running.merge(peak, larger)
	for i, q := range r.Pod {
		if isPodLevel(q.Name) {
			total = total.merge(r.Pod[i:i+1], second)
		}
	}
	for i, q := range r.Overhead {
		amount, _ := total.Get(q.Name)
		if !r.Limits || amount.Milli != 0 {
			total = total.merge(r.Overhead[i:i+1], sum)
		}
	}
	return total
}

// isPodLevel reports whether Kubernetes heeds a resource in spec.resources.
func isPodLevel(name string) bool {
	return name == ResourceCPU || name == ResourceMemory || strings.HasPrefix(name, "hugepages-")
}
