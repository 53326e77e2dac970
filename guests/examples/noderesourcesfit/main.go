// Command noderesourcesfit filters and scores as Kubernetes' NodeResourcesFit does with its
// default arguments. It is written as native Go would be, on the real Kubernetes types and with
// no thought for wasm, to show what a first port costs. The built-in guest of that name is the
// fast one, and also covers device classes, resizing, events and signatures.
package main

import (
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/schedbench/schedbench/guests/sdk"
	"github.com/schedbench/schedbench/guests/sdk/k8s"
)

func init() { sdk.Register(New) }
func main() {}

// Fit keeps a pod off nodes that lack room, and favours those with the most left.
type Fit struct {
	podLevelResources bool
	scored            []v1.ResourceName
}

var (
	_ sdk.PreFilterPlugin = (*Fit)(nil)
	_ sdk.FilterPlugin    = (*Fit)(nil)
	_ sdk.PreScorePlugin  = (*Fit)(nil)
	_ sdk.ScorePlugin     = (*Fit)(nil)
)

// New returns the plugin.
func New(config []byte, handle sdk.Handle) (*Fit, error) {
	if len(config) > 0 {
		return nil, errors.New("this port covers only the default arguments")
	}
	return &Fit{handle.FeatureEnabled("PodLevelResources"), []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory}}, nil
}

// requests is a cycle's state. Each field is set once.
type requests struct {
	forFilter sdk.Resources
	// forScore has an amount for each of Fit.scored.
	forScore []int64
}

func (r *requests) Clone() sdk.StateData { return new(*r) }

var errNoState = errors.New("enable the plugin at PreFilter and PreScore too")

func toResources(list v1.ResourceList) sdk.Resources {
	r := sdk.Resources{Scalar: map[string]int64{}}
	for name, quantity := range list {
		switch name {
		case v1.ResourceCPU:
			r.MilliCPU = quantity.MilliValue()
		case v1.ResourceMemory:
			r.Memory = quantity.Value()
		case v1.ResourceEphemeralStorage:
			r.EphemeralStorage = quantity.Value()
		default:
			r.Scalar[string(name)] = quantity.Value()
		}
	}
	return r
}

func amountOf(r sdk.Resources, name v1.ResourceName) int64 {
	switch name {
	case v1.ResourceCPU:
		return r.MilliCPU
	case v1.ResourceMemory:
		return r.Memory
	}
	return r.Scalar[string(name)]
}

// PreFilter sums the pod's requests.
func (f *Fit) PreFilter(state *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) ([]string, *sdk.Status) {
	options := resourcehelper.PodResourcesOptions{SkipPodLevelResources: !f.podLevelResources}
	state.Data = &requests{forFilter: toResources(resourcehelper.PodRequests(k8s.Pod(pod), options))}
	return nil, nil
}

// shortage is a resource of which a node has too little.
type shortage struct {
	reason                    string
	wanted, used, allocatable int64
	// unresolvable is set if the node would be short even with no pods on it.
	unresolvable bool
}

func shortages(wanted sdk.Resources, node *sdk.NodeInfo) []shortage {
	found := make([]shortage, 0, 4)
	if pods, allowed := int64(len(node.Pods())), node.Allocatable().Pods; pods >= allowed {
		found = append(found, shortage{"Too many pods", 1, pods, allowed, false})
	}
	need := func(reason string, wanted, used, allocatable int64) {
		if wanted > 0 && wanted > allocatable-used {
			found = append(found, shortage{reason, wanted, used, allocatable, wanted > allocatable})
		}
	}
	need("Insufficient cpu", wanted.MilliCPU, node.Requested().MilliCPU, node.Allocatable().MilliCPU)
	need("Insufficient memory", wanted.Memory, node.Requested().Memory, node.Allocatable().Memory)
	need("Insufficient ephemeral-storage", wanted.EphemeralStorage, node.Requested().EphemeralStorage, node.Allocatable().EphemeralStorage)
	for name, amount := range wanted.Scalar {
		need(fmt.Sprintf("Insufficient %s", name), amount, node.Requested().Scalar[name], node.Allocatable().Scalar[name])
	}
	return found
}

// Filter rejects a node that lacks room, with a reason for each resource.
func (f *Fit) Filter(state *sdk.CycleState, _ *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	r, ok := state.Data.(*requests)
	if !ok {
		return sdk.AsStatus(errNoState)
	}
	found := shortages(r.forFilter, node)
	if len(found) == 0 {
		return nil
	}
	code := sdk.Unschedulable
	reasons := make([]string, 0, len(found))
	for _, s := range found {
		reasons = append(reasons, s.reason)
		if s.unresolvable {
			code = sdk.UnschedulableAndUnresolvable
		}
	}
	return sdk.NewStatus(code, reasons...)
}

// PreScore sums the containers' requests, with a default for each that is missing.
func (f *Fit) PreScore(state *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) *sdk.Status {
	r, ok := state.Data.(*requests)
	if !ok {
		return sdk.AsStatus(errNoState)
	}
	total := toResources(resourcehelper.PodRequests(k8s.Pod(pod), resourcehelper.PodResourcesOptions{
		SkipPodLevelResources: true,
		NonMissingContainerRequests: v1.ResourceList{
			v1.ResourceCPU:    *resource.NewMilliQuantity(100, resource.DecimalSI),
			v1.ResourceMemory: *resource.NewQuantity(200<<20, resource.BinarySI),
		},
	}))
	r.forScore = nil
	for _, name := range f.scored {
		r.forScore = append(r.forScore, amountOf(total, name))
	}
	return nil
}

// Score is the mean share of the scored resources that the node would have left.
func (f *Fit) Score(state *sdk.CycleState, _ *sdk.Pod, node *sdk.NodeInfo) (int64, *sdk.Status) {
	r, ok := state.Data.(*requests)
	if !ok || r.forScore == nil {
		return 0, sdk.AsStatus(errNoState)
	}
	used := f.amounts(node.NonZeroRequested())
	allocatable := f.amounts(node.Allocatable())
	var sum, counted int64
	for i := range f.scored {
		if allocatable[i] > 0 {
			sum += sdk.MaxScore * max(0, allocatable[i]-used[i]-r.forScore[i]) / allocatable[i]
			counted++
		}
	}
	return sum / max(counted, 1), nil
}

func (f *Fit) amounts(r sdk.Resources) []int64 {
	amounts := make([]int64, len(f.scored))
	for i, name := range f.scored {
		amounts[i] = amountOf(r, name)
	}
	return amounts
}
