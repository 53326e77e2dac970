package generate

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

const (
	hugePages v1.ResourceName = v1.ResourceHugePagesPrefix + "2Mi"
	gpu       v1.ResourceName = "example.com/gpu"
	licence   v1.ResourceName = "example.org/licence"
)

// kinds are the resources. What pods ask for adds up to just what a node has, or to one unit more.
var kinds = []struct {
	name v1.ResourceName
	// One container in rarity asks for it.
	rarity     int
	asked, has []resource.Quantity
	// exact is set if a request must equal its limit.
	exact bool
}{
	{v1.ResourceCPU, 1, quantities("0", "1m", "100m", "250m", "500m", "501m", "1", "2", "4"), quantities("500m", "1", "2", "4", "8", "64"), false},
	{v1.ResourceMemory, 1, quantities("0", "1", "256Mi", "512Mi", "1G", "1Gi", "1073741825", "5Gi"), quantities("1Gi", "2Gi", "6Gi", "32Gi", "4Ti"), false},
	{v1.ResourceEphemeralStorage, 3, quantities("0", "1", "5Gi", "10Gi", "10737418241"), quantities("0", "10Gi", "20Gi", "1Ti"), false},
	{hugePages, 8, quantities("2Mi", "4Mi"), quantities("0", "4Mi", "1Gi"), true},
	{gpu, 6, quantities("0", "1", "2"), quantities("0", "1", "2", "8"), true},
	{licence, 12, quantities("1"), quantities("1", "100"), true},
}

var (
	podCounts = quantities("0", "1", "2", "3", "5", "110", "110", "110")
	reserved  = resource.MustParse("1")
)

func quantities(texts ...string) (all []resource.Quantity) {
	for _, text := range texts {
		all = append(all, resource.MustParse(text))
	}
	return all
}

// room returns a node's capacity, and the part of that which pods can have.
func (g *generator) room() (capacity, allocatable v1.ResourceList) {
	allocatable = v1.ResourceList{v1.ResourcePods: pick(g, podCounts...)}
	for _, kind := range kinds {
		if kind.rarity == 1 || !g.oneIn(4) {
			allocatable[kind.name] = pick(g, kind.has...)
		}
	}
	capacity = allocatable.DeepCopy()
	if g.oneIn(2) {
		for _, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, v1.ResourcePods} {
			capacity[name] = sum(sum(capacity[name], capacity[name]), reserved)
		}
	}
	return capacity, allocatable
}

func sum(a, b resource.Quantity) resource.Quantity {
	a = a.DeepCopy()
	a.Add(b)
	return a
}

// resources returns what a container asks for, which is often nothing.
func (g *generator) resources() v1.ResourceRequirements {
	if g.oneIn(2) {
		return v1.ResourceRequirements{}
	}
	r := v1.ResourceRequirements{Requests: v1.ResourceList{}, Limits: v1.ResourceList{}}
	for _, kind := range kinds {
		// Huge pages are valid only beside CPU or memory.
		if !g.oneIn(kind.rarity) || g.oneIn(4) || kind.name == hugePages && r.Requests.Cpu().IsZero() {
			continue
		}
		amount := pick(g, kind.asked...)
		r.Requests[kind.name] = amount
		switch {
		case kind.exact:
			r.Limits[kind.name] = amount
		case g.oneIn(3):
			r.Limits[kind.name] = sum(amount, pick(g, kind.asked...))
		}
	}
	return r
}

// addPodResources gives some pods an overhead, and some requests of their own on top of their containers'.
func (g *generator) addPodResources(pod *v1.Pod) {
	cpuAndMemory := kinds[:2]
	if g.oneIn(6) {
		containers := resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{})
		pod.Spec.Resources = &v1.ResourceRequirements{Requests: v1.ResourceList{}}
		for _, kind := range some(g, cpuAndMemory...) {
			pod.Spec.Resources.Requests[kind.name] = sum(containers[kind.name], pick(g, kind.asked...))
		}
	}
	if g.oneIn(6) {
		pod.Spec.RuntimeClassName = new("sandboxed")
		pod.Spec.Overhead = v1.ResourceList{}
		for _, kind := range some(g, cpuAndMemory...) {
			pod.Spec.Overhead[kind.name] = pick(g, kind.asked...)
		}
	}
}
