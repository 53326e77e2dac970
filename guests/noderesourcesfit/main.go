// Command noderesourcesfit is a guest that decides as Kubernetes' in-tree NodeResourcesFit does with its
// default arguments: it keeps a pod off nodes that lack room, and favours those with the most CPU and memory left.
package main

import (
	"errors"
	"slices"
	"strconv"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(New) }
func main() {}

// Fit is the plugin, with the feature gates that it follows.
type Fit struct {
	listers                             sdk.Listers
	podLevelResources, resizePreemption bool
}

var (
	_ sdk.EnqueueExtensions = (*Fit)(nil)
	_ sdk.SignPlugin        = (*Fit)(nil)
	_ sdk.PreFilterPlugin   = (*Fit)(nil)
	_ sdk.FilterPlugin      = (*Fit)(nil)
	_ sdk.PreScorePlugin    = (*Fit)(nil)
	_ sdk.ScorePlugin       = (*Fit)(nil)
)

// New returns the plugin.
func New(config []byte, handle sdk.Handle) (*Fit, error) {
	if len(config) > 0 {
		return nil, errors.New("this NodeResourcesFit covers only the default arguments, LeastAllocated on CPU and memory with nothing ignored, but was given " + string(config))
	}
	return &Fit{
		listers:           handle.(sdk.Listers),
		podLevelResources: handle.FeatureEnabled("PodLevelResources"),
		resizePreemption:  handle.FeatureEnabled("InPlacePodVerticalScalingSchedulerPreemption"),
	}, nil
}

// state is what PreFilter and PreScore work out. Neither is changed once it is made.
type state struct {
	request *request
	load    *load
}

func (s *state) Clone() sdk.StateData { return new(*s) }

func stateOf(cycle *sdk.CycleState) *state {
	if cycle.Data == nil {
		cycle.Data = &state{}
	}
	return cycle.Data.(*state)
}

// EventsToRegister implements sdk.EnqueueExtensions.
func (p *Fit) EventsToRegister() []sdk.ClusterEvent {
	resized := sdk.UpdatePodScaleDown
	if p.resizePreemption {
		resized |= sdk.UpdatePodScaleUp
	}
	return []sdk.ClusterEvent{
		{Resource: sdk.ResourceAssignedPod, Actions: sdk.Delete | resized},
		{Resource: sdk.ResourceTargetPod, Actions: resized},
		{Resource: "resource.k8s.io/DeviceClass", Actions: sdk.Add | sdk.Update},
		{Resource: sdk.ResourceNode, Actions: sdk.Add | sdk.UpdateNodeAllocatable, Hint: func(pod *sdk.Pod, c sdk.Change) (bool, error) {
			return p.requestOf(pod).check(&sdk.Usage{Allocatable: c.NewNode.Allocatable()}) == nil, nil
		}},
	}
}

// SignPod implements sdk.SignPlugin.
func (p *Fit) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	r, l := p.requestOf(pod), loadOf(pod)
	var words []string
	for _, s := range r.scalars {
		if s.hasDeviceClass {
			return nil, sdk.NewStatus(sdk.Unschedulable, "a pod that asks for devices is not signed")
		}
		words = append(words, s.name+"="+strconv.FormatInt(s.amount, 10))
	}
	slices.Sort(words)
	for _, amount := range [...]int64{r.milliCPU, r.memory, r.storage, l.milliCPU, l.memory} {
		words = append(words, strconv.FormatInt(amount, 10))
	}
	return []sdk.SignFragment{sdk.SignStrings("sdk.Pod.ContainerRequests()", words)}, nil
}
