package main

import (
	"slices"

	"github.com/schedbench/schedbench/guests/sdk"
)

// request is what a pod needs of a node.
type request struct {
	milliCPU, memory, storage int64
	// scalars are checked, and ignored are not.
	scalars, ignored []scalar
}

// scalar is an amount of an extended resource, or of huge pages.
type scalar struct {
	name   string
	amount int64
	// hasDeviceClass leaves the resource to DynamicResources, on nodes that have none of their own.
	hasDeviceClass bool
	reason         string
}

func (p *Fit) requestOf(pod *sdk.Pod) *request {
	requests := *pod.ContainerRequests()
	if !p.podLevelResources {
		requests.Pod = nil
	}
	r := &request{}
	for _, q := range requests.Total(nil) {
		switch {
		case q.Name == sdk.ResourceCPU:
			r.milliCPU = q.Milli
		case q.Name == sdk.ResourceMemory:
			r.memory = q.Value()
		case q.Name == sdk.ResourceEphemeralStorage:
			r.storage = q.Value()
		case q.Milli > 0:
			s := scalar{q.Name, q.Value(), p.listers.HasDeviceClass(q.Name), "Insufficient " + q.Name}
			if p.args.ignores(q.Name) {
				r.ignored = append(r.ignored, s)
			} else {
				r.scalars = append(r.scalars, s)
			}
		}
	}
	return r
}

// PreFilter implements sdk.PreFilterPlugin.
func (p *Fit) PreFilter(cycle *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) ([]string, *sdk.Status) {
	stateOf(cycle).request = p.requestOf(pod)
	return nil, nil
}

// Filter implements sdk.FilterPlugin.
func (p *Fit) Filter(cycle *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	r := stateOf(cycle).request
	if r == nil {
		return sdk.NewStatus(sdk.Error, "NodeResourcesFit must be enabled at PreFilter too")
	}
	if p.resizePreemption && pod.NodeName() == node.Node().Name() {
		return r.checkResize(pod, node)
	}
	return r.check(node.Usage())
}

// lack is what a node has too little of, a bit for each.
type lack uint

const (
	lackPods lack = 1 << iota
	lackCPU
	lackMemory
	lackStorage
	// tooSmall is set if the node would lack room even with no pods on it, so that preemption cannot help.
	tooSmall
)

// lacking returns what, and perhaps tooSmall, if wanted does not fit beside used.
func lacking(what lack, wanted, used, allocatable int64) lack {
	switch {
	case wanted == 0 || wanted <= allocatable-used:
		return 0
	case wanted > allocatable:
		return what | tooSmall
	}
	return what
}

// statuses has the status for each lack, so that rejecting a node allocates nothing. The first is nil.
var statuses = func() (all [2 * tooSmall]*sdk.Status) {
	for l := lack(1); int(l) < len(all); l++ {
		all[l] = l.status(nil)
	}
	return all
}()

func (l lack) status(reasons []string) *sdk.Status {
	var own []string
	for bit, reason := range [...]string{"Too many pods", "Insufficient cpu", "Insufficient memory", "Insufficient ephemeral-storage"} {
		if l&(1<<bit) != 0 {
			own = append(own, reason)
		}
	}
	code := sdk.Unschedulable
	if l&tooSmall != 0 {
		code = sdk.UnschedulableAndUnresolvable
	}
	return sdk.NewStatus(code, append(own, reasons...)...)
}

// check returns nil if the request fits on a node.
func (r *request) check(node *sdk.Usage) *sdk.Status {
	used := &node.Requested
	has := &node.Allocatable
	l := lacking(lackCPU, r.milliCPU, used.MilliCPU, has.MilliCPU) |
		lacking(lackMemory, r.memory, used.Memory, has.Memory) |
		lacking(lackStorage, r.storage, used.EphemeralStorage, has.EphemeralStorage)
	if int64(node.Pods) >= has.Pods {
		l |= lackPods
	}
	if len(r.scalars) > 0 {
		return r.checkScalars(node, l)
	}
	return statuses[l]
}

// checkScalars adds to what the node is known to lack.
func (r *request) checkScalars(node *sdk.Usage, l lack) *sdk.Status {
	var reasons []string
	for _, s := range r.scalars {
		has := node.Allocatable.Scalar[s.name]
		if s.amount <= has-node.Requested.Scalar[s.name] || has == 0 && s.hasDeviceClass {
			continue
		}
		reasons = append(reasons, s.reason)
		if s.amount > has {
			l |= tooSmall
		}
	}
	if reasons == nil {
		return statuses[l]
	}
	return l.status(reasons)
}

// checkResize is check for a pod that may already run on the node. It needs room only for what it grows by.
func (r *request) checkResize(pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	i := slices.IndexFunc(node.Pods(), func(other *sdk.Pod) bool { return other.UID() == pod.UID() })
	if i < 0 {
		return r.check(node.Usage())
	}
	held := node.Pods()[i].Requests()
	usage := *node.Usage()
	grown := *r
	usage.Requested.MilliCPU -= min(held.MilliCPU, r.milliCPU)
	usage.Requested.Memory -= min(held.Memory, r.memory)
	usage.Requested.EphemeralStorage -= min(held.EphemeralStorage, r.storage)
	grown.scalars = nil
	for _, s := range r.scalars {
		s.amount -= held.Scalar[s.name]
		if s.amount > 0 {
			grown.scalars = append(grown.scalars, s)
		}
	}
	return grown.check(&usage)
}
