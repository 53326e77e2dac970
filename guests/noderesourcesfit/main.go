// Command noderesourcesfit is a guest that decides as Kubernetes' in-tree NodeResourcesFit does: it keeps a pod off
// nodes that lack room, and by default favours those with the most CPU and memory left. Its configuration is that plugin's arguments.
package main

import (
	"slices"
	"strconv"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(New) }
func main() {}

// Fit is the plugin, with its arguments and the feature gates that it follows.
type Fit struct {
	args args
	// strategy is nil for the default one.
	strategy                            *strategy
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
	args, err := parseArgs(config)
	if err != nil {
		return nil, err
	}
	strategy, err := args.strategy()
	if err != nil {
		return nil, err
	}
	return &Fit{
		args:              args,
		strategy:          strategy,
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
	r := p.requestOf(pod)
	l := p.loadOf(pod)
	var words []string
	for _, s := range slices.Concat(r.scalars, r.ignored) {
		if s.hasDeviceClass {
			return nil, sdk.NewStatus(sdk.Unschedulable, "a pod that asks for devices is not signed")
		}
		words = append(words, s.name+"="+strconv.FormatInt(s.amount, 10))
	}
	slices.Sort(words)
	for _, amount := range [...]int64{r.milliCPU, r.memory, r.storage, l.milliCPU, l.memory} {
		words = append(words, strconv.FormatInt(amount, 10))
	}
	for _, d := range l.demands {
		words = append(words, d.Name+":"+strconv.FormatInt(d.amount, 10))
	}
	return []sdk.SignFragment{sdk.SignStrings("sdk.Pod.ContainerRequests()", words)}, nil
}
