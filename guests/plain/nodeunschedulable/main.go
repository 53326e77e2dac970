// Command nodeunschedulable is the guest of that name as a first port would be: it
// does for each node all that the in-tree plugin does, and has no batch form.
package main

import "github.com/schedbench/schedbench/guests/sdk"

func init() { sdk.Register(New) }
func main() {}

// NodeUnschedulable is the plugin, with the feature gates that it follows.
type NodeUnschedulable struct {
	resizePreemption, comparisons bool
}

var (
	_ sdk.PreFilterPlugin   = (*NodeUnschedulable)(nil)
	_ sdk.FilterPlugin      = (*NodeUnschedulable)(nil)
	_ sdk.EnqueueExtensions = (*NodeUnschedulable)(nil)
	_ sdk.SignPlugin        = (*NodeUnschedulable)(nil)
)

// New returns the plugin.
func New(_ []byte, handle sdk.Handle) (*NodeUnschedulable, error) {
	return &NodeUnschedulable{
		resizePreemption: handle.FeatureEnabled("InPlacePodVerticalScalingSchedulerPreemption"),
		comparisons:      handle.FeatureEnabled("TaintTolerationComparisonOperators"),
	}, nil
}

// EventsToRegister implements sdk.EnqueueExtensions.
func (p *NodeUnschedulable) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{
		{Resource: sdk.ResourceNode, Actions: sdk.Add | sdk.UpdateNodeTaint, Hint: func(_ *sdk.Pod, c sdk.Change) (bool, error) {
			return (c.OldNode == nil || c.OldNode.Unschedulable()) && !c.NewNode.Unschedulable(), nil
		}},
		{Resource: sdk.ResourceTargetPod, Actions: sdk.UpdatePodToleration, Hint: func(_ *sdk.Pod, c sdk.Change) (bool, error) {
			return p.toleratesCordon(c.NewPod), nil
		}},
	}
}

// SignPod implements sdk.SignPlugin.
func (*NodeUnschedulable) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	return []sdk.SignFragment{sdk.SignTolerations(pod)}, nil
}

// PreFilter implements sdk.PreFilterPlugin.
func (p *NodeUnschedulable) PreFilter(_ *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) ([]string, *sdk.Status) {
	if p.resizePreemption && pod.ResizeDeferred() {
		return nil, sdk.NewStatus(sdk.Skip)
	}
	return nil, nil
}

// Filter implements sdk.FilterPlugin.
func (p *NodeUnschedulable) Filter(_ *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	if p.resizePreemption && pod.ResizeDeferred() {
		return nil
	}
	if node.Node().Unschedulable() && !p.toleratesCordon(pod) {
		return sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "node(s) were unschedulable")
	}
	return nil
}

func (p *NodeUnschedulable) toleratesCordon(pod *sdk.Pod) bool {
	return sdk.Tolerates(pod.Tolerations(), &sdk.Taint{Key: "node.kubernetes.io/unschedulable", Effect: "NoSchedule"}, p.comparisons)
}
